"""What cannot be made from src/tool/trace/tables.inc says the same as that file."""
import re
from collections import namedtuple

import trace_format
from harness import ROOT

FIRST_EVENT_TABLE = 32
EVENT = [("time_ns", "d"), ("thread", "d")]
CODINGS = {"NUMBER": "", "ID": "", "DELTA": "d", "DELTA_ID": "d", "REAL": "r", "STRING": "t",
           "STRING_OR_NONE": "t"}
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
