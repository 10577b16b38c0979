"""Every source at once, on a program whose counts are known, also under the main hazards."""
import signal

import pytest

from calling import call_counts, library, needs_library
from harness import AS_ORDINARY_USER, finish, release_only, run
from sampling import MS, needs_perf
from scripts import names, stacks_of
from test_attach import Program
from test_idle import may_attach

pytestmark = [release_only, needs_perf, needs_library("liblua5.4.so")]

ROUNDS, SIGNALS, PAGES = 10, 500, 16  # as in all_sources.cpp
ATTACHABLE = ["--waits", "--locks", "--heap", "--stacks", "--counters", "page-faults",
              "--probe", "probed_*", "--call-stacks"]
ALL = [*ATTACHABLE, "--gpu-draws", "--calls", "getegid,getpgrp,qsort,usleep,pthread_mutex_lock"]
each_way = pytest.mark.parametrize("way", [[], ["--last", "16m"]], ids=["file", "flight"])


@pytest.fixture
def program(weft):
    flags = run(["pkg-config", "--cflags", "--libs", "lua5.4"]).stdout.split()
    driver = weft.programs / "libEGL_mock.so"
    if not driver.exists():
        library(weft, "mock_gl.c", name=driver.name).rename(driver)
    return weft.compile("all_sources.cpp", driver, *flags)


def count_in(trace, function, rows, what="count(*)"):
    return trace.value(f"SELECT {what} FROM {rows} AND stack IN "
                       f"(SELECT stack FROM stacks WHERE function LIKE '{function}%')")


def check_attachable_sources(trace, rounds):
    assert trace.losses() == {}
    assert trace.rows("SELECT count(*), sum(ended), count(stack) FROM zones WHERE name = 'round'") \
        == [(rounds,) * 3]
    assert trace.value("SELECT count(*) FROM counters WHERE name = 'step'") == rounds
    assert trace.rows("SELECT count(*), sum(ended), count(stack) FROM calls "
                      "WHERE name = 'probed_step'") == [(rounds,) * 3]
    for function, size in ("probed_step", 4321), ("host_function", 5432):
        assert count_in(trace, function, f"allocations WHERE size = {size} AND freed_ns") == rounds
    assert count_in(trace, "await_ledger", "lock_waits WHERE holder") == rounds
    assert count_in(trace, "touch_pages", "event_counts WHERE name = 'page-faults'",
                    "sum(count)") == rounds * PAGES
    assert count_in(trace, "host_function", "waits WHERE NOT preempted") >= rounds
    assert count_in(trace, "host_function", "samples WHERE complete", "sum(weight_ns)") \
        > rounds * 2 * MS


def check_all_sources(trace, rounds):
    check_attachable_sources(trace, rounds)
    assert call_counts(trace).items() >= {
        (name, rounds) for name in ("getegid", "glClear", "eglSwapBuffers")}
    assert trace.value("SELECT count(*) FROM calls WHERE name = 'getegid' AND depth = 1") == rounds
    assert count_in(trace, "host_function", "calls WHERE name = 'usleep'") == rounds
    assert trace.value("SELECT count(*) FROM gpu_zones WHERE kind = 'draw'") == rounds
    for stack in stacks_of(trace, "allocations WHERE size = 5432"):
        assert names(stack, "lua") == ["script_function"]
    for rows in "samples WHERE complete", "waits WHERE NOT preempted":
        assert count_in(trace, "script_function", rows) >= rounds


@each_way
@pytest.mark.parametrize("user", [[], AS_ORDINARY_USER], ids=["self", "ordinary"])
def test_the_counts_are_exact(weft, program, way, user):
    trace = weft.record_unchanged(program, "plain", options=ALL + way, prefix=user)
    assert trace.result.returncode == 3
    check_all_sources(trace, ROUNDS)


@may_attach
@each_way
def test_attached(weft, program, way):
    server = Program(weft, [program, "serve"], 0)
    try:
        with server.recorded(*ATTACHABLE, *way) as trace:
            assert server.tell("play") == f"played {ROUNDS}"
        assert server.tell("play") == f"played {ROUNDS}"
    finally:
        result = finish(server.process, "")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    check_attachable_sources(trace, ROUNDS)


def test_fork_and_exec(weft, program):
    trace = weft.record_unchanged(program, "fork_and_exec", options=ALL)
    check_all_sources(trace, 2 * ROUNDS)
    assert trace.rows("SELECT ending, count(*) FROM zones JOIN threads USING (thread) JOIN "
                      "processes USING (process) WHERE zones.name = 'round' GROUP BY process") == [
        ("exited", ROUNDS / 2), ("replaced", ROUNDS / 2), ("exited", ROUNDS)]


@each_way
def test_sigkill(weft, program, way):
    trace = weft.record_unchanged(program, "killed", options=ALL + way)
    assert trace.result.returncode == 128 + signal.SIGKILL
    check_all_sources(trace, ROUNDS)
    assert trace.rows("SELECT ended FROM zones WHERE name = 'last'") == [(0,)]


def test_a_signal_handler_that_is_marked_and_probed(weft, program):
    trace = weft.record_unchanged(program, "interrupted", options=ALL)
    check_all_sources(trace, ROUNDS)
    calls = call_counts(trace, "ended")
    assert trace.zone_counts()["handler"] == calls["probed_in_handler"] == calls["getpgrp"] \
        == SIGNALS


def test_a_thread_with_a_small_stack(weft, program):
    check_all_sources(weft.record_unchanged(program, "small_stack", options=ALL), ROUNDS)


def test_exceptions_pass_through_a_call_and_a_probe(weft, program):
    trace = weft.record_unchanged(program, "throwing", options=ALL)
    check_all_sources(trace, ROUNDS)
    assert call_counts(trace, "NOT ended") == {"probed_sort": ROUNDS, "qsort": ROUNDS}
    assert trace.zone_counts()["compare"] == ROUNDS
