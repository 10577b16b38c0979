"""Threads, from before main to after their last destructor, and their sudden deaths."""
import pytest

from harness import FINDS_RACES, both_ways


@pytest.mark.parametrize("link, flags", [("static", []), ("shared", []), ("static", ["-static"])])
def test_constructors_and_destructors(weft, link, flags):
    trace = weft.record_unchanged(weft.compile("teardown.cpp", *flags, link=link))
    on_main = ["earliest constructor", "static constructor", "atexit", "static destructor",
               "latest destructor"]
    assert trace.rows("SELECT zones.name FROM zones JOIN threads USING (thread) "
                      "JOIN processes USING (process) WHERE tid = pid ORDER BY zones.start_ns") == [
        (name,) for name in on_main]
    assert trace.rows("SELECT sum(name = 'key destructor'), sum(name LIKE 'thread_local%'), "
                      "min(ended) FROM zones WHERE thread > 1 GROUP BY thread") == [(4, 1, 1)] * 20
    assert trace.losses() == {}


def test_main_returns_while_threads_emit(weft):
    script = 'for run in $(seq 500); do "$0" detached || exit; done'
    trace = weft.record("sh", "-c", script, weft.compile("threads.c"), options=["--no-sample"])
    assert trace.rows("SELECT count(*), max(ended) FROM zones WHERE depth = 0") == [(1000, 0)]
    assert trace.value("SELECT count(*) FROM processes "
                       "WHERE command LIKE '%threads detached' AND exit_code = 0") == 500
    assert trace.losses() == {}


def test_pthread_exit_and_cancellation(weft):
    trace = weft.record_unchanged(weft.compile("threads.c"), "exits", options=["--buffer", "4k"])
    assert trace.rows("SELECT name, ended, count(*) FROM zones GROUP BY 1, 2") == [
        ("after main", 1, 1), ("after the request", 1, 100000), ("cancelled", 0, 1),
        ("left by pthread_exit", 0, 1), ("main leaves", 0, 1)]
    assert trace.losses() == {}


@both_ways
@pytest.mark.parametrize("how, code, signal, words", [
    ("kill", None, 9, "SIGKILL"), ("segv", None, 11, "SIGSEGV"), ("abort", None, 6, "SIGABRT"),
    ("exit", 7, None, "exited with 7")])
def test_sudden_death(weft, sources, how, code, signal, words):
    trace = weft.record_unchanged(weft.compile("threads.c"), "dies", how, options=sources)
    assert trace.rows("SELECT name, ended, count(*) FROM zones GROUP BY 1, 2") == [
        ("before parking", 1, 30), ("fatal step", 0, 1), ("parked", 0, 3), ("work", 1, 100000)]
    assert trace.rows("SELECT exit_code, signal FROM processes") == [(code, signal)]
    summary = trace.report("summary")
    for expected in (words, "fatal step", "parked", "last words"):
        assert expected in summary
    assert trace.losses() == {}


@both_ways
def test_many_short_threads(weft, sources):
    trace = weft.record(weft.compile("threads.c"), "many_short", "100000", options=sources)
    assert trace.rows("SELECT count(*), count(DISTINCT thread), count(DISTINCT value) "
                      "FROM zones") == [(100000,) * 3]
    growth_kb = int(trace.result.stdout)
    assert growth_kb < 32000 or FINDS_RACES  # that recorder is slow to free the slots
    if not trace.losses():
        assert trace.value("SELECT count(*) FROM threads") == 100001
        assert trace.rows("SELECT z.start_ns, dur_ns, t.* FROM zones z JOIN threads t "
                          "USING (thread) WHERE z.start_ns < t.start_ns "
                          "OR z.start_ns + dur_ns > t.end_ns") == []
    assert "zones" not in trace.losses()


def test_idle_threads_do_not_starve_busy_ones(weft):
    trace = weft.record(weft.compile("threads.c"), "idle_and_busy",
                        options=["--no-sample", "--buffer", "4m"])
    assert trace.zone_counts() == {"before parking": 800000, "parked": 4000, "busy": 2000000}
    # With only their own chunks they would stall some 18,000 times.
    assert trace.value("SELECT count(*) FROM stalls "
                       "WHERE start_ns > (SELECT time_ns FROM messages)") < 1000
    assert trace.losses() == {}


@both_ways
def test_system_names_need_no_macro(weft, sources):
    trace = weft.record_unchanged(weft.compile("threads.c"), "names", options=sources)
    assert trace.rows("SELECT t.name, count(z.name) FROM threads t LEFT JOIN zones z "
                      "USING (thread) GROUP BY thread ORDER BY t.name") == [
        ("by its creator", 1), ("by itself", 1), ("by prctl", 1), ("threads", 0)]
