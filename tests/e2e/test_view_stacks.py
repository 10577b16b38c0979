"""The threads' flame charts, and the processes on which the viewer opens."""
import random

import pytest

from trace_format import Sketch
from viewing import needs_page, viewing

pytestmark = needs_page
MS = 1 << 20  # near enough, and on the grid of the cells


def sample_each(sketch, thread, paths, first_ms=0):
    stacks = {path: sketch.stack(path) for path in set(paths)}
    sketch.rows["samples"] += [
        dict(thread=thread, stack=stacks[path], time_ns=(first_ms + i + 1) * MS, weight_ns=MS)
        for i, path in enumerate(paths)]


def chart(client, from_ms, to_ms, pixels=1000, thread=1):
    """By depth, and under "waits": (name, from, to) in MS. A crowd of functions has no name."""
    asked = dict(stacks=f"{thread}-0-600", stack_waits=f"{thread}-0-1")
    reply = client.ask("cells", **{"from": from_ms * MS, "to": to_ms * MS}, pixels=pixels, **asked)
    names = {function["id"]: function["name"] for function in reply["functions"]}
    return {depth if layer == "stacks" else "waits":
            [(names.get(label), start / MS, end / MS) for start, end, _, label in cells]
            for (layer, _, depth), cells
            in client.cells(from_ms * MS, to_ms * MS, pixels, **asked).items()}


def box(client, depth, from_ms, to_ms, **more):
    [found] = client.ask("box", thread=1, depth=depth, **{"from": int(from_ms * MS),
                                                          "to": int(to_ms * MS)}, **more)["events"]
    return found


def test_neighbours_that_agree_are_one_box_also_across_a_wait(weft):
    sketch = Sketch()
    main, start_up = sketch.thread("main"), "_start>__libc_start_main>"
    sample_each(sketch, main, [start_up + path for path in ["main>load>parse"] * 3 + ["main>load"]])
    sketch.add("waits", thread=main, time_ns=4 * MS, dur_ns=6 * MS, ended=1,
               stack=sketch.stack(start_up + "main>load>read"))
    sample_each(sketch, main, ["main>draw"] * 2, 10)
    sketch.add("waits", thread=main, time_ns=12 * MS, dur_ns=2 * MS, ended=1, preempted=1)
    sample_each(sketch, main, ["main>draw"], 14)
    sketch.add("waits", thread=main, time_ns=15 * MS, dur_ns=4 * MS, ended=1)  # nobody knows where
    sample_each(sketch, main, ["main>draw"], 19)
    with viewing(sketch.save(weft, 20 * MS)) as client:
        assert chart(client, 0, 32) == {
            0: [("main", 0, 15), ("main", 19, 20)],
            1: [("load", 0, 10), ("draw", 10, 15), ("draw", 19, 20)],
            2: [("parse", 0, 3), ("read", 4, 10)],
            "waits": [(None, 4, 10), (None, 12, 14)]}
        load = box(client, 1, 5, 5)
        assert [load[key] for key in ("name", "at", "dur_ns", "running_ns", "blocked_ns", "self_ns",
                                      "samples", "file", "line")] == [
            "load", 0, 10 * MS, 4 * MS, 6 * MS, MS, 4, "src/app.c", 4]
        assert box(client, 1, 10, 11)["preempted_ns"] == 2 * MS
        assert box(client, 1, 0.5, 32, takes="first")["at"] == 10 * MS
        assert box(client, 1, 0, 32, takes="last")["at"] == 19 * MS
        assert client.ask("box", thread=1, depth=3)["events"] == []
        assert client.ask("box", thread=99)["events"] == []


def test_a_turn_without_a_sample_has_the_callers_that_its_neighbours_share(weft):
    sketch = Sketch()
    thread, poll = sketch.thread("main"), "main>loop>poll in /lib/libc.so.6"
    for start, path in (0, poll), (8, poll), (16, "main>quit"):
        sketch.add("waits", thread=thread, time_ns=start * MS, dur_ns=7 * MS, ended=1,
                   stack=sketch.stack(path))
    with viewing(sketch.save(weft, 23 * MS)) as client:
        assert chart(client, 0, 32) == {
            0: [("main", 0, 23)], 1: [("loop", 0, 15), ("quit", 16, 23)],
            2: [("poll", 0, 7), ("poll", 8, 15)],
            "waits": [(None, 0, 7), (None, 8, 15), (None, 16, 23)]}
        loop = box(client, 1, 3, 3)
        assert [loop[key] for key in ("running_ns", "self_ns", "samples", "is_of_wait")] == [
            MS, 0, 0, True]


def test_a_pause_between_samples_stays_empty_without_waits(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    sample_each(sketch, thread, ["main"] * 3)
    sample_each(sketch, thread, ["main"] * 2, 20)
    with viewing(sketch.save(weft, 32 * MS)) as client:
        assert chart(client, 0, 32) == {0: [("main", 0, 3), ("main", 20, 22)]}


@pytest.mark.parametrize("count", [1 << 15, 1 << 20], ids=["sharp", "blurred"])
def test_a_wide_view_shows_what_dominated_and_a_narrow_one_each_sample(weft, count):
    sketch, draw = Sketch(), random.Random(1)
    phases = [["main>first"] * 7 + ["main>second"] * 3,
              ["main>first"] * 2 + ["main>second"] * 8,
              [f"main>other{i}" for i in range(20)],
              ["main>rare"] + ["main"] * 9]
    paths = [draw.choice(phase) for phase in phases for _ in range(count // 4)]
    sample_each(sketch, sketch.thread("main"), paths)
    with viewing(sketch.save(weft, count * MS)) as client:
        quarter, wide = count // 4, chart(client, 0, count, 1024)
        assert wide[0] == [("main", 0, count)]
        assert wide[1] == [("first", 0, quarter), ("second", quarter, 2 * quarter),
                           (None, 2 * quarter, 3 * quarter)]
        first = box(client, 1, 0, quarter - 1)
        assert first["name"] == "first"
        assert first["running_ns"] == pytest.approx(0.7 * quarter * MS, rel=0.03)
        at = 2 * quarter + 1000
        narrow = chart(client, at, at + 64)[1]
        assert [name for name, start, end in narrow for _ in range(int(end - start))] == [
            path.removeprefix("main>") for path in paths[at:at + 64]]
        name, start, end = narrow[9]
        found = box(client, 1, start, end - 0.01)
        assert (found["name"], found["at"], found["samples"]) == (name, start * MS, end - start)
        assert box(client, 0, at, at)["dur_ns"] == count * MS


def test_a_thread_tells_which_levels_matter(weft):
    sketch = Sketch()
    deepest = ">".join(f"level{i}" for i in range(600))
    sample_each(sketch, sketch.thread("main"), ["main>run>a>b", "main>run>c"] * 50 + [deepest])
    with viewing(sketch.save(weft, 128 * MS)) as client:
        [row] = [row for row in client.ask("tracks")["rows"] if row["layer"] == "stacks"]
        assert (row["trunk"], row["usual"], row["depth"]) == (2, 4, 511)
        assert chart(client, 0, 128)[511] == [("level511", 100, 101)]


@pytest.mark.parametrize("unit", [1, 10_000_000], ids=["samples", "nanoseconds"])
def test_imported_folded_stacks_have_widths_by_their_counts(weft, unit):
    path = weft.folder / "profile.folded"
    path.write_text(f"main;a {2 * unit}\nmain;b {5 * unit}\nmain;c {unit}\n")
    trace = weft.new_trace()
    weft.run("import", path, "-o", trace.path)
    with viewing(trace) as client:
        boxes = chart(client, 0, 128, 16384)[1]
        whole = boxes[-1][2]
        assert {name: round(8 * (end - start) / whole) for name, start, end in boxes} == {
            "a": 2, "b": 5, "c": 1}


def add_process(sketch, start_ms, end_ms, samples):
    sketch.process(start_ns=start_ms * MS, end_ns=end_ms * MS)
    thread = sketch.thread("main")
    sample_each(sketch, thread, ["main"] * samples, start_ms)
    return thread


def main_work(weft, sketch):
    with viewing(sketch.save(weft, 1000 * MS)) as client:
        work = client.ask("tracks")["main_work"]
    return work["process"], work["from_ns"] / MS, work["to_ns"] / MS


def test_the_main_work_is_not_the_wrappers(weft):
    sketch = Sketch()
    add_process(sketch, 0, 1000, 3)
    add_process(sketch, 10, 500, 0)
    add_process(sketch, 500, 700, 150)
    assert main_work(weft, sketch) == (3, 500, 700)
    add_process(sketch, 600, 900, 200)
    assert main_work(weft, sketch) == (3, 500, 900)
    sketch.zone(add_process(sketch, 900, 950, 5), "marked", 910 * MS, 920 * MS)
    assert main_work(weft, sketch) == (5, 900, 950)


def test_a_build_has_no_main_process(weft):
    sketch = Sketch()
    add_process(sketch, 0, 1000, 10)
    for i in range(300):
        add_process(sketch, 100 + 2 * i, 130 + 2 * i, 20 + i % 7)
    process, start, end = main_work(weft, sketch)
    assert (process, start < 110, 720 < end < 730) == (None, True, True)


def test_without_any_work_it_is_the_whole_trace(weft):
    sketch = Sketch()
    add_process(sketch, 0, 1000, 0)
    assert main_work(weft, sketch) == (None, 0, 1000)


def test_a_thread_of_the_cpp_library_starts_at_its_own_function(weft):
    trace = weft.record(weft.compile("std_threads.cpp"), options=["--waits"])
    thread = trace.value("SELECT thread FROM zones LIMIT 1")
    with viewing(trace) as client:
        roots = chart(client, 0, client.ask("trace")["end_ns"] // MS, thread=thread)[0]
    assert max(roots, key=lambda root: root[2] - root[1])[0].startswith("worker")
