"""weft query as a user sees it. tests/unit/test_sql.c checks the planning against SQLite's own."""
import re

import pytest

from harness import ROOT
from trace_format import Sketch

PROMISED_COLUMNS = {
    "processes": "process pid parent command exit_code signal",
    "threads": "thread process tid name start_ns end_ns",
    "zones": "thread name start_ns dur_ns self_ns depth ended text value file line",
    "frames": "name number start_ns dur_ns",
    "counters": "name time_ns value",
    "messages": "thread time_ns text",
    "stacks": "stack depth function file line inlined module",
    "samples": "thread time_ns stack complete",
    "allocations": "thread pool address size stack time_ns freed_ns",
    "losses": "kind count thread time_ns",
}


@pytest.fixture
def trace(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    sketch.zone(thread, "outer", 0, 2**53 + 1)
    sketch.zone(thread, "inner, quoted", 10, 30)
    sketch.sample(thread, "main>work", 20)
    sketch.add("counters", time_ns=5, thread=thread, site=sketch.site("load"), value=0.1)
    return sketch.save(weft)


@pytest.mark.parametrize("table", PROMISED_COLUMNS)
def test_table_starts_with_its_promised_columns(trace, table):
    names = [name for name, in trace.rows(f"SELECT name FROM pragma_table_info('{table}')")]
    assert " ".join(names).startswith(PROMISED_COLUMNS[table])


def test_json_keeps_types_and_all_digits(trace):
    assert trace.query("SELECT name, dur_ns, text FROM zones WHERE depth = 0") == [
        {"name": "outer", "dur_ns": 2**53 + 1, "text": None}]
    assert trace.value("SELECT value FROM counters") == 0.1
    assert trace.query("SELECT * FROM losses") == []
    assert trace.query("SELECT 1 AS a, 2 AS a") == [{"a": 1, "a:1": 2}]


def test_text_and_csv(weft, trace):
    sql = "SELECT name, -start_ns AS t FROM zones ORDER BY start_ns"
    assert weft.run("query", trace.path, sql).stdout == (
        "name             t\nouter            0\ninner, quoted  -10\n")
    assert weft.run("query", trace.path, sql, "--format", "csv").stdout == (
        'name,t\nouter,0\n"inner, quoted",-10\n')


def test_samples_join_stacks_and_zones(trace):
    assert trace.rows("""
        SELECT z.name, function FROM samples s JOIN stacks k USING (stack)
        JOIN zones z ON z.thread = s.thread AND s.time_ns BETWEEN z.start_ns AND z.end_ns
        WHERE k.depth = 0 ORDER BY z.depth""") == [("outer", "work"), ("inner, quoted", "work")]


@pytest.mark.parametrize("sql, cause", [
    ("SELEKT 1", "syntax error"),
    ("SELECT * FROM zone", "no such table: zone (see 'weft help query')"),
    ("SELECT 1; SELECT 2", "one SQL statement at a time"),
    ("DELETE FROM zones", "may only read"),
    (" ", "the SQL statement is empty"),
    ("SELECT abs(-9223372036854775807 - 1)", "integer overflow"),
])
def test_bad_statement_gets_one_line(weft, trace, sql, cause):
    before = trace.path.read_bytes()
    result = weft.run("query", trace.path, sql, "--format", "json", status=1)
    assert cause in result.stderr and result.stderr.count("\n") == 1 and not result.stdout
    assert trace.path.read_bytes() == before


def test_help_lists_every_table(weft, trace):
    listed = weft.run("help", "query").stdout
    for table, in trace.rows("SELECT name FROM sqlite_master"):
        assert f"\n  {table} " in listed


def test_documentation_has_every_column_and_its_examples_run(trace):
    pages = "".join((ROOT / "docs" / page).read_text()
                    for page in ("async.md", "sql.md", "heap.md"))
    for table, in trace.rows("SELECT name FROM sqlite_master"):
        names = [name for name, in trace.rows(f"SELECT name FROM pragma_table_info('{table}')")]
        assert f"| `{table}` | {', '.join(names)} |" in pages
    examples = re.findall("```sql(.*?)```", pages, re.DOTALL)
    assert [rows for rows in map(trace.rows, examples) if rows]
