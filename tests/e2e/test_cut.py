"""weft cut, against what SQL says of the same range of the whole trace."""
import json

import pytest
from importing import ZONES, import_file

LEAF = """(SELECT function || ':' || ifnull(line, 0) FROM stacks s
           WHERE s.stack = t.stack AND depth = 0)"""


def cut(trace, *options, **run_options):
    piece = trace.weft.new_trace()
    piece.result = trace.weft.run("cut", trace.path, *options, "-o", piece.path, **run_options)
    return piece


def test_a_range_has_what_the_whole_trace_has_there(weft):
    whole = weft.record(weft.compile("tunable.c"), 60, 100, 0, 0, options=["--heap", "--stacks"])
    (start,), (end,) = whole.rows("SELECT start_ns + 700000 FROM zones WHERE name = 'update' "
                                  "ORDER BY start_ns")[20:27:6]
    piece = cut(whole, "--from", f"{start}ns", "--to", f"{end}ns")
    within = "time_ns >= {0} AND time_ns < {1}"
    clipped = "max(start_ns, {0}) - {0}, min(start_ns + dur_ns, {1}) - {0}"
    overlapping = "start_ns < {1} AND start_ns + dur_ns > {0}"
    for sql in (f"SELECT {clipped}, name, depth, line, ended AND start_ns + dur_ns <= {{1}} "
                f"FROM zones WHERE {overlapping}",
                f"SELECT {clipped}, preempted FROM waits WHERE {overlapping}",
                f"SELECT time_ns - {{0}}, complete, {LEAF} FROM samples t WHERE {within}",
                "SELECT start_ns - {0}, dur_ns FROM frames "
                "WHERE start_ns >= {0} AND start_ns + dur_ns < {1}",
                f"SELECT max(time_ns, {{0}}) - {{0}}, address, size, {LEAF}, "
                "iif(freed_ns < {1}, freed_ns - {0}, -1) FROM allocations t "
                "WHERE time_ns < {1} AND ifnull(freed_ns, {1}) >= {0}"):
        assert sorted(piece.rows(sql.format(0, end - start))) == \
            sorted(whole.rows(sql.format(start, end)))
    assert piece.value("SELECT count(*) FROM zones") >= 36
    assert piece.path.stat().st_size < whole.path.stat().st_size / 2
    assert piece.value("SELECT value FROM info WHERE key = 'origin_ns'") == str(start)
    assert piece.rows("SELECT exit_code FROM processes") == [(None,)]
    assert weft.run("report", piece.path).stderr == ""


def test_the_whole_range_changes_nothing(weft):
    whole = weft.record(weft.compile("api.c"))
    piece = cut(whole)
    for sql in ("SELECT name, start_ns, dur_ns, self_ns, depth, ended, text, value, file "
                "FROM zones",
                "SELECT name, time_ns, value FROM counters", "SELECT time_ns, text FROM messages",
                "SELECT * FROM frames", "SELECT * FROM threads", "SELECT * FROM processes"):
        assert sorted(piece.rows(sql), key=str) == sorted(whole.rows(sql), key=str) != []


def test_blocks_from_before_are_live_but_no_allocations(weft):
    whole = weft.record(weft.compile("endless.c"), "100", "400", options=["--heap", "--no-sample"])
    start = whole.value("SELECT start_ns FROM frames WHERE number = 300")
    piece = cut(whole, "--from", f"{start}ns")
    [first] = [pool for pool in whole.report_json("heap", "--from", f"{start}ns")["pools"]]
    [second] = [pool for pool in piece.report_json("heap")["pools"]]
    for key in ("peak_bytes", "allocations"):
        assert first[key] == second[key] > 0
    assert "keep_for_good" in piece.report("leaks")


@pytest.fixture
def events(weft):
    return import_file(weft, json.dumps([
        {"ph": "X", "ts": 0, "dur": 100, "tid": 1, "name": "outer", "args": {"text": "kept"}},
        {"ph": "X", "ts": 5, "dur": 5, "tid": 1, "name": "secret"},
        {"ph": "X", "ts": 20, "dur": 10, "tid": 1, "name": "inner"},
        {"ph": "E", "ts": 90, "tid": 2},
        *({"ph": "C", "ts": time, "name": "n", "args": {"value": time}}
          for time in (1, 2, 25, 60))]))


def test_what_reaches_beyond_the_range(events):
    piece = cut(events, "--from", "10us", "--to", "30us")
    assert piece.rows(ZONES) == [("outer", 0, 20000, 0, 0), ("inner", 10000, 10000, 1, 1)]
    assert piece.value("SELECT text FROM zones WHERE depth = 0") == "kept"
    assert piece.rows("SELECT time_ns, value FROM counters") == [(0, 2), (15000, 25)]
    assert piece.losses() == {"unmatched ends": 1}
    assert "1 zone reached beyond" in piece.report("summary")
    assert b"secret" not in piece.path.read_bytes() and b"secret" in events.path.read_bytes()


@pytest.mark.parametrize("options, status, cause", [
    (["--from", "1s"], 1, "past the end of the trace, at 100 us"),
    (["--from", "2us", "--to", "1us"], 2, "earlier than --to")])
def test_a_wrong_range_leaves_no_file(events, options, status, cause):
    piece = cut(events, *options, status=status)
    assert cause in piece.result.stderr and not piece.path.exists()
