"""Idle or blocked, on programs whose answer is known."""
import os
import re
import signal
from pathlib import Path

import pytest

from explaining import main_cause, why
from harness import AS_ORDINARY_USER, finish, needs_root, release_only, run, start, wait_until
from sampling import MS, needs_perf
from test_attach import RESTRICTION
from test_heap import allocator
from trace_format import Sketch

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin/pgbench"), default=Path("/none")).parent
may_attach = pytest.mark.skipif(RESTRICTION > 0, reason="Yama forbids debugging other processes")
in_each_way = pytest.mark.parametrize("how", [
    pytest.param("root", marks=[needs_perf, needs_root]), pytest.param("user", marks=needs_perf),
    "timer"])


def prefix_for(how, container):
    return {"root": [], "user": AS_ORDINARY_USER, "timer": container}[how]


def ms_in(places, function):
    return sum(place["total_ns"] for place in places if function in (place["calls"] or "")) / MS


@in_each_way
def test_a_semaphore_that_serves_as_a_lock(weft, container, how):
    trace = weft.record(weft.compile("held_up.c", link=None), "semaphore", options=["--waits"],
                        prefix=prefix_for(how, container))
    report = trace.report_json("waits")
    assert ms_in(report["blocked"], "claim_row") > 50 and ms_in(report["idle"], "claim_row") == 0
    assert ms_in(report["idle"], "next_job") > 300 and ms_in(report["blocked"], "next_job") == 0
    assert "claim_row" in trace.report("waits", "--tree", "top-down")
    assert "claim_row" in trace.report("locks")
    assert trace.value("SELECT sum(dur_ns) FROM waits WHERE idle") == pytest.approx(
        report["idle_ns"], rel=0.01)


@in_each_way
@pytest.mark.parametrize("kind", ["futex", "c11"])
def test_other_locks_are_never_denied(weft, container, how, kind):
    trace = weft.record(weft.compile("held_up.c", link=None), kind, options=["--waits", "--locks"],
                        prefix=prefix_for(how, container))
    report = trace.report_json("locks")
    assert "No thread found a lock taken" not in trace.report("locks")
    if kind == "c11" or how == "root":
        assert ms_in(report["locks"] + report["other_locks"], "claim_row") > 50


@needs_perf
def test_a_read_amid_a_functions_work_is_blocked(weft):
    trace = weft.record(weft.compile("held_up.c", link=None), "ask", options=["--waits"])
    report = trace.report_json("waits")
    assert not [place for place in report["idle"] if place["function"] == "query"]
    assert [place for place in report["blocked"] if place["function"] == "query"]


@needs_perf
@may_attach
def test_a_deadlock_is_blocked(weft):
    program = start([weft.compile("held_up.c", "-fno-omit-frame-pointer", link=None), "deadlock"])
    try:
        for _ in range(2):
            program.stdout.readline()
        for options in [], ["--waits"]:
            trace = weft.new_trace()
            weft.run("record", "-o", trace.path, "-p", program.pid, "--duration", "200ms", *options)
            report = trace.report_json("waits")
            assert report["idle_ns"] == 0 and report["blocked_ns"] > 550 * MS
        assert ms_in(report["blocked"], "transfer < start_thread") > 380
    finally:
        program.kill()
        finish(program)


@in_each_way
def test_the_time_after_a_timeout_is_preempted(weft, container, how):
    script = 'while :; do :; done & chrt --idle 0 "$0" nap; kill $!'
    trace = weft.record("taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", script,
                        weft.compile("held_up.c", link=None), options=["--waits"],
                        prefix=prefix_for(how, container))
    report = trace.report_json("waits", "--thread", "held_up")
    assert ms_in(report["blocked"] + report["idle"], "nap") < report["preempted_ns"] / MS / 2


@needs_perf
@may_attach
@release_only
@pytest.mark.skipif(not POSTGRES.name, reason="not installed: postgresql")
@needs_root
def test_postgresqls_backends_wait_for_row_locks(weft):
    def as_user(tool, *arguments):
        return [*AS_ORDINARY_USER, POSTGRES / tool, *arguments]

    client = ["-h", weft.folder, "-U", "weft", "postgres"]
    run(as_user("initdb", "-N", "-U", "weft", "data"), cwd=weft.folder)
    server = start(as_user("postgres", "-D", "data", "-k", weft.folder, "-h", ""), cwd=weft.folder)
    try:
        fill = as_user("pgbench", "-i", "-s", 1, *client)
        wait_until(lambda: not run(fill, status=None).returncode)
        load = start(as_user("pgbench", "-c", 8, "-T", 3, "-P", 1, *client))
        assert any(line.startswith("progress") for line in load.stderr)
        trace = weft.new_trace()
        weft.run("record", "-o", trace.path, "-p", server.pid, "--waits", "--duration", "1s")
        finish(load)
    finally:
        server.send_signal(signal.SIGINT)
        finish(server)
    assert "row lock" in "\n".join(weft.run("report", trace.path).stdout.splitlines()[:24])
    first = trace.report_json("summary")["blocked"][0]
    assert first["waiting_for"] == "row lock" and first["share"] > 0.5
    assert ms_in(trace.report_json("waits")["idle"], "secure_read") > 0


@in_each_way
def test_a_server_that_nobody_calls(weft, container, how):
    trace = weft.record(weft.compile("idle_server.c", link=None), options=["--waits"],
                        prefix=prefix_for(how, container))
    report = trace.report_json("waits")
    assert ms_in(report["idle"], "serve") > 280 and report["blocked_ns"] < 100 * MS
    assert how == "timer" or ms_in(report["idle"], "await_job") > 250
    answer = why(trace)
    assert main_cause(answer) == ("idle", "serve") and answer["changes"] == []
    assert "It was not slow" in weft.run("why", trace.path).stdout


@needs_perf
@needs_root
def test_a_request_that_is_stuck_until_the_end(weft):
    trace = weft.record(weft.compile("stuck_request.c", "-O1", link=None), options=["--waits"])

    def idle_under(function):
        return trace.rows(f"""SELECT DISTINCT idle FROM waits JOIN stacks USING (stack)
                              WHERE function = '{function}' AND dur_ns > 2e8""")
    assert idle_under("update_row") == [(0,)]
    assert idle_under("await_chores") == [(1,)]
    assert idle_under("await_completions") == [(1,)]
    assert "io_getevents < await_completions" in trace.report("waits")
    assert re.search(r"Finding\n.* were blocked for .* descend", trace.report("summary"))


@needs_perf
@pytest.mark.parametrize("stuck", ["lock.acquire(timeout=0.8)", "ours.recv(1)"])
def test_a_stuck_task_of_a_python_pool(weft, stuck):
    script = f"""import concurrent.futures, socket, threading, time
lock, (ours, theirs) = threading.Lock(), socket.socketpair()
lock.acquire()
def stuck_task(): {stuck}
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    pool.submit(stuck_task)
    for _ in range(40):
        pool.submit(sum, range(100000))
        time.sleep(0.02)
    theirs.close()"""
    report = weft.record("/usr/bin/python3", "-c", script, options=["--waits"]).report_json("waits")
    assert ms_in(report["blocked"], "stuck_task") > 700 and ms_in(report["idle"], "stuck_task") == 0
    assert ms_in(report["idle"], "_worker") > 500


def looping_threads(weft, path, waits, waker_of=lambda threads, i: 0):
    """Two threads wait so many times at that place, for a second in all. Gives the idle share."""
    sketch = Sketch()
    sketch.add("info", key="waits", value="1")
    sketch.process(end_ns=1000 * MS)
    threads = [sketch.thread(name) for name in ("first", "second", "main")]
    step_ns = 1000 * MS // waits
    for wait in range(waits):
        for i in range(2):
            sketch.add("waits", thread=threads[i], time_ns=wait * step_ns, dur_ns=step_ns - 1000,
                       ended=1, stack=sketch.stack(path), waker=waker_of(threads, i))
    return sketch.save(weft, 1000 * MS).value("SELECT avg(idle) FROM waits")


@pytest.mark.parametrize("waits, idle", [(4, 1), (200, 0)])
def test_a_loop_on_io_uring_is_idle_unless_completions_come(weft, waits, idle):
    assert looping_threads(weft, "loop>get_cqe in /usr/lib/liburing.so.2", waits) == idle


@pytest.mark.parametrize("by_peer", [False, True])
def test_a_condition_in_nameless_code_is_a_lock_if_peers_pass_it_on(weft, by_peer):
    path = "run>[generated] in [generated]>Parker::park>pthread_cond_wait in /lib/libc.so.6"
    idle = looping_threads(weft, path, 20, lambda threads, i: threads[1 - i if by_peer else 2])
    assert idle == (not by_peer)


def test_the_threads_of_a_jvm(weft):
    sketch = Sketch()
    sketch.add("info", key="waits", value="1")
    sketch.process(end_ns=1000 * MS)
    layers = ">".join(f"Layer::call{i}" for i in range(9))
    for name, inner in ("finalizer", "ObjectMonitor::wait"), ("task", "ObjectMonitor::EnterI"):
        path = (f"Thread::run>{layers}>[generated] in [generated]>{inner}>"
                "pthread_cond_wait in /lib/libc.so.6")
        sketch.add("waits", thread=sketch.thread(name), time_ns=0, dur_ns=1000 * MS,
                   stack=sketch.stack(path))
    elsewhere = sketch.add("locations", module=1)
    sketch.add("symbols", location=elsewhere, function="Thread::run")
    sketch.add("samples", thread=sketch.thread("main"), time_ns=0, weight_ns=MS,
               stack=sketch.add("stacks", location=elsewhere))
    report = sketch.save(weft, 1000 * MS).report_json("waits")
    assert [place["waiting_for"] for place in report["blocked"]] == ["Java monitor"]
    assert ms_in(report["idle"], "ObjectMonitor::wait") == 1000


@needs_perf
def test_an_allocators_own_thread_is_idle(weft):
    trace = weft.record("env", f"LD_PRELOAD={allocator(weft, 'jemalloc')}", "sleep", "0.2",
                        env={"MALLOC_CONF": "background_thread:true"}, options=["--waits"])
    report = trace.report_json("waits", "--thread", "jemalloc_bg*")
    assert report["idle_ns"] > 150 * MS and report["blocked_ns"] < 20 * MS
    assert main_cause(why(trace))[0] == "sleep"
