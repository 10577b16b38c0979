"""Which thread ran on which CPU, and who displaced whom."""
import pytest

from sampling import MS, as_root_and_user, needs_perf
from trace_format import Sketch
from viewing import needs_page, viewing

RUNS = """SELECT cpu, thread, start_ns, end_ns, preempted, displaced, displaced_by FROM cpu_runs
          WHERE {} ORDER BY start_ns, thread"""


def wait(sketch, thread, start_ns, end_ns, cpu, preempted=1, **row):
    sketch.add("waits", **{"thread": thread, "time_ns": start_ns, "dur_ns": end_ns - start_ns,
                           "cpu": cpu, "preempted": preempted, "ended": 1, **row})


@pytest.fixture
def turns(weft):
    sketch = Sketch()
    one, two, early = (sketch.thread(name) for name in ("one", "two", "early"))
    wait(sketch, one, 0, 1 * MS, 3)
    wait(sketch, two, 0, 2 * MS + 1000, 3)  # displaces one
    wait(sketch, one, 2 * MS, 3 * MS + 1000, 3)
    wait(sketch, two, 3 * MS, 5 * MS, 0, preempted=0, woken=1)  # leaves the CPU by itself
    wait(sketch, two, 5 * MS, 6 * MS, 0, woken=1)
    wait(sketch, one, 4 * MS, 7 * MS, 3)  # a stranger has the CPU meanwhile
    wait(sketch, one, 8 * MS, 10 * MS, 0, preempted=0, ended=0)
    wait(sketch, early, 5 * MS, 10 * MS, 0, preempted=0, ended=0)  # it ran before the recording
    return sketch.save(weft, 10 * MS)


def test_runs_lie_between_waits(turns):
    assert turns.rows(RUNS.format("1")) == [
        (None, 3, 0, 5 * MS, 0, None, None),
        (3, 1, 1 * MS, 2 * MS, 1, None, 2),
        (3, 2, 2 * MS + 1000, 3 * MS, 0, 1, None),
        (3, 1, 3 * MS + 1000, 4 * MS, 1, None, None),
        (0, 2, 6 * MS, 10 * MS, 0, None, None),
        (3, 1, 7 * MS, 8 * MS, 0, None, None)]


@pytest.mark.parametrize("condition", [
    "{}start_ns = 1000000", "{}start_ns = 2001000", "{}start_ns > 2000000", "{}end_ns = 2000000",
    "{0}start_ns <= 2500000 AND {0}end_ns > 2400000",
    "{0}start_ns <= 1100000 AND {0}end_ns > 1900000"])
def test_a_range_gives_the_same_rows_as_a_whole_scan(turns, condition):
    whole = turns.rows(RUNS.format(condition.format("+")))
    assert whole and turns.rows(RUNS.format(condition.format(""))) == whole


def test_slow_calls_that_stand_in_for_switches_give_no_runs(weft):
    sketch = Sketch()
    wait(sketch, sketch.thread("main"), MS, 2 * MS, 0, preempted=0, origin=2)
    assert sketch.save(weft, 3 * MS).rows("SELECT * FROM cpu_runs") == []


@needs_page
def test_each_core_has_a_row(turns):
    with viewing(turns) as client:
        rows = [row for row in client.ask("tracks")["rows"] if row["layer"] == "cores"]
        assert [(row["owner"], row["count"]) for row in rows] == [(0, 1), (3, 4)]
        assert client.cells(2 * MS - 500, 2 * MS + 1500, 2000, cores="3-0-1") == {
            ("cores", 3, 0): [(2 * MS - 500, 2 * MS, 1, 1), (2 * MS + 1000, 2 * MS + 1500, 1, 2)]}


@needs_page
def test_a_narrow_view_has_a_short_run_after_a_long_wait(weft):
    sketch = Sketch()
    busy, sleeper = sketch.thread("busy"), sketch.thread("sleeper")
    sketch.rows["waits"] = [dict(thread=busy, time_ns=1000 * i, dur_ns=500, ended=1)
                            for i in range(140_000)]
    wait(sketch, sleeper, 0, 100 * MS, 1)
    wait(sketch, sleeper, 100 * MS + 200, 200 * MS, 1)
    with viewing(sketch.save(weft, 200 * MS)) as client:
        assert client.cells(100 * MS - 100, 100 * MS + 900, 1000, cores="0-0-1-1-0-1") == {
            ("cores", 0, 0): [(100 * MS - 100, 100 * MS, 1, busy),
                              (100 * MS + 500, 100 * MS + 900, 1, busy)],
            ("cores", 1, 0): [(100 * MS, 100 * MS + 200, 1, sleeper)]}


@needs_perf
@as_root_and_user
def test_pinned_threads_run_on_their_cpus_and_displace_each_other(weft, user):
    trace = weft.record(weft.compile("turns.c", link=None), prefix=user)
    shared, own = map(int, trace.result.stdout.split())
    ids = dict(trace.rows("SELECT name, thread FROM threads"))
    runs = trace.query("SELECT * FROM cpu_runs WHERE cpu NOT NULL ORDER BY cpu, start_ns")
    for name, cpu in ("ping", shared), ("pong", shared), ("alone", own):
        # A new thread may have a brief turn elsewhere before it is pinned.
        times = [sum(run["dur_ns"] for run in runs
                     if run["thread"] == ids[name] and (run["cpu"] == cpu) == is_there)
                 for is_there in (True, False)]
        assert times[0] > 145 * MS and times[1] < 5 * MS
    for before, after in zip(runs, runs[1:]):
        assert before["cpu"] != after["cpu"] or before["end_ns"] <= after["start_ns"]
        assert before["displaced_by"] in (None, after["thread"])
        assert after["displaced"] == (before["displaced_by"] and before["thread"])
    assert {(run["thread"], run["displaced_by"]) for run in runs} & {
        (ids["ping"], ids["pong"]), (ids["pong"], ids["ping"])}
    # The books balance: a thread's life is its runs and its waits.
    assert trace.rows("""
        SELECT name FROM threads t WHERE name IN ('ping', 'pong', 'alone') AND end_ns - start_ns !=
            (SELECT sum(dur_ns) FROM cpu_runs WHERE thread = t.thread) +
            (SELECT sum(dur_ns) FROM waits WHERE thread = t.thread)""") == []
