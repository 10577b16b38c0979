"""weft diff. Times come from made-up runs, so that the machine's noise has no say."""
import json
import random

import pytest
from harness import PROGRAMS, columns
from trace_format import Sketch


def write_run(path, zones, frames=12, startup=0):
    """`zones` maps each name to its calls in a frame and its microseconds."""
    events, time = [{"ph": "X", "name": "start", "ts": 0, "dur": startup}], startup + 1
    for frame in range(frames + 1):
        events.append({"ph": "i", "cat": "frame_marks", "name": "main", "ts": round(time, 3)})
        for name, (calls, duration) in zones.items():
            for _ in range(calls if frame < frames else 0):
                events.append({"ph": "X", "name": name, "ts": round(time, 3),
                               "dur": round(duration, 3)})
                time += duration + 1
    path.write_text(json.dumps(events))


def write_side(weft, side, zones, noise=0.01, seed=0, runs=5, **options):
    """Each zone varies between the runs on its own, with that standard deviation."""
    draw = random.Random(f"{side}{seed}")
    (weft.folder / side).mkdir(exist_ok=True)
    for run in range(runs):
        write_run(weft.folder / side / f"{run}.json",
                  {name: (calls, duration * draw.lognormvariate(0, noise))
                   for name, (calls, duration) in zones.items()}, **options)


def diff(weft, *options, sides=("before", "after"), status=None):
    result = weft.run("diff", *sides, "--fail-above", "5%", "--format", "json", *options,
                      status=status)
    answer = json.loads(result.stdout)
    assert result.returncode == (3 if answer["verdict"] == "regression" else 0)
    return answer


def verdicts(answer, kind="zones"):
    return {row["name"]: row["verdict"] + "!" * row["regression"]
            for row in answer["changes"] if row["kind"] == kind}


def test_each_kind_of_change_gets_its_word(weft):
    usual = (2, 1000)
    write_side(weft, "before", {"same": usual, "slower": usual, "more": usual, "faster": usual,
                                "batched": (4, 1000), "gone": usual, "tiny": (1, 1)})
    write_side(weft, "after", {"same": usual, "slower": (2, 1100), "more": (3, 1000),
                               "faster": (2, 700), "batched": (1, 2000), "new": usual,
                               "tiny": (1, 2)})
    answer = diff(weft, status=3)
    assert verdicts(answer) == {
        "same": "same", "slower": "slower!", "more": "more!", "faster": "faster", "gone": "gone",
        "batched": "fewer, slower", "new": "new", "tiny": "minor", "start": "minor"}
    [(change, margin)] = columns([row for row in answer["changes"] if row["name"] == "slower"
                                  and row["measure"] == "mean_ns"], "change", "margin")
    assert abs(change - 0.1) < margin < 0.03
    diff(weft, "--ignore", "slow*", "--ignore", "more", status=0)
    diff(weft, "--only", "frames", status=0)
    diff(weft, "--fail-above", "150%", status=0)
    text = weft.run("diff", "before", "after").stdout
    assert "24 → 36" in text and "2 regressions" in text


def test_the_interval_is_students(weft):
    for side, durations in (("before", (980, 990, 1000, 1010, 1020)),
                            ("after", (1080, 1090, 1100, 1110, 1120))):
        (weft.folder / side).mkdir()
        for duration in durations:
            write_run(weft.folder / side / str(duration), {"z": (1, duration)})
    [row] = [row for row in diff(weft)["changes"]
             if (row["name"], row["measure"]) == ("z", "mean_ns")]
    # The standard error is 10 us, and the tables give 2.306 for eight degrees of freedom.
    assert (row["change"], row["margin"]) == pytest.approx((0.1, 0.02306), rel=1e-4)


MANY = {f"zone {index}": (1, 500) for index in range(20)}


@pytest.mark.parametrize("noise", [0.025, 0.2])
def test_a_build_against_itself_is_clean(weft, noise):
    alarms = 0
    for seed in range(20):
        for side in ("before", "after"):
            write_side(weft, side, MANY, noise, seed, frames=3)
        alarms += diff(weft)["verdict"] == "regression"
    assert alarms <= 1


def test_one_slower_zone_among_many_is_found(weft):
    for seed in range(10):
        write_side(weft, "before", MANY, 0.02, seed, frames=3)
        write_side(weft, "after", {**MANY, "zone 7": (1, 550)}, 0.02, seed, frames=3)
        assert verdicts(diff(weft))["zone 7"] == "slower!"


@pytest.mark.parametrize("runs, noise, duration, verdict", [
    (5, 0.25, 1100, "inconclusive"), (1, 0, 1100, "inconclusive"), (1, 0, 1500, "slower!")])
def test_noise_that_hides_the_answer_is_said(weft, runs, noise, duration, verdict):
    write_side(weft, "before", {"z": (5, 1000)}, noise, runs=runs)
    write_side(weft, "after", {"z": (5, duration)}, noise, runs=runs)
    answer = diff(weft)
    assert verdicts(answer)["z"] == verdict
    assert answer["noise"] == ("guessed" if runs == 1 else "measured")


@pytest.mark.parametrize("before, after, verdict", [(560, 2050, "inconclusive"),
                                                    (20000, 60000, "slower!")])
def test_one_call_in_one_run_may_have_been_preempted(weft, before, after, verdict):
    write_side(weft, "before", {"z": (1, 100)}, 0, runs=1, startup=before)
    write_side(weft, "after", {"z": (1, 100)}, 0, runs=1, startup=after)
    assert verdicts(diff(weft))["start"] == verdict


def test_runs_of_different_lengths_are_compared_by_frame(weft):
    write_side(weft, "before", {"z": (2, 1000)}, frames=30, startup=9000)
    write_side(weft, "after", {"z": (2, 1000)}, frames=60, startup=9000)
    answer = diff(weft)
    assert (answer["per"], verdicts(answer)) == ("frame", {"z": "same"})
    assert verdicts(diff(weft, "--per", "run"))["z"] == "more!"


def test_cpu_goes_by_function_whatever_its_callers_and_clones(weft):
    (weft.folder / "before").write_text("main;parse 9000\nmain;hash.isra.0 3000\nmain;old 5000\n")
    (weft.folder / "after").write_text("main;go;parse 9000\nmain;hash.part.1 4500\nmain;new 5000\n")
    found = verdicts(diff(weft), "cpu")
    assert (found["parse"], found["hash"], found["old"]) == ("inconclusive", "slower!", "gone")
    assert found["new"] == "new"


def write_waiting(weft, side, runs, wall, blocked=0, preempted=0, idle=0, **facts):
    """A thread that waits in the zone `save`, and is idle outside it. Times are in ms."""
    draw = random.Random(side)
    (weft.folder / side).mkdir()
    for run in range(runs):
        sketch, ms = Sketch(), round(1e6 * draw.lognormvariate(0, 0.005))
        sketch.process(end_ns=wall * ms)
        thread = sketch.thread("main")
        sketch.zone(thread, "save", 0, (wall - idle) * ms)
        for start, length, is_preempted in ((0, blocked, 0), (blocked, preempted, 1),
                                            (wall - idle, idle, 0)):
            sketch.add("waits", thread=thread, time_ns=start * ms, dur_ns=length * ms, ended=1,
                       preempted=is_preempted)
        for key, value in facts.items():
            sketch.add("info", key=key, value=value)
        (weft.folder / side / f"{run}.weft").write_bytes(sketch.encode(wall * ms))


@pytest.mark.parametrize("runs, before, after, regressions", [
    (1, dict(wall=500, blocked=450), dict(wall=950, blocked=900), {"wall", "blocked"}),
    (5, dict(wall=500, blocked=400), dict(wall=550, blocked=450), {"wall", "blocked"}),
    (5, dict(wall=500, idle=400), dict(wall=1000, idle=900), {"wall"}),
    (5, dict(wall=900, blocked=100, idle=700), dict(wall=900, blocked=400, idle=400), {"blocked"}),
    (5, dict(wall=500, blocked=200), dict(wall=500, blocked=400), set()),
    (5, dict(wall=9000, blocked=20, idle=100), dict(wall=9000, blocked=100, idle=20), set()),
    (1, dict(wall=500), dict(wall=1500, preempted=1000), set()),
    (5, dict(wall=2, blocked=1), dict(wall=4, blocked=3), set()),
    (5, dict(wall=500, idle=400, attached="7"), dict(wall=900, idle=800, attached="7"), set()),
], ids=["twice", "a tenth", "idle", "same length", "keeps its pace", "small part", "busy machine",
        "jitter", "attached"])
def test_wall_time_and_blocked_time_are_judged(weft, runs, before, after, regressions):
    write_waiting(weft, "before", runs, **before)
    write_waiting(weft, "after", runs, **after)
    answer = diff(weft, "--only", "wall,blocked")
    assert {row["kind"] for row in answer["changes"] if row["regression"]} == regressions
    assert "blocked" not in regressions or verdicts(answer, "blocked")["save"] == "slower!"


def test_waits_that_only_ceased_to_pass_for_idle_are_no_regression(weft):
    for side, has_zones in (("before", True), ("after", False)):
        sketch = Sketch()
        sketch.process(end_ns=10**9)
        thread = sketch.thread("main")
        sketch.add("waits", thread=thread, time_ns=10, dur_ns=8 * 10**8, ended=1)
        if has_zones:
            sketch.zone(thread, "work", 9 * 10**8, 10**9)
        (weft.folder / side).write_bytes(sketch.encode(10**9))
    assert verdicts(diff(weft, "--only", "blocked", status=0), "blocked")["[no stack]"] == "new"


@pytest.mark.parametrize("options", [[], ["--no-sample"]])
def test_a_run_that_takes_longer_by_waiting_fails_the_gate(weft, options):
    short, same, long = (weft.record("sleep", time, options=options).path for time in (0.4, 0.4, 1))
    diff(weft, sides=(short, same), status=0)
    assert verdicts(diff(weft, sides=(short, long), status=3), "wall") == {"[all]": "slower!"}
    assert verdicts(diff(weft, sides=(long, short), status=0), "wall") == {"[all]": "faster"}


def test_one_more_allocation_a_frame_in_a_build_whose_lines_moved(weft):
    source = weft.folder / "moved.c"
    source.write_text("\n" * 9 + (PROGRAMS / "tunable.c").read_text())
    first, moved = weft.compile("tunable.c"), weft.compile(source, name="moved")
    before, same, more = (weft.record(program, 20, 1, -4, extra, options=["--heap", "--no-sample"])
                          for program, extra in ((first, 0), (moved, 0), (moved, 1)))
    only = ("--only", "allocations")
    unchanged = diff(weft, *only, sides=(before.path, same.path))
    assert verdicts(unchanged, "allocations")["churn"] == "same"
    assert verdicts(diff(weft, *only, sides=(before.path, more.path)), "allocations") == \
        {"[all]": "more!", "churn": "more!"}
    plain = weft.record(first, 20, 1, -4, 0, options=["--no-sample"])
    assert "'allocations' is left out" in weft.run("diff", plain.path, more.path).stderr


@pytest.mark.parametrize("arguments, status, cause", [
    (["stacks", "empty"], 1, "the folder empty has no traces"),
    (["stacks", "missing"], 1, "cannot open missing"),
    (["stacks", "zones"], 1, "nothing to compare"),
    (["stacks", "stacks", "--per", "frame"], 1, "needs frames"),
    (["stacks"], 2, "give two"), (["stacks", "zones", "--only", "zone"], 2, "'zone'")])
def test_what_cannot_be_compared_fails(weft, arguments, status, cause):
    (weft.folder / "empty").mkdir()
    (weft.folder / "stacks").write_text("main 1\n")
    write_run(weft.folder / "zones", {"z": (1, 1)})
    assert cause in weft.run("diff", *arguments, status=status).stderr


@pytest.mark.parametrize("ending", ["exit 1", "kill -SEGV $$"])
def test_a_run_that_breaks_off_fails_the_gate(weft, ending):
    before = weft.record("env", "sh", "-c", "sleep 0.1")
    after = weft.record("env", "sh", "-c", ending, status=None)
    result = weft.run("diff", before.path, after.path, "--fail-above", "10", status=3)
    assert "failed or crashed" in result.stderr


def test_the_gate_refuses_a_trace_that_is_cut_short(weft):
    whole, part = weft.record("sleep", "0.1"), weft.new_trace()
    part.path.write_bytes(whole.path.read_bytes()[:-50])
    result = weft.run("diff", whole.path, part.path, "--fail-above", "10", status=1)
    assert "cut short" in result.stderr
