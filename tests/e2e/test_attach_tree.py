"""weft record -p takes every process named with its descendants, and each thread once."""
import contextlib
import os
import re
import signal
import subprocess
import time

import pytest

from harness import AS_ORDINARY_USER, both_ways, finish, needs_root, start, wait_until
from sampling import MS, as_root_and_user, needs_perf, needs_usual_paranoia, notes_of
from test_attach import RESTRICTION

pytestmark = pytest.mark.skipif(RESTRICTION > 0, reason="Yama forbids debugging other processes")


class Master:
    """tests/programs/worker_tree.c, at work."""

    def __init__(self, weft, work_ms, prefix):
        self.process = start([*prefix, weft.compile("worker_tree.c"), work_ms],
                             stdin=subprocess.PIPE)
        self.pid = self.process.pid
        self.tell("hello")

    def tell(self, *lines):
        """Returns the tids that the last line has made work."""
        for line in lines:
            print(line, file=self.process.stdin, flush=True)
            answer = self.process.stdout.readline()
        return sorted(map(int, answer.split()))


@pytest.fixture
def master(weft):
    masters = []

    def make(*lines, work_ms=1, prefix=()):
        masters.append(Master(weft, work_ms, prefix))
        masters[-1].tell("hello", *lines)
        return masters[-1]
    yield make
    for each in masters:
        if each.process.returncode is None:
            assert finish(each.process, "").returncode == 3


def attach(weft, *options, prefix=()):
    trace = weft.new_trace()
    trace.said = ""
    recorder = start([*prefix, weft.binary, "record", "-o", trace.path, *options], bufsize=0,
                     text=False, errors=None)
    while "attached to" not in trace.said:
        line = recorder.stderr.readline().decode()
        assert line, trace.said
        trace.said += line
    return trace, recorder


@contextlib.contextmanager
def recorded(weft, *options, prefix=()):
    trace, recorder = attach(weft, *options, prefix=prefix)
    try:
        yield trace
    finally:
        recorder.send_signal(signal.SIGINT)
        result = finish(recorder)
    trace.said += result.stderr.decode()
    assert result.returncode == 0, trace.said


def requests(trace):
    return trace.rows("""SELECT t.tid, count(*) FROM zones z JOIN threads t USING (thread)
                         WHERE z.name = 'request' GROUP BY thread ORDER BY 1""")


def check_requests(trace, tids):
    """While one thread joins, the marks of the others are from before the recording."""
    assert all(tid in tids and count <= 3 for tid, count in requests(trace))
    whole = {tid for tid, count in requests(trace) if count == 3}
    process_of = dict(trace.rows("SELECT tid, pid FROM threads JOIN processes USING (process)"))
    assert {process_of[tid] for tid in whole} == set(process_of.values()) & set(tids)
    assert len(whole) >= len(tids) / 2


def mappers(trace):
    return [tid for (tid,) in trace.rows("""SELECT t.tid FROM loads JOIN threads t USING (thread)
                                            WHERE path LIKE '%/worker_tree' ORDER BY 1""")]


def family_names(trace):
    return sorted(trace.rows("""
        SELECT t.name, ifnull((SELECT name FROM threads u JOIN processes q USING (process)
                               WHERE q.process = p.parent AND u.tid = q.pid), '')
        FROM processes p JOIN threads t USING (process) WHERE t.tid = p.pid"""))


@needs_perf
@as_root_and_user
def test_old_and_new_descendants_have_samples_waits_and_zones(weft, master, user):
    server = master("worker", "worker", work_ms=60, prefix=user)
    with recorded(weft, "-p", server.pid, "--waits", prefix=user) as trace:
        tids = server.tell("worker", "go")
    assert "attached to 5 processes" in trace.said and len(tids) == 10
    assert family_names(trace) == ([("helper", "worker")] * 3 + [("worker", "worker_tree")] * 3 +
                                   [("worker_tree", "")])
    check_requests(trace, tids)
    assert mappers(trace) == tids
    sampled = trace.rows("""SELECT t.tid, count(*) FROM samples JOIN threads t USING (thread)
                            WHERE stack IN (SELECT stack FROM stacks WHERE function = 'serve')
                            GROUP BY thread ORDER BY 1""")
    assert [tid for tid, _ in sampled] == tids
    assert 300 - trace.losses().get("samples", 0) < sum(count for _, count in sampled) < 1000
    assert trace.rows("""SELECT DISTINCT t.tid FROM waits JOIN threads t USING (thread)
                         ORDER BY 1""") == [(tid,) for tid in tids]


@pytest.mark.parametrize("first", ["hello", "mark"], ids=["silent_master", "joined_master"])
def test_descendants_have_zones_without_samples(weft, master, first):
    server = master("worker")
    with recorded(weft, "-p", server.pid, "--no-sample") as trace:
        tids = server.tell(first, "worker", "go")
    check_requests(trace, tids)
    assert trace.rows("SELECT count(*), count(DISTINCT pid) FROM processes") == [(5, 5)]


@needs_perf
@as_root_and_user
def test_no_thread_is_missed_or_doubled_while_they_fork(weft, master, user):
    server = master("storm", prefix=user)
    with recorded(weft, "-p", server.pid, prefix=user) as trace:
        server.tell("calm")
        time.sleep(0.6)  # a child that was half forked at the start is invited at the next look
        tids = server.tell("go")
    assert "scheduler records" not in trace.losses() and "no waits" not in trace.said
    assert mappers(trace) == tids
    check_requests(trace, tids)
    assert trace.rows("SELECT pid FROM processes ORDER BY 1") == [(tid,) for tid in tids]
    assert trace.rows("SELECT pid FROM processes WHERE ending = 'running'") == [(server.pid,)]


@both_ways
@pytest.mark.parametrize("form", ["-p {0} -p {1}", "-p {1},{0},{1}"])
def test_several_processes(weft, master, sources, form):
    first, second, stranger = master("worker"), master("worker"), master()
    with recorded(weft, *form.format(first.pid, second.pid).split(), *sources) as trace:
        tids = sorted(first.tell("go") + second.tell("go"))
        stranger.tell("go")
    check_requests(trace, tids)
    assert trace.value("SELECT count(*) FROM processes") == 6


@needs_perf
def test_a_descendant_that_is_named_too_counts_once(weft, master):
    server = master("worker")
    with open(f"/proc/{server.pid}/task/{server.pid}/children") as children:
        worker = int(children.read())
    with recorded(weft, "-p", worker, "-p", server.pid) as trace:
        tids = server.tell("go")
    assert mappers(trace) == tids
    assert family_names(trace) == [("helper", "worker"), ("worker", "worker_tree"),
                                   ("worker_tree", "")]


@both_ways
def test_no_children(weft, master, sources):
    server = master("worker")
    with recorded(weft, "-p", server.pid, "--no-children", *sources) as trace:
        assert len(server.tell("worker", "mark", "worker", "go")) == 10
    assert trace.rows("SELECT tid FROM threads") == [(server.pid,)]
    assert requests(trace) == [(server.pid, 3)]
    assert trace.losses() == {}


@needs_perf
@as_root_and_user
def test_a_thread_that_never_runs_is_blocked_throughout(weft, master, user):
    server = master("idler", prefix=user)
    trace = weft.new_trace()
    weft.run("record", "-o", trace.path, "-p", server.pid, "--duration", "200ms", prefix=user)
    [(dur_ns, late_ns, ended)] = trace.rows("""
        SELECT w.dur_ns, w.start_ns - t.start_ns, w.ended FROM waits w JOIN threads t USING (thread)
        WHERE t.name = 'idler'""")
    assert (dur_ns >= 200 * MS, late_ns, ended) == (True, 0, 0)
    [thread] = trace.report_json("waits", "--thread", "idler")["threads"]
    assert thread["blocked_ns"] == dur_ns


@needs_perf
def test_what_the_limit_on_open_files_leaves_out_is_counted(weft, master):
    limit = 64 + 16 * os.cpu_count()
    server = master(*["idler"] * 39)
    trace = weft.new_trace()
    said = weft.run("record", "-o", trace.path, "-p", server.pid, "--duration", "1ms",
                    prefix=["prlimit", f"--nofile={limit}"]).stderr
    left_out, enough = re.search(r"(\d+) of 40 threads .* `ulimit -n` to (\d+)", said).groups()
    assert "ulimit -n" in notes_of(trace)
    assert trace.losses() == {"unsampled threads": int(left_out)}
    assert trace.value("SELECT count(DISTINCT thread) FROM waits") == 40 - int(left_out) > 0
    weft.run("record", "-o", trace.path, "-p", server.pid, "--duration", "1ms",
             prefix=["prlimit", f"--nofile={limit}:{enough}"])
    assert trace.value("SELECT count(DISTINCT thread) FROM waits") == 40


@needs_perf
@needs_root
@needs_usual_paranoia
def test_a_descendant_that_the_user_may_not_debug_is_named(weft, master):
    server = master("private", "worker", prefix=AS_ORDINARY_USER)
    with recorded(weft, "-p", server.pid, prefix=AS_ORDINARY_USER) as trace:
        tids = server.tell("go")
    assert re.search(r"1 of 5 threads .* you may not debug it", trace.said)
    assert trace.losses() == {"unsampled threads": 1}
    assert mappers(trace) == tids


@needs_perf
@pytest.mark.parametrize("leaves", [False, True])
def test_it_ends_with_the_last_descendant(weft, leaves):
    reader, writer = os.pipe()
    shell = start(["bash", "-c", f"cat <&{reader} >/dev/null & echo started; read line"],
                  stdin=subprocess.PIPE, pass_fds=[reader], stderr=subprocess.DEVNULL)
    shell.stdout.readline()
    trace, recorder = attach(weft, "-p", shell.pid, *["--leave-children"] * leaves)
    shell.stdin.close()
    if leaves:
        wait_until(lambda: recorder.poll() is not None)
    else:
        assert b"recording the processes that it left" in recorder.stderr.readline()
    for descriptor in reader, writer:
        os.close(descriptor)
    assert finish(recorder).returncode == 0
    shell.wait()
    assert trace.value("SELECT count(*) FROM processes WHERE ending = 'running'") == leaves


@needs_perf
def test_weft_leaves_itself_out(weft):
    trace = weft.new_trace()
    weft.run("record", "-o", trace.path, "--duration", "1ms",
             prefix=["sh", "-c", '"$@" -p $$ && true', "sh"])
    assert trace.rows("SELECT name FROM threads") == [("sh",)]
