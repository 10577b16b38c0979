"""--gl and --gpu on a driver that does what Mesa's software renderer never does."""
import pytest

from calling import library
from harness import columns

FRAMES, MS = 20, 1_000_000


def record(weft, *arguments, options=("--gpu-draws", "--no-sample")):
    driver = library(weft, "mock_gl.c", name="libEGL_mock.so")
    program = weft.compile("mock_gl_scenes.c", driver)
    return weft.record_unchanged(program, *arguments, options=options)


def check_draws_lie_at_their_calls(trace):
    """The mock works while it is called. weft's queries come just before and after."""
    calls = trace.rows("SELECT start_ns, dur_ns FROM calls WHERE name = 'glClear'")
    for start, dur in trace.rows("SELECT start_ns, dur_ns FROM gpu_zones WHERE kind = 'draw'"):
        assert any(start - MS / 4 < begun and begun + took < start + dur + MS / 4
                   for begun, took in calls)
    assert trace.value("SELECT min(dur_ns) FROM gpu_zones") >= MS
    swaps = [0, *(end for (end,) in trace.rows(
        "SELECT start_ns + dur_ns FROM calls WHERE name = 'eglSwapBuffers' ORDER BY 1"))]
    assert trace.value("SELECT max(dur_ns) FROM gpu_zones") \
        <= max(end - start for start, end in zip(swaps, swaps[1:]))


def test_debug_groups_leave_the_programs_zones_alone(weft):
    trace = record(weft, "groups", options=["--gl"])
    assert trace.losses() == {}
    assert trace.rows("SELECT z.name, depth, ended, text, groups_of, count(*) FROM zones z JOIN "
                      "threads USING (thread) GROUP BY 1, 2, 3, 4, 5") == [
        ("present", 0, 1, None, None, FRAMES), ("render", 0, 1, "mine", None, FRAMES),
        ("scene", 0, 1, None, 1, FRAMES)]
    render, scene, present = (
        trace.rows(f"SELECT start_ns, end_ns FROM zones WHERE name = '{name}' ORDER BY 1")
        for name in ("render", "scene", "present"))
    for first, group, second in zip(render, scene, present):
        assert first[0] <= group[0] <= first[1] <= second[0] <= group[1] <= second[1]
    tid = trace.value("SELECT tid FROM threads WHERE thread = 1")
    zones = {zone["name"]: zone for zone in trace.report_json("zones", "--thread", tid)["zones"]}
    assert zones["scene"]["total_ns"] >= FRAMES * 2 * MS
    assert zones["scene"]["blocked_ns"] is None or zones["scene"]["blocked_ns"] > FRAMES * MS
    assert "fiber" not in trace.result.stderr + trace.report("summary")
    piece = weft.new_trace()
    weft.run("cut", trace.path, "--from", f"{render[5][0]}ns", "-o", piece.path)
    assert piece.rows("SELECT t.tid FROM threads g JOIN threads t ON g.groups_of = t.thread") \
        == [(tid,)]


def test_each_window_has_its_own_frames(weft):
    trace = record(weft, "windows")
    assert sorted(columns(trace.report_json("frames")["frames"], "name", "count")) \
        == [("GL", FRAMES - 1), ("GL 2", FRAMES - 1)]
    assert sorted(columns(trace.report_json("gpu")["frames"], "name", "count")) \
        == [("frame", FRAMES), ("frame 2", FRAMES)]
    assert trace.value("SELECT count(*) FROM gl_frames") == FRAMES


def test_a_clock_of_36_bits_wraps(weft):
    trace = record(weft, "wrap")
    assert trace.value("SELECT count(*) FROM gpu_zones") == 2 * FRAMES and trace.losses() == {}
    check_draws_lie_at_their_calls(trace)


@pytest.mark.parametrize("scene, step", [
    ("flagged", 50 * MS), ("asked", -50 * MS), ("silent", 5000 * MS), ("silent", -5000 * MS)])
def test_times_across_a_disjoint_event_are_lost_and_the_program_sees_its_flag(weft, scene, step):
    trace = record(weft, scene, step)
    assert trace.result.stdout.count("1") == (scene != "silent")
    lost = trace.losses()["GPU zones"]
    assert lost in (1, 2) and trace.value("SELECT count(*) FROM gpu_zones") == 2 * FRAMES - lost
    check_draws_lie_at_their_calls(trace)


@pytest.mark.parametrize("scene", ["fresh", "reuse"])
def test_terminating_a_display_frees_its_contexts(weft, scene):
    trace = record(weft, scene)
    assert trace.rows("SELECT count(DISTINCT context), count(*) FROM gpu_zones") == [(100, 200)]
    assert trace.losses() == {}
