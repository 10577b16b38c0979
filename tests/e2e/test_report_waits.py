"""Running, preempted and blocked time in the reports, on traces whose every time is known."""
import random

import pytest

from trace_format import Sketch

MS = 1000000


def pick(rows, *keys):
    return [[row[key] for key in keys] for row in rows]


def add_wait(sketch, thread, start_ms, dur_ms, path=None, call=None, **row):
    """Blocks in libc's `call`, made by the end of `path`, unless it is `preempted`."""
    stack = sketch.stack(path) if path else 0
    for module, function in (("/lib/libc.so.6", call), ("[kernel]", "schedule")) if path else ():
        location = sketch.rows["stacks"][sketch.stack(function, module) - 1]["location"]
        stack = sketch.define("stacks", caller=stack, location=location)
    sketch.add("waits", **{"thread": thread, "time_ns": start_ms * MS, "dur_ns": dur_ms * MS,
                           "stack": stack, "ended": 1, **row})


@pytest.fixture
def server(weft):
    """Two frames. The second waits for a writer, while twenty workers idle."""
    sketch = Sketch()
    main, writer = sketch.thread("main"), sketch.thread("writer")
    for ms in 0, 40, 100:
        sketch.add("frame_marks", time_ns=ms * MS, thread=main, site=sketch.site("tick"))
    sketch.zone(main, "request", 10 * MS, 30 * MS)
    sketch.zone(main, "request", 40 * MS, 90 * MS)
    sketch.zone(main, "commit", 50 * MS, 85 * MS)
    add_wait(sketch, main, 2, 5, "main", "epoll_wait", cpu=0)
    add_wait(sketch, main, 12, 3, preempted=1, cpu=1)
    add_wait(sketch, main, 42, 4, "main>serve", "read", cpu=1)
    add_wait(sketch, main, 52, 30, "main>serve>commit", "pthread_cond_wait", waker=writer, cpu=0)
    add_wait(sketch, writer, 55, 25, "start>flush", "fsync")
    for _ in range(20):
        add_wait(sketch, sketch.thread("worker"), 1, 99, "start>work", "pthread_cond_wait", ended=0)
    return sketch.save(weft, 100 * MS)


def test_a_zones_time_splits_into_running_preempted_and_blocked(server):
    zones = server.report_json("zones", "--sort", "total")["zones"]
    assert pick(zones, "name", "running_ns", "preempted_ns", "blocked_ns") == [
        ["request", 33 * MS, 3 * MS, 34 * MS], ["commit", 5 * MS, 0, 30 * MS]]
    assert "blocked" in server.report("zones")


def test_a_zone_counts_as_far_as_it_lies_in_the_range(server):
    zones = server.report_json("zones", "--from", "35ms", "--to", "45ms")["zones"]
    assert pick(zones, "name", "preempted_ns", "blocked_ns") == [["request", 0, 3 * MS]]


def test_a_slow_frame_says_where_it_blocked_and_who_woke_it(server):
    report = server.report_json("frames")
    assert pick(report["frames"], "running_ns", "preempted_ns", "blocked_ns") == [
        [58 * MS, 3 * MS, 39 * MS]]
    assert pick(report["slowest"][:1], "running_ns", "blocked_ns", "blocked_in", "waker") == [
        [26 * MS, 34 * MS, "pthread_cond_wait < commit < serve < main", 2]]
    assert "woken by writer" in server.report("frames")


def test_idle_workers_are_set_apart_from_time_lost(server):
    report = server.report_json("waits")
    assert pick(report["blocked"], "call", "function", "zone", "total_ns", "waker") == [
        ["pthread_cond_wait", "commit", "commit", 30 * MS, 2],
        ["fsync", "flush", None, 25 * MS, None],
        ["read", "serve", "request", 4 * MS, None]]
    assert pick(report["idle"], "function", "threads", "total_ns") == [
        ["work", 20, 20 * 99 * MS], ["main", 1, 5 * MS]]
    assert pick(report["threads"][:2], "name", "running_ns", "preempted_ns", "blocked_ns",
                "idle_ns", "migrations") == [["main", 58 * MS, 3 * MS, 34 * MS, 5 * MS, 2],
                                             ["writer", 75 * MS, 0, 25 * MS, 0, 0]]
    assert "worker ×20" in server.report("waits")


def test_waits_count_as_far_as_they_lie_in_the_range(server):
    report = server.report_json("waits", "--from", "60ms", "--to", "81ms", "--thread", "main")
    assert pick(report["blocked"], "zone", "total_ns") == [["commit", 21 * MS]]
    assert (report["running_ns"], report["idle_ns"]) == (0, 0)


def test_the_tree_shows_blocked_time_down_to_the_kernel(server):
    tree = server.report_json("waits", "--tree", "top-down")["tree"]
    assert pick(tree[:5], "function", "total_ns", "waits") == [
        ["main", 34 * MS, 2], ["serve", 34 * MS, 2], ["commit", 30 * MS, 1],
        ["pthread_cond_wait", 30 * MS, 1], ["schedule", 30 * MS, 1]]


def test_without_evidence_no_thread_is_idle(weft):
    sketch = Sketch()
    add_wait(sketch, sketch.thread("main"), 10, 200)
    for _ in range(3):
        add_wait(sketch, sketch.thread("worker"), 1, 999)
    trace = sketch.save(weft, 1000 * MS)
    report = trace.report_json("waits")
    assert pick(report["blocked"], "total_ns", "threads") == [[3 * 999 * MS, 3], [200 * MS, 1]]
    assert report["idle"] == []
    assert "--waits" in trace.report("waits")


def test_sql_agrees_on_what_is_idle(server):
    assert server.rows("SELECT idle, sum(dur_ns) FROM waits WHERE NOT preempted GROUP BY idle") == [
        (0, 59 * MS), (1, (20 * 99 + 5) * MS)]


@pytest.mark.parametrize("inner", ["epoll_wait", "sem_wait", "pthread_cond_wait"])
def test_a_wait_beneath_the_call_that_works_is_blocked(weft, inner):
    sketch = Sketch()
    backend = sketch.thread("backend")
    for start in range(0, 100, 10):
        add_wait(sketch, backend, start, 3, "main>loop>next_command>await", "epoll_wait")
        sketch.add("samples", thread=backend, time_ns=(start + 4) * MS, weight_ns=MS,
                   stack=sketch.stack("main>loop>execute>compute"))
        add_wait(sketch, backend, start + 5, 4, "main>loop>execute>update>await", inner)
    trace = sketch.save(weft, 100 * MS)
    for options, blocked_ms, idle_ms in [([], 40, 30), (["--from", "10ms", "--to", "20ms"], 4, 3)]:
        report = trace.report_json("waits", *options)
        assert (report["blocked_ns"], report["idle_ns"]) == (blocked_ms * MS, idle_ms * MS)


def test_a_wait_inside_a_gl_call_is_blocked(weft):
    sketch = Sketch()
    main = sketch.thread("main")
    sketch.zone(main, "update", 0, MS)
    sketch.add("calls", thread=main, time_ns=2 * MS, dur_ns=10 * MS, ended=1,
               site=sketch.site("glFinish"))
    add_wait(sketch, main, 3, 8)
    add_wait(sketch, main, 14, 5)
    report = sketch.save(weft, 20 * MS).report_json("waits")
    assert (report["blocked_ns"], report["idle_ns"]) == (8 * MS, 5 * MS)


def test_a_lock_wait_counts_as_far_as_it_lies_in_the_range(weft):
    sketch = Sketch()
    sketch.add("lock_waits", thread=sketch.thread("main"), time_ns=10 * MS, dur_ns=50 * MS,
               lock=64, acquired=1)
    report = sketch.save(weft, 100 * MS).report_json("locks", "--from", "40ms", "--to", "90ms")
    assert pick(report["locks"], "total_ns", "count", "max_ns") == [[20 * MS, 1, 50 * MS]]


def test_without_context_switches_no_time_is_called_running(weft):
    sketch = Sketch()
    sketch.zone(sketch.thread("main"), "work", 0, MS)
    trace = sketch.save(weft, MS)
    assert pick(trace.report_json("zones")["zones"], "running_ns", "blocked_ns") == [[None, None]]
    assert "no waits" in trace.report("waits")


def random_zones(generator, start, end, depth=0):
    """(name, start, end) in milliseconds, nested. Every edge is a multiple of 4."""
    edges = range(start + 4, end, 4)
    edges = sorted(generator.sample(edges, min(6, len(edges) // 2 * 2)))
    for begin, finish in zip(edges[::2], edges[1::2]):
        yield generator.choice("abc"), begin, finish
        if depth < 4:
            yield from random_zones(generator, begin, finish, depth + 1)


@pytest.mark.parametrize("seed", range(3))
def test_random_waits_go_to_the_zones_around_them(weft, seed):
    generator, sketch = random.Random(seed), Sketch()
    inside, innermost = dict.fromkeys("abc", 0), {}
    for thread in sketch.thread("one"), sketch.thread("two"):
        zones = list(random_zones(generator, 0, 4000))
        for name, start, end in zones:
            sketch.zone(thread, name, start * MS, end * MS)
        for start in sorted(generator.sample(range(1, 4000, 4), 300)):
            add_wait(sketch, thread, start, 2, "main", "fsync")
            around = [name for name, begin, end in zones if begin < start < end]
            for name in set(around):
                inside[name] += 2 * MS
            last = around[-1] if around else None
            innermost[last] = innermost.get(last, 0) + 2 * MS
    trace = sketch.save(weft, 4000 * MS)
    assert dict(pick(trace.report_json("zones")["zones"], "name", "blocked_ns")) == inside
    assert dict(pick(trace.report_json("waits")["blocked"], "zone", "total_ns")) == innermost


def test_a_wait_of_libcs_own_is_named_after_its_call(weft):
    sketch = Sketch()
    sketch.add("waits", thread=sketch.thread("worker"), time_ns=MS, dur_ns=MS, ended=1,
               stack=sketch.stack("clone3>start_thread>madvise", "/lib/libc.so.6"))
    text = sketch.save(weft, 3 * MS).report("waits")
    assert "madvise" in text and "clone3" not in text
