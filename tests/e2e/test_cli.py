"""Wrong usage, and output that suits its reader whatever the names in the trace."""
import csv
import fcntl
import io
import json
import os
import pty
import re
import struct
import termios
import unicodedata

import pytest

import harness
from trace_format import KILLED, Sketch

HOSTILE = ["\x1b[31mred\x1b]0;title\x07", "=cmd|' /C calc'!A0", " +1", "@sum", 'a,"b";=c',
           "line\nbreak\r\ttab", "bad \udcff\udcc0 bytes", "\u202eturned\x9b", "%s%n",
           "漢字" * 60, "long" * 100000]
REPORTS = [["summary"], ["zones"], ["frames"], ["cpu"], ["cpu", "--tree", "top-down"],
           ["heap"], ["leaks"],
           ["waits"]]


@pytest.fixture
def hostile(weft):
    sketch = Sketch()
    for name in HOSTILE:
        sketch.process(name, KILLED, status=6, untraced=name)
        thread = sketch.thread(name)
        sketch.zone(thread, name, 10, 500, name, ended=False)
        sketch.sample(thread, f"main>{name}", 20, name)
        for table in "messages", "losses", "counters", "stalls":
            sketch.add(table, time_ns=30, thread=thread, site=sketch.site(name), text=name,
                       kind=name, count=1, dur_ns=1)
        sketch.add("waits", time_ns=40, thread=thread, dur_ns=400, waker=thread,
                   stack=sketch.stack(f"main>{name}", name))
        for time_ns in 0, 1000:
            sketch.add("frame_marks", time_ns=time_ns, thread=thread, site=sketch.site(name))
        sketch.allocate(thread, f"main>{name}", 64, 0)
        sketch.allocate(thread, f"main>{name}", 64, 40, pool=name)
        sketch.add("info", key="note", value=name)
    sketch.add("info", key="command", value=HOSTILE[0])
    return sketch.save(weft, 1000)


def on_terminal(weft, *arguments, width=80, env=None):
    reader, writer = pty.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    process = harness.start([weft.binary, *arguments], stdout=writer,
                            env={"TERM": "xterm", "NO_COLOR": "", **(env or {})})
    os.close(writer)
    output = b""
    with open(reader, "rb", buffering=0) as terminal, pytest.raises(OSError):  # EIO at the end
        while True:
            output += terminal.read(65536)
    assert harness.finish(process).returncode == 0
    return output.decode().replace("\r\n", "\n")


def assert_only_text(output):
    output.encode()  # fails on bytes that were no UTF-8
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u202e]", output)


@pytest.mark.parametrize("report", REPORTS, ids=" ".join)
def test_names_stay_text_in_every_format(hostile, report):
    text = hostile.report(*report, "--top", "all")
    assert_only_text(text)
    assert r"\x1b[31mred" in text and max(map(len, text.splitlines())) < 1000
    as_json = hostile.report(*report, "--format", "json")
    assert_only_text(as_json)
    assert json.loads(as_json)
    as_csv = hostile.report(*report, "--format", "csv")
    assert_only_text(as_csv)
    csv.field_size_limit(1 << 20)
    rows = list(csv.reader(io.StringIO(as_csv)))
    assert len(rows) > len(HOSTILE) and len({len(row) for row in rows}) == 1
    assert not [cell for row in rows for cell in row if re.match(r"\s*[=+@]", cell)]


def test_json_gives_names_back(hostile):
    expected = sorted(re.sub("[\udc80-\udcff]", "\ufffd", name) for name in HOSTILE)
    assert sorted(zone["name"] for zone in hostile.report_json("zones")["zones"]) == expected
    assert sorted(name for name, in hostile.rows("SELECT name FROM zones")) == expected


@pytest.mark.parametrize("width", [60, 80, 132])
@pytest.mark.parametrize("report", REPORTS, ids=" ".join)
def test_text_fits_the_terminal(weft, hostile, report, width):
    output = on_terminal(weft, "report", *report, hostile.path, width=width)
    assert "\x1b[0m" in output
    plain = re.sub("\x1b\\[[0-9;]*m", "", output)
    assert_only_text(plain)
    for line in plain.splitlines():
        assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= width, line


def test_a_long_name_loses_its_template_arguments_first(weft):
    sketch = Sketch()
    sketch.zone(sketch.thread("main"), f"std::map<{'std::pair<A, B>, ' * 20}C>::operator<(K)", 0, 1)
    assert "std::map<…>::operator<(K)" in sketch.save(weft).report("zones")


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "dumb"}], ids=str)
def test_colour_can_be_turned_off(weft, hostile, env):
    assert_only_text(on_terminal(weft, "report", hostile.path, env=env))


@pytest.mark.parametrize("arguments, cause", [
    ("frobnicate", "unknown command 'frobnicate'"),
    ("report", "give a trace file"),
    ("report zones", "give a trace file"),
    ("report zoness FILE", "unknown report: 'zoness' is not summary, zones"),
    ("report zones FILE FILE", "give one trace file"),
    ("report FILE --form json", "unknown option '--form'"),
    ("report FILE --format xml", "'xml' is not text, json or csv"),
    ("report FILE --from 5", "'5' is not a time"),
    ("report FILE --to=1x", "'1x' is not a time"),
    ("report FILE --from 2s --to 1s", "--from must be earlier than --to"),
    ("report FILE --top 0", "--top: '0' is not"),
    ("report FILE --top", "--top needs a value"),
    ("report zones FILE --tree top-down", "the zones report has no --tree"),
    ("report cpu FILE --sort max", "sorts by self or total"),
    ("report cpu FILE --depth 3", "go with --tree"),
    ("report cpu FILE --tree top-down --min-share much", "'much' is not a percentage"),
    ("report cpu FILE --table zones", "--table goes with --format csv"),
    ("report cpu FILE --format csv --table x", "'x' is not functions"),
    ("report heap FILE --by count", "go with --tree"),
    ("report heap FILE --suppressions x", "the heap report has no --suppressions"),
    ("query FILE", "give a trace file and an SQL statement"),
    ("query FILE SELECT 1", "put the whole statement in quotes"),
])
def test_wrong_usage_gets_one_line(weft, arguments, cause):
    result = weft.run(*arguments.split(), status=2)
    assert cause in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


def test_unknown_thread_is_an_error(weft, hostile):
    result = weft.run("report", hostile.path, "--thread", "nobody", status=1)
    assert "no thread is named 'nobody'" in result.stderr and not result.stdout


def test_range_past_the_end_gets_a_warning(weft, hostile):
    result = weft.run("report", "zones", hostile.path, "--from", "1h")
    assert result.stderr.startswith("weft: warning: --from is past the end")
    assert "no zones within these filters" in result.stdout


@pytest.mark.parametrize("path, word", [("-", "-"), ("-x", "./-x"), ("it's", "'it'\\''s'")])
def test_the_summary_suggests_commands_that_read_the_same_input(weft, path, word):
    (weft.folder / path).write_text("main;work 1\n")
    assert f"weft view {word}\n" in weft.run("report", "--", path, input="main;work 1\n").stdout


@harness.release_only
def test_on_windows_it_quotes_as_that_shell_does(windows, hostile):
    (windows.folder / "a b.weft").write_bytes(hostile.path.read_bytes())
    assert 'weft report zones ".\\a b.weft"' in windows.run("report", ".\\a b.weft").stdout


def test_csv_can_show_another_table(hostile):
    assert hostile.report("cpu", "--format", "csv", "--table", "threads").startswith("thread,name,")


def test_full_disk_is_a_failure(weft, hostile):
    with open("/dev/full", "w") as full:
        result = weft.run("report", hostile.path, stdout=full, status=1)
    assert "cannot write the output" in result.stderr


@pytest.mark.parametrize("command", ["report", "query"])
def test_help_is_on_standard_output(weft, command):
    assert command in weft.run("--help").stdout
    assert weft.run("help", command).stdout == weft.run(command, "-h").stdout
    assert "--format" in weft.run(command, "--help").stdout
