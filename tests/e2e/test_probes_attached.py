"""--probe with -p: probes go into a running process, and come out again."""
import contextlib
import random
import time

import pytest

from calling import call_counts, library, needs_uprobes
from harness import AS_ORDINARY_USER, both_ways, finish, release_only, wait_until
from sampling import needs_perf
from test_attach import Program, pytestmark  # noqa: F401
from test_attach_hooks import attach_briefly, kill_at_some_moment

JOBS = "--probe", "handle,usdt:shop:job__start..job__done(str)"


@contextlib.contextmanager
def serving(weft, threads=0, flags=(), prefix=()):
    """Each of its answers is a sum of its code and its semaphores."""
    server = weft.compile("probed_server.c", *flags, link=None)
    program = Program(weft, [*prefix, server, threads], 0)
    try:
        yield program
    finally:
        result = finish(program.process, "")
    assert (result.returncode, result.stderr) == (0, "")


def check_jobs(trace, count):
    assert call_counts(trace, "ended") == dict.fromkeys(
        ["handle", "shop:job__start", "shop:job__done"], count), trace.said
    assert trace.rows("SELECT args, result FROM calls WHERE depth = 0 ORDER BY start_ns DESC")[0] \
        == ('name="tea", number=99', 100)
    assert trace.rows("SELECT text, count(*) FROM spans WHERE ended") == [("tea", count)]
    assert trace.losses() == {}


@both_ways
@pytest.mark.parametrize("user", [[], AS_ORDINARY_USER], ids=["self", "ordinary"])
def test_each_recording_has_its_own_probes_and_the_code_is_put_back(weft, sources, user):
    with serving(weft, prefix=user) as program:
        before = program.tell("work")
        for rounds in 1, 2:
            with program.recorded(*JOBS, *sources, prefix=user) as trace:
                assert before not in [program.tell("work") for _ in range(rounds)]
            check_jobs(trace, 100 * rounds)
            assert program.tell("hello") == before
            with program.recorded("--probe", "usdt:*:job__done", "--heap", prefix=user) as trace:
                program.tell("work")
            assert call_counts(trace) == {"shop:job__done": 100}


def test_a_killed_recorders_probes_come_out_at_the_next_call(weft):
    with serving(weft) as program:
        before = program.tell("work")
        _, recorder, _ = program.attach("--probe", "handle,mix,usdt:shop:job__start")
        assert program.tell("work") != before
        recorder.kill()
        finish(recorder)
        assert program.tell("work") == before


def test_children_and_libraries_that_come_later(weft):
    plugin = library(weft, "probed.c", name="libplugin.so")
    with serving(weft) as program:
        with program.recorded("--probe", "handle,jumping") as trace:
            program.tell(f"load {plugin}")
            time.sleep(1)
            program.tell("fork")
    assert call_counts(trace) == {"handle": 100, "jumping": 100}


@needs_perf
def test_a_call_outlasts_its_recorder_and_later_ones_see_through_it(weft):
    with serving(weft) as program:
        with program.recorded("--probe", "park") as trace:
            program.tell("park")
        assert trace.rows("SELECT name, ended FROM calls") == [("park", 0)]
        with program.recorded("--waits") as trace:
            pass
        assert {("park",), ("parking",)} <= set(trace.rows(
            "SELECT function FROM waits JOIN stacks USING (stack)"))
        with program.recorded(*JOBS) as trace:
            program.tell("release")
            program.tell("work")
        check_jobs(trace, 100)


@needs_uprobes
def test_a_static_process_has_uprobes(weft):
    with serving(weft, flags=["-static", "-Wl,--no-warnings"]) as program:
        before = program.tell("work")
        with program.recorded(*JOBS) as trace:
            program.tell("work")
            program.tell("fork")
        check_jobs(trace, 200)
        assert program.tell("work") == before and "handle has a uprobe" in trace.said


@release_only
@pytest.mark.parametrize("rounds", [12, pytest.param(300, marks=pytest.mark.slow)])
def test_rounds_of_attaching_and_killing_under_load(weft, rounds):
    chance = random.Random(rounds)
    with serving(weft, 3) as program:
        before = program.tell("work")
        for number in range(rounds):
            options = ["--probe", chance.choice(["*@probed_server", "mix", "usdt:shop:*,mix"])]
            attach_briefly(program, *options, "--on-full=drop")
            if number % 2:
                program.tell("a kill follows")
                kill_at_some_moment(program, chance, 0.01, options)
            program.tell("progress")
        with program.recorded(*JOBS) as trace:
            program.tell("work")
        check_jobs(trace, 100)
        wait_until(lambda: program.tell("hello") == before)


@needs_uprobes
def test_a_second_recorder_puts_no_uprobe_over_the_first_ones_jumps(weft):
    with serving(weft) as program:
        with program.recorded(*JOBS) as first, program.recorded(*JOBS) as second:
            program.tell("work")
    check_jobs(first, 100)
    assert "another recorder" in second.said and "has a uprobe" not in second.said
