"""What cannot be made from src/tool/trace/tables.inc says the same as that file, and
every table gets what it asks for there."""
import re
from collections import namedtuple

import pytest

import trace_format
from harness import ROOT
from trace_reader import read_rows
from viewing import needs_page, viewing

FIRST_EVENT_TABLE = 32
EVENT = [("time_ns", "d"), ("thread", "d")]
CODINGS = {"NUMBER": "", "ID": "", "DELTA": "d", "DELTA_ID": "d", "REAL": "r", "STRING": "t",
           "STRING_OR_NONE": "t", "PACKED_STRING": "t", "NUMBER_OR_NONE": ""}
MARKS = {"": "", "d": " Δ", "r": " R", "t": " T"}

Table = namedtuple("Table", "number fields defaults")


def declared_tables():
    text = (ROOT / "src/tool/trace/tables.inc").read_text()
    text = re.sub(r'//.*|^#.*|"[^"\n]*"', "", text, flags=re.MULTILINE)
    for declaration in text.split("TABLE(")[1:]:
        _, number, name, _, defaults, body = map(str.strip, declaration.split(",", 5))
        fields = [(field, CODINGS[kind])
                  for kind, field in re.findall(r"(\w+)\((?:\w+, )?(\w+)\)", body)]
        yield name, Table(int(number), EVENT * body.startswith("EVENT") + fields, defaults)


TABLES = dict(declared_tables())
EVENT_TABLES = [name for name, table in TABLES.items() if table.number >= FIRST_EVENT_TABLE]


def tables_with(default):
    return [name for name in EVENT_TABLES if default in TABLES[name].defaults]


def trace_with_a_row(weft, table):
    """It starts at 1024 ns, and if it lasts, ends at 1536."""
    sketch = trace_format.Sketch()
    thread, site = sketch.thread("main"), sketch.site("named")
    if table:
        sketch.add(table, thread=thread, site=site, time_ns=1024, dur_ns=512)
    return sketch.save(weft, end_ns=4096)


def columns_of(trace, table):
    return [name for name, in trace.rows(f"SELECT name FROM pragma_table_info('{table}')")]


def in_viewer(file, start, end, pattern=r'"(\w+)"'):
    text = (ROOT / "viewer/src/api" / file).read_text()
    return set(re.findall(pattern, text.split(start)[1].split(end)[0]))


def test_events_start_with_time_and_thread_and_definitions_with_their_id():
    for name, table in TABLES.items():
        if table.number >= FIRST_EVENT_TABLE:
            assert table.fields[:2] == EVENT, name
        elif name not in ("info", "symbols"):
            assert table.fields[0][0] == "id", name


def test_the_second_reader_and_writer_know_every_field():
    assert ({name: (number, trace_format.fields_of(name))
             for name, (number, _) in trace_format.TABLES.items()} ==
            {name: (table.number, table.fields) for name, table in TABLES.items()})


def test_the_page_on_the_format_has_every_field():
    page = (ROOT / "docs/file-format.md").read_text().split("\n## Rows\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (\d+) \| (.*?) \| (.*?)(?:\. .*)? \|$", page, re.MULTILINE)
    assert {name: (int(number), fields) for number, name, fields in rows} == {
        name: (table.number, ", ".join(
            field + MARKS[coding]
            for field, coding in table.fields[2 * (table.number >= FIRST_EVENT_TABLE):]))
        for name, table in TABLES.items()}


@pytest.mark.parametrize("table", EVENT_TABLES)
def test_a_cut_keeps_the_row(weft, table):
    cut = weft.new_trace()
    weft.run("cut", trace_with_a_row(weft, table).path, "--from=1000ns", "--to=1124ns",
             "-o", cut.path)
    [row] = read_rows(cut.path.read_bytes(), table)
    assert (row["time_ns"], row.get("dur_ns", 100)) == (24, 100)


@pytest.mark.parametrize("table", tables_with("IN_SQL"))
def test_the_default_sql_table_has_the_row(weft, table):
    trace, fields = trace_with_a_row(weft, table), dict(TABLES[table].fields)
    time = "start_ns" if "dur_ns" in fields else "time_ns"
    renamed = {"time_ns": time, "site": "name"}
    assert sorted(columns_of(trace, table)) == sorted(renamed.get(name, name) for name in fields)
    assert trace.rows(f"SELECT count(*) FROM {table} WHERE thread = 1 AND {time} = 1024") == [(1,)]
    assert f"  {table} " in weft.run("help", "query").stdout


@pytest.mark.parametrize("table", tables_with("IN_EXPORTS"))
def test_the_exports_have_the_row(weft, table):
    for format in "chrome", "perfetto":
        files = [weft.folder / f"{name}.{format}" for name in ("without", "with")]
        for file, rows in zip(files, (None, table)):
            weft.run("export", trace_with_a_row(weft, rows).path, "--format", format, "-o", file)
        assert files[0].stat().st_size < files[1].stat().st_size


@needs_page
@pytest.mark.parametrize("table", tables_with("IN_VIEWER"))
def test_the_default_lane_has_the_row(weft, table):
    trace, fields = trace_with_a_row(weft, table), dict(TABLES[table].fields)
    lasts, is_named = "dur_ns" in fields, "site" in fields
    with viewing(trace) as client:
        [lane] = [lane for lane in client.ask("trace")["default_lanes"] if lane["layer"] == table]
        assert ((lane["is_instant"], lane["is_named"], lane["has_depth"]) ==
                (not lasts, is_named, "depth" in fields))
        assert [row["layer"] for row in client.ask("tracks")["rows"]] == [table]
        assert client.cells(0, 4096, 4096, **{table: "1-0-1"}) == {
            (table, 1, 0): [(1024, 1024 + 512 * lasts, 1, int(is_named))]}
    # The page finds the event through these.
    wanted = {"thread", *(("start_ns", "dur_ns") if lasts else ("time_ns",))}
    assert wanted | {"depth"} & set(fields) <= set(columns_of(trace, table))


@needs_page
def test_the_viewers_types_name_what_there_is(weft):
    trace = trace_with_a_row(weft, None)
    with viewing(trace) as client:
        counts = set(client.ask("trace")["counts"])
    assert in_viewer("types.ts", "type Counted =", ";") == counts
    assert counts <= {"zones", "allocations", *EVENT_TABLES}
    assert in_viewer("types.ts", "type DefaultLayer =", ";") <= set(tables_with("IN_VIEWER"))

    layers = re.findall(r'\[LAYER_\w+\] = \{"(\w+)"',
                        (ROOT / "src/tool/server/timeline/layers.c").read_text())
    assert (in_viewer("types.ts", "CUSTOM_LAYERS =", ";") |
            in_viewer("types.ts", "type PictureLayer =", ";") |
            in_viewer("types.ts", "type PlotLayer =", ";")) == set(layers)
    assert not set(layers) & set(tables_with("IN_VIEWER"))

    tables = [name for name, in trace.rows("SELECT name FROM sqlite_master")]
    assert in_viewer("events.ts", "const KINDS", "\n};", r'table: "(\w+)"') <= set(tables)
    columns = {column for table in tables for column in columns_of(trace, table)}
    assert in_viewer("events.ts", "interface EventRow", "}", r"(\w+)\??:") - columns == {
        "at", "leaf"}  # which the page's own queries add
