"""The figures of the reports, on traces whose every time is known."""
import math
import random

import pytest

from harness import columns
from trace_format import KILLED, REPLACED, RUNNING, Sketch

MS = 1000000


@pytest.fixture
def game(weft):
    """Ten frames of 10 ms, but for the seventh, in which a collection and a stall take 30 more."""
    sketch = Sketch()
    main, loader = sketch.thread("main"), sketch.thread("loader")
    now = 0
    for number in range(1, 11):
        extra = 30 * MS * (number == 7)
        sketch.add("frame_marks", time_ns=now, thread=main, site=sketch.site("render"))
        sketch.zone(main, "update", now, now + 6 * MS + extra)
        sketch.zone(main, "physics", now + MS, now + 3 * MS)
        sketch.sample(main, "main>update>physics", now + 2 * MS)
        if extra:
            sketch.zone(main, "collect", now + 4 * MS, now + 4 * MS + extra)
            sketch.add("stalls", time_ns=now + 5 * MS, thread=main, site=sketch.site("collect"),
                       dur_ns=2 * MS)
            for step in range(20):
                sketch.sample(main, "main>update>mark>mark>mark", now + (10 + step) * MS)
        sketch.sample(main, "main>wait", now + 8 * MS + extra)
        now += 10 * MS + extra
    sketch.add("frame_marks", time_ns=now, thread=main, site=sketch.site("render"))
    sketch.zone(loader, "load", 50 * MS, 70 * MS)
    sketch.sample(loader, "start>load>mark", 55 * MS, complete=0)
    sketch.add("unsampled_time", time_ns=70 * MS, thread=loader, kernel_ns=9 * MS)
    return sketch.save(weft, now)


def test_zones_have_exact_totals_and_self_times(game):
    zones = game.report_json("zones")["zones"]
    assert columns(zones, "name", "count", "total_ns", "self_ns", "max_ns", "stalled_ns") == [
        ("update", 10, 90 * MS, 40 * MS, 36 * MS, 0),
        ("collect", 1, 30 * MS, 30 * MS, 30 * MS, 2 * MS),
        ("load", 1, 20 * MS, 20 * MS, 20 * MS, 0),
        ("physics", 10, 20 * MS, 20 * MS, 2 * MS, 0)]
    assert zones[0]["max_start_ns"] == 60 * MS


def test_zone_percentiles_are_within_one_percent(weft):
    sketch, generator = Sketch(), random.Random(1)
    thread = sketch.thread("main")
    durations = [int(generator.lognormvariate(9, 2)) + 1 for _ in range(5000)]
    for index, duration in enumerate(durations):
        sketch.zone(thread, "work", index * 1000 * MS, index * 1000 * MS + duration)
    [zone] = sketch.save(weft).report_json("zones")["zones"]
    for key, share in ("median_ns", 0.5), ("p90_ns", 0.9), ("p99_ns", 0.99):
        assert zone[key] == pytest.approx(sorted(durations)[math.ceil(5000 * share) - 1], rel=0.01)
    assert zone["mean_ns"] == round(sum(durations) / 5000)


@pytest.mark.parametrize("options, expected", [
    (["--from", "60ms", "--to", "100ms"],
     [("collect", 1), ("load", 1), ("update", 1), ("physics", 1)]),
    (["--thread", "loader"], [("load", 1)]),
    (["--thread", "1002"], [("load", 1)]),
    (["--thread", "lo*", "--thread", "main", "--top", "2"], [("update", 10), ("collect", 1)]),
    (["--sort", "count", "--top", "2"], [("physics", 10), ("update", 10)]),
])
def test_filters_select_zones(game, options, expected):
    assert columns(game.report_json("zones", *options)["zones"], "name", "count") == expected


def test_frames_lie_between_marks(game):
    [series] = game.report_json("frames")["frames"]
    assert columns([series], "name", "count", "median_ns", "max_ns") == [
        ("render", 10, 10 * MS, 40 * MS)]


def test_slowest_frame_tells_what_filled_it(game):
    slowest = game.report_json("frames", "--from", "30ms")["slowest"][0]
    assert columns([slowest], "number", "dur_ns", "stalled_ns") == [(7, 40 * MS, 2 * MS)]
    assert columns(slowest["zones"], "name", "thread", "self_ns") == [
        ("collect", 1, 30 * MS), (None, 1, 4 * MS), ("update", 1, 4 * MS), ("physics", 1, 2 * MS),
        ("load", 2, 10 * MS)]
    assert slowest["functions"][0] == {"function": "mark", "samples": 20, "self_ns": 20 * MS}


@pytest.mark.parametrize("kind", ["summary", "zones", "frames", "cpu"])
def test_every_report_warns_of_stalls(game, kind):
    assert "1 stall, 2.00 ms in all" in game.report(kind)
    assert "Stalls" not in game.report(kind, "--to", "60ms")


def test_functions_count_a_recursion_once_and_include_unsampled_time(game):
    report = game.report_json("cpu")
    assert columns([report], "samples", "complete_samples", "cpu_ns") == [(41, 40, 50 * MS)]
    assert columns(report["functions"], "function", "self_ns", "total_ns")[:6] == [
        ("mark", 21 * MS, 21 * MS), ("physics", 10 * MS, 10 * MS), ("wait", 10 * MS, 10 * MS),
        ("[kernel, not sampled]", 9 * MS, 9 * MS), ("main", 0, 40 * MS), ("update", 0, 30 * MS)]
    assert columns(report["threads"], "name", "cpu_ns", "unsampled_ns") == [
        ("main", 40 * MS, 0), ("loader", 10 * MS, 9 * MS)]


def test_samples_go_to_the_innermost_zone(game):
    assert columns(game.report_json("cpu")["zones"], "name", "samples", "hottest_function") == [
        ("collect", 20, "mark"), (None, 10, "wait"), ("physics", 10, "physics"),
        ("load", 1, "mark")]


def test_top_down_tree(game):
    tree = game.report_json("cpu", "--tree", "top-down", "--thread", "main")["tree"]
    assert columns(tree, "depth", "function", "samples") == [
        (0, "main", 40), (1, "update", 30), (2, "mark", 20), (3, "mark", 20), (4, "mark", 20),
        (2, "physics", 10), (1, "wait", 10)]


def test_bottom_up_tree(game):
    tree = game.report_json("cpu", "--tree", "bottom-up", "--depth", "2", "--top", "2")["tree"]
    assert columns(tree, "depth", "function", "samples") == [
        (0, "mark", 21), (1, "mark", 20), (1, "load", 1), (0, "physics", 10), (1, "update", 10)]
    pruned = game.report_json("cpu", "--tree", "bottom-up", "--min-share", "25%")["tree"]
    assert [row["function"] for row in pruned] == ["mark", "mark", "mark", "update", "main"]


def test_equal_names_in_two_modules_stay_apart(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    for time_ns, module in enumerate(["/lib/a.so", "/lib/b.so", "/lib/b.so"]):
        sketch.sample(thread, "run", time_ns, module)
    assert columns(sketch.save(weft).report_json("cpu")["functions"], "module", "self_samples") == [
        ("/lib/b.so", 2), ("/lib/a.so", 1)]


@pytest.fixture
def crash(weft):
    sketch = Sketch()
    sketch.process("sh run.sh", REPLACED)
    sketch.process("helper", untraced="it is linked statically")
    sketch.process("daemon", RUNNING)
    sketch.process("server --port 80", KILLED, status=11, end_ns=9 * MS)
    idle, busy = sketch.thread("idle"), sketch.thread("busy")
    sketch.zone(idle, "poll", MS, 9 * MS, ended=False)
    sketch.zone(busy, "request", 2 * MS, 9 * MS, "GET /boom", ended=False)
    sketch.zone(busy, "finished", 3 * MS, 4 * MS)
    sketch.zone(busy, "parse", 5 * MS, 9 * MS, ended=False)
    for number in range(25):
        sketch.add("messages", time_ns=number, thread=busy, text=f"message {number}")
    sketch.add("losses", time_ns=1, count=3, kind="samples")
    sketch.add("losses", time_ns=2, count=4, kind="samples")
    sketch.add("info", key="note", value="the clock is coarse")
    return sketch.save(weft, 10 * MS)


def test_summary_says_how_each_process_ended(crash):
    summary = crash.report_json("summary")
    assert columns(summary["processes"], "command", "ending", "signal_name", "exit_code") == [
        ("server --port 80", "killed", "SIGSEGV", None), ("daemon", "running", None, None),
        ("sh run.sh", "replaced", None, None), ("helper", "exited", None, 0)]
    [moment] = summary["last_moments"]
    assert columns(moment["open_zones"], "thread", "name", "text") == [
        (2, "request", "GET /boom"), (2, "parse", None), (1, "poll", None)]
    assert [row["text"] for row in moment["messages"]] == [f"message {n}" for n in range(15, 25)]
    assert columns(summary["losses"], "kind", "count") == [("samples", 7)]


def test_summary_text_has_all_that_went_wrong(crash):
    summary = crash.report("summary")
    for expected in ("killed by SIGSEGV", "GET /boom", "message 24", "still running", "Losses",
                     "helper (102): it is linked statically", "the clock is coarse"):
        assert expected in summary


def test_summary_stays_short_with_many_threads_and_processes(weft):
    sketch = Sketch()
    for number in range(20000):
        if number % 100 == 0:
            sketch.process(f"job {number}", KILLED, status=9, untraced="it is setuid")
        thread = sketch.thread(f"worker {number}")
        sketch.zone(thread, f"zone {number}", number, number + 10, ended=False)
        sketch.add("messages", time_ns=number, thread=thread, text="x" * (number % 300))
    lines = sketch.save(weft).report("summary").splitlines()
    assert len(lines) < 120 and "192 killed" in "".join(lines)


@pytest.mark.parametrize("kind, advice", [
    ("zones", "WEFT_ZONE"), ("frames", "WEFT_FRAME"), ("cpu", "Sampling was off"),
    ("heap", "--heap"), ("leaks", "--heap")])
def test_empty_report_says_how_to_get_data(weft, kind, advice):
    trace = Sketch().save(weft)
    assert advice in trace.report(kind)
    assert trace.report_json(kind)["losses"] == []
    assert len(trace.report(kind, "--format", "csv").splitlines()) == 1
