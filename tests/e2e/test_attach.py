"""weft record -p: running processes are recorded, and left as they were."""
import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import AS_ORDINARY_USER, both_ways, finish, needs_root, start, wait_until
from sampling import MS, as_root_and_user, needs_command, needs_perf, samples_of

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
RESTRICTION = int(YAMA.read_text()) if YAMA.exists() else 0
pytestmark = pytest.mark.skipif(RESTRICTION > (2 if os.geteuid() == 0 else 0),
                                reason="Yama forbids debugging other processes")


class Program:
    """tests/programs/attachee.c, at work."""

    def __init__(self, weft, command, depth):
        self.weft = weft
        self.process = start(command, stdin=subprocess.PIPE)
        self.tell("hello")
        self.pid = self.process.pid
        for _ in range(depth):
            self.pid = int(self.entry(f"task/{self.pid}/children").read_text().split()[0])

    def entry(self, name):
        return Path(f"/proc/{self.pid}/{name}")

    def tell(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def attach(self, *options, prefix=()):
        """Returns the trace, the recorder, and what that has said until it was attached."""
        trace, said = self.weft.new_trace(), ""
        recorder = start([*prefix, self.weft.binary, "record", "-o", trace.path, "-p", self.pid,
                          *options], bufsize=0, text=False, errors=None)
        while "attached to" not in said:
            line = recorder.stderr.readline().decode()
            assert line, said
            said += line
        return trace, recorder, said

    @contextlib.contextmanager
    def recorded(self, *options, prefix=()):
        trace, recorder, said = self.attach(*options, prefix=prefix)
        try:
            yield trace
        finally:
            recorder.send_signal(signal.SIGINT)
            result = finish(recorder)
        trace.said = said + result.stderr.decode()
        assert result.returncode == 0, trace.said

    def status(self, label):
        return re.search(rf"{label}:\s+(\w+)", self.entry("status").read_text())[1]


@contextlib.contextmanager
def running(weft, *flags, link="static", prefix=(), depth=0):
    """Also checks that the program ends as it would have without weft."""
    program = Program(weft, [*prefix, weft.compile("attachee.c", *flags, link=link)], depth)
    try:
        yield program
    finally:
        result = finish(program.process, "")
    assert (result.returncode, result.stdout) == (3, "")


def steps(trace):
    return trace.rows("""SELECT t.name, count(*) FROM zones z JOIN threads t USING (thread)
                         WHERE z.name = 'step' AND depth = 0 AND ended
                         GROUP BY thread ORDER BY 1""")


@both_ways
@pytest.mark.parametrize("link", ["static", "shared"])
def test_each_recording_has_its_own_zones_and_leaves_no_mark(weft, sources, link):
    with running(weft, link=link) as program:
        def marks():
            return (sorted(os.listdir(program.entry("fd"))),
                    *map(program.status, ["Threads", "SigCgt", "SigBlk", "TracerPid"]))
        before = marks()
        for count, buffer in (1, "24m"), (200_000, "64k"), (30, "24m"):
            with program.recorded(*sources, "--buffer", buffer) as trace:
                assert program.tell(f"emit {count}") == "recording"
            assert steps(trace) == [("attachee", count), ("worker", count)]
            assert trace.rows("SELECT function FROM messages JOIN stacks USING (stack) "
                              "WHERE depth = 0") == [("emit",)] * 2
            assert trace.rows("SELECT pid, ending FROM processes") == [(program.pid, "running")]
            assert trace.rows("SELECT name FROM zones WHERE NOT ended") == [("idle",)]
            assert trace.losses() == {}
            if count > 1:
                assert program.tell("emit 5") == "off"
        assert marks() == before


@needs_perf
@as_root_and_user
def test_samples_and_waits_of_a_program_without_weft(weft, user):
    if user and RESTRICTION:
        pytest.skip("Yama forbids debugging other processes")
    with running(weft, "-DWEFT_DISABLE", link=None, prefix=user) as program:
        with program.recorded(prefix=user) as trace:
            program.tell("burn 200")
    names = dict(trace.rows("SELECT thread, name FROM threads"))
    assert sorted(names.values()) == ["attachee", "newcomer", "worker"]
    burning = [sample for sample in samples_of(trace) if "burn" in sample.functions]
    assert all(sample.complete for sample in burning)
    for name in "worker", "newcomer":  # twice as many would mean two sets of events
        assert 100 < sum(names[sample.thread] == name for sample in burning) < 380
    # It was blocked before weft came, and ran only for a moment.
    assert trace.value("""SELECT max(end_ns - t.start_ns) - sum(dur_ns) FROM threads t
                          JOIN waits USING (thread) WHERE name = 'attachee'""") < 100 * MS
    assert trace.value("SELECT min(w.start_ns - t.start_ns) FROM threads t JOIN waits w "
                       "USING (thread) WHERE name = 'worker'") == 0


@needs_perf
@needs_root
def test_waits_have_stacks(weft):
    with running(weft) as program, program.recorded("--waits") as trace:
        program.tell("burn 20")
    assert trace.value("SELECT count(*) FROM waits JOIN stacks USING (stack) "
                       "WHERE function = 'await_worker'")


def test_many_recordings_of_a_busy_program_take_no_more_memory(weft):
    with running(weft) as program:
        program.tell("storm")
        sizes = []
        for index in range(24):
            with program.recorded(*["--no-sample"] * (index % 8 > 0)) as trace:
                program.tell("join")
                program.tell("emit 100")
                program.tell("burn 5")
            assert steps(trace) == [("attachee", 100), ("worker", 100)]
            assert trace.losses() == {}
            assert trace.value("SELECT max(depth) FROM zones WHERE name != 'handler'") <= 1
            sizes.append(program.entry("maps").read_text().count("memfd:weft"))
        assert max(sizes) <= 6, sizes


def test_a_killed_recorder_gives_way_and_a_live_one_does_not(weft):
    with running(weft) as program:
        _, first, _ = program.attach("--no-sample")
        program.tell("emit 10")
        second = weft.run("record", "--no-sample", "-p", program.pid, status=125)
        assert "another recorder has them" in second.stderr
        first.kill()
        finish(first)
        with program.recorded("--no-sample") as trace:
            program.tell("emit 3")
        assert steps(trace) == [("attachee", 3), ("worker", 3)]


def test_it_ends_with_the_duration_or_the_process(weft):
    with running(weft) as program:
        trace = weft.new_trace()
        weft.run("record", "-o", trace.path, "-p", program.pid, "--duration", "300ms")
        assert trace.value("SELECT end_ns - start_ns FROM processes") >= 300 * MS
        assert program.tell("emit 1") == "off"
        trace, recorder, _ = program.attach()
        program.tell("emit 2")
    assert finish(recorder).returncode == 0
    assert steps(trace) == [("attachee", 2), ("worker", 2)]
    assert trace.value("SELECT ending FROM processes") in ("exited", "unknown")


@both_ways
def test_children_that_it_forks_are_recorded(weft, sources):
    with running(weft) as program, program.recorded(*sources) as trace:
        program.tell("fork 40")
    assert trace.rows("""SELECT parent, count(*) FROM zones z JOIN threads USING (thread)
                         JOIN processes USING (process) WHERE z.name = 'step'
                         GROUP BY process""") == [(1, 40)]
    assert trace.losses() == {}


@pytest.mark.parametrize("host", [["static"], [None, "-DWEFT_DISABLE"]], ids=["marked", "plain"])
def test_plugins_with_their_own_runtime(weft, host):
    early, late = (weft.compile("marked_plugin.c", "-shared", "-fPIC", f'-DNAME="{link}"',
                                link=link) for link in ("static", "shared"))
    with running(weft, *host[1:], link=host[0]) as program:
        program.tell(f"plugin {early}")
        with program.recorded("--no-sample") as trace:
            program.tell(f"plugin {early}")
            wait_until(lambda: program.tell(f"plugin {late}") and trace.path.stat().st_size
                       and "shared" in trace.zone_counts())
    assert trace.zone_counts()["static"] == 1
    assert trace.value("SELECT count(*) FROM processes") == 1
    assert trace.value("SELECT count(DISTINCT thread) FROM zones") == (1 if host[0] else 2)


def test_instrumented_functions_keep_their_names(weft):
    with running(weft, "-finstrument-functions") as program:
        for line, function in ("burn 1", "burn"), ("fork 1", "fork_and_emit"), ("burn 1", "burn"):
            with program.recorded("--no-sample") as trace:
                program.tell(line)
            assert {function, "obey"} <= set(trace.zone_counts())


@needs_root
def test_only_who_may_debug_can_attach(weft):
    with running(weft) as program:
        result = weft.run("record", "-p", program.pid, prefix=AS_ORDINARY_USER, status=125)
        assert f"you may not debug process {program.pid}" in result.stderr
        assert program.tell("emit 1") == "off"
        assert not list(weft.folder.iterdir())


@needs_command("unshare", "-pfn", "--mount-proc", "true")
@both_ways
def test_root_reaches_another_user_in_a_container(weft, sources):
    container = ["unshare", "-pfn", "--mount-proc", *AS_ORDINARY_USER]
    with running(weft, prefix=container, depth=1) as program:
        with program.recorded(*sources) as trace:
            program.tell("emit 9")
    assert steps(trace) == [("attachee", 9), ("worker", 9)]
    assert trace.rows("SELECT pid FROM processes") == [(program.pid,)]


def test_a_seccomp_filter_is_not_put_to_the_test(weft):
    with running(weft) as program:
        program.tell("filter")
        result = weft.run("record", "--no-sample", "-p", program.pid, status=125)
        assert "--ignore-seccomp" in result.stderr
        assert program.tell("emit 1") == "off"
        with program.recorded("--no-sample", "--ignore-seccomp") as trace:
            program.tell("emit 1")
        assert steps(trace) == [("attachee", 1), ("worker", 1)]


def test_a_launched_program_stays_with_its_recorder(weft):
    first = weft.new_trace()
    with running(weft, prefix=[weft.binary, "record", "-o", first.path], depth=1) as program:
        with program.recorded("--no-sample") as second:
            program.tell("emit 6")
        program.tell("emit 1")
    assert "it was started by weft record" in second.said
    assert (second.zone_counts(), first.zone_counts()["step"]) == ({}, 14)


def test_wrong_targets_and_options(weft):
    with running(weft, "-DWEFT_DISABLE", link=None) as program:
        thread = max(set(os.listdir(program.entry("task"))) - {str(program.pid)})
        for words, message in [
                (["-p", 2**22 + 1], "there is no process"),
                (["-p", thread], f"attach to its process, {program.pid}"),
                (["-p", "x"], "not a whole number"),
                (["-p", program.pid, "--no-sample"], "it does not link weft"),
                (["-p", program.pid, "--gl"], "need a command"),
                (["-p", program.pid, "--duration", "0s"], "no time at all"),
                (["-p", program.pid, "true"], "not both"),
                (["--duration", "1s", "true"], "go with -p")]:
            assert message in weft.run("record", *words, status=125).stderr
        assert not list(weft.folder.iterdir())
