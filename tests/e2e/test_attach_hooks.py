"""--heap and --locks with -p, on a process that knows nothing of weft."""
import contextlib
import os
import random
import signal
import time

import pytest

from harness import (AS_ORDINARY_USER, both_ways, finish, needs, needs_root, release_only, run,
                     start, wait_until)
from sampling import MS
from test_attach import Program, pytestmark  # noqa: F401
from test_heap import allocator

HOOKS = "--heap", "--locks"


@contextlib.contextmanager
def serving(weft, kinds="", flags=(), prefix=(), depth=0, link=None):
    """tests/programs/unaware.c, which aborts if anything about it has changed."""
    program = Program(weft, [*prefix, weft.compile("unaware.c", *flags, link=link), kinds], depth)
    program.process.stdout.readline()
    try:
        yield program
    finally:
        result = finish(program.process, "")
    assert (result.returncode, result.stderr) == (0, "")


def blocks(trace):
    """By the function of the program's that made them: how many, and their live bytes."""
    return {function: (count, live) for function, count, live in trace.rows("""
        SELECT function, count(*), sum(iif(freed_ns IS NULL, size, 0))
        FROM allocations JOIN stacks USING (stack) WHERE depth = 0 GROUP BY 1""")}


def marks(program):
    return (program.tell("churn"), program.tell("code"), sorted(os.listdir(program.entry("fd"))),
            *map(program.status, ["Threads", "SigCgt", "SigBlk", "TracerPid"]))


@both_ways
@pytest.mark.parametrize("user", [[], AS_ORDINARY_USER], ids=["self", "ordinary"])
def test_each_recording_has_what_grew_and_the_code_is_put_back(weft, sources, user):
    with serving(weft, prefix=user) as program:
        before = marks(program)
        for rounds in 1, 2:
            with program.recorded("--heap", *sources, prefix=user) as trace:
                for line in ["grow"] * rounds + ["churn", "map"]:
                    program.tell(line)
                assert program.tell("code") != before[1]
            assert blocks(trace) == {"grow_cache": (1000 * rounds, 1_000_000 * rounds),
                                     "churn": (1500, 0), "map_table": (1, 1 << 20)}
            assert trace.losses() == {} and trace.report_json("heap")["unseen"] == []
            assert "Growth" in trace.report("heap")
            assert marks(program) == before


def test_a_process_that_lives_in_a_signal_handler(weft):
    with serving(weft, "handler") as program:
        with program.recorded("--heap") as trace:
            program.tell("grow")
    assert blocks(trace) == {"grow_cache": (1000, 1_000_000)}


def test_growth_counts_from_the_start_of_a_recording_or_a_cut(weft):
    with serving(weft) as program:
        with program.recorded("--heap") as trace:
            time.sleep(0.3)
            program.tell("grow much")
            program.tell("grow")
            time.sleep(0.3)
    process, = trace.report_json("memory")["processes"]
    assert process["first_bytes"] < 10e6 < 50e6 < process["last_bytes"]
    start_ns = trace.value("SELECT min(time_ns) FROM allocations WHERE size = 1000")
    cut = weft.new_trace()
    weft.run("cut", trace.path, "--from", f"{start_ns}ns", "-o", cut.path)
    assert cut.report_json("heap")["pools"][0]["growth_bytes"] == 1_000_000


def test_frees_of_older_blocks_are_no_loss(weft):
    with serving(weft) as program:
        with program.recorded("--heap") as trace:
            program.tell("grow")
            program.tell("shrink")
    assert blocks(trace) == {"grow_cache": (1000, 0)} and trace.losses() == {}


def test_a_sampled_round_between_two_whole_ones(weft):
    with serving(weft) as program:
        for options in ["--heap"], ["--heap-sample", "64k"], ["--heap"]:
            with program.recorded(*options) as trace:
                program.tell("grow much")
            count, estimate = trace.rows("SELECT count(*), sum(size * weight) FROM allocations")[0]
            assert estimate == pytest.approx(80e6, rel=0.15)
            assert count == 20000 if options == ["--heap"] else count < 2000


def test_a_wait_for_a_lock_has_its_holder(weft):
    with serving(weft) as program:
        with program.recorded("--locks") as trace:
            program.tell("contend")
    [(function, duration, holder)] = trace.rows("""
        SELECT function, dur_ns, (SELECT tid FROM threads WHERE thread = holder)
        FROM lock_waits JOIN stacks USING (stack) WHERE depth = 0""")
    assert (function, holder) == ("wait_for_ledger", program.pid) and duration > 50 * MS
    assert "hold_ledger" in trace.report("locks")
    assert trace.value("SELECT count(*) FROM allocations") == 0


@both_ways
def test_children_and_a_new_program_are_followed(weft, sources):
    with serving(weft) as program:
        with program.recorded("--heap", *sources) as trace:
            program.tell("fork")
            program.tell("exec")
            wait_until(lambda: "libweft" in program.entry("maps").read_text())
            time.sleep(0.3)
            program.tell("grow")
    assert trace.rows("""SELECT pid = (SELECT pid FROM processes LIMIT 1), count(*)
                         FROM allocations JOIN threads USING (thread)
                         JOIN processes USING (process) WHERE size = 1000
                         GROUP BY pid ORDER BY 1""") == [(0, 1000), (1, 1000)]


@pytest.mark.parametrize("flags", [["-ljemalloc"], ["-lmimalloc"], ["-l:libjemalloc_pic.a", "-lm"]])
def test_other_allocators(weft, flags):
    allocator(weft, "jemalloc")
    with serving(weft, flags=["-Wl,--no-as-needed", *flags]) as program:
        with program.recorded("--heap") as trace:
            program.tell("grow")
            program.tell("churn")
    assert blocks(trace) == {"grow_cache": (1000, 1_000_000), "churn": (1500, 0)}


def test_zones_and_allocations_share_their_threads(weft):
    source = weft.folder / "marked.c"
    source.write_text("""#include <stdio.h>\n#include <stdlib.h>\n#include <weft.h>
        int main(void) {
            for (char line[9]; fgets(line, sizeof line, stdin); puts(""), fflush(stdout)) {
                void *volatile block = malloc(11);
                WEFT_ZONE("request");
                block = malloc(22), (void)block;
            }
        }""")
    program = Program(weft, [weft.compile(source)], 0)
    with program.recorded("--heap") as trace:
        program.tell("go")
    finish(program.process, "")
    assert trace.value("SELECT count(*) FROM threads") == 1
    assert {row["name"]: row["bytes"] for row in trace.report_json("heap")["zones"]} == {
        "request": 22, None: 11}


@needs_root
def test_a_process_in_a_container_of_another_user(weft):
    container = ["unshare", "--pid", "--fork", "--mount-proc", "--net", "sh", "-c",
                 f'mount -t tmpfs none {weft.prefix} && exec "$@"', "sh", *AS_ORDINARY_USER]
    with serving(weft, prefix=container, depth=1) as program:
        with program.recorded("--heap") as trace:
            program.tell("grow")
    assert blocks(trace) == {"grow_cache": (1000, 1_000_000)}


def test_what_cannot_be_patched_is_named_and_left_alone(weft):
    def refusal(program):
        with program.recorded("--heap") as trace:
            pass
        [row] = [row for row in trace.report_json("heap")["unseen"] if row["pid"]]
        assert f"no allocations of process {program.pid}: {row['why']}" in trace.said
        return row["why"]

    with serving(weft) as program:
        os.kill(program.pid, signal.SIGSTOP)
        try:
            assert "stopped, deadlocked" in refusal(program)
            wait_until(lambda: program.status("State") == "T")
        finally:
            os.kill(program.pid, signal.SIGCONT)
    with serving(weft, flags=["-static", "-Wl,--no-warnings"]) as program:
        assert "statically" in refusal(program)
    with serving(weft, prefix=[weft.binary, "record", "-o", "/dev/null", "--"]) as program:
        [pid] = [pid for pid in program.entry(f"task/{program.pid}/children").read_text().split()
                 if os.readlink(f"/proc/{pid}/exe").endswith("unaware")]
        program.pid = int(pid)
        assert "started by weft record" in refusal(program)
        program.process.stderr.close()
        program.process.stderr = open(os.devnull)


@needs("strace")
def test_a_traced_process_is_named(weft):
    with serving(weft, prefix=["strace", "-f", "-o", "/dev/null"], depth=1) as program:
        with program.recorded("--heap") as trace:
            pass
    assert "ptrace was refused" in trace.said


def attach_briefly(program, *options):
    run([program.weft.binary, "record", "-o", program.weft.folder / "brief.weft", "-p", program.pid,
         "--no-sample", "--duration", "5ms", *options])


def kill_at_some_moment(program, chance, longest_s, options=HOOKS):
    recorder = start([program.weft.binary, "record", "-o", "/dev/null", "-p", program.pid,
                      *options, "--no-sample"])
    # Most kills are to fall into the time in which threads are stopped or diverted.
    deadline = time.monotonic() + 2
    while program.status("TracerPid") == "0" and time.monotonic() < deadline:
        pass
    deadline = time.monotonic() + chance.uniform(0, longest_s)
    while time.monotonic() < deadline:
        pass
    recorder.kill()
    finish(recorder)


@release_only
@pytest.mark.parametrize("rounds", [20, pytest.param(500, marks=pytest.mark.slow)])
def test_rounds_of_attaching_and_killing_under_load(weft, rounds):
    chance = random.Random(rounds)
    with serving(weft, "aafdllves") as program:
        before = marks(program)[:3]
        for number in range(rounds):
            attach_briefly(program, *chance.choice([HOOKS, ["--locks"], ["--heap-sample", "4k"]]))
            if number % 2:
                kill_at_some_moment(program, chance, 0.005)
            program.tell("progress")
        with program.recorded(*HOOKS) as trace:
            program.tell("grow")
        assert blocks(trace).get("grow_cache") == (1000, 1_000_000), trace.said
        assert "missed frees" not in trace.losses()
        wait_until(lambda: marks(program)[:3] == before)
        assert int(program.status("VmSize")) < 4 << 20


@release_only
@pytest.mark.parametrize("rounds", [12, pytest.param(200, marks=pytest.mark.slow)])
def test_a_recorder_that_is_killed_while_the_hooks_are_loaded(weft, rounds):
    chance = random.Random(rounds)
    for _ in range(rounds):
        with serving(weft, chance.choice(["v", "e", "vs", "", "afd"])) as program:
            kill_at_some_moment(program, chance, 0.004)
            program.tell("progress")
            with program.recorded("--heap", "--no-sample") as trace:
                program.tell("grow")
            assert blocks(trace)["grow_cache"] == (1000, 1_000_000)


@needs_root
def test_the_loading_of_the_hooks_is_not_among_the_programs_waits(weft):
    with serving(weft) as program:
        with program.recorded("--heap", "--waits") as trace:
            program.tell("grow")
    rows = trace.rows("SELECT function FROM waits JOIN stacks USING (stack)")
    functions = {name for name, in rows}
    assert "[weft]" in functions and not functions & {"dlopen", "memfd_create", "mmap64"}
