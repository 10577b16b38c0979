"""--gpu, and what frames are bound by, on a Vulkan driver with an odd clock and known times."""
import json

import pytest

from calling import library
from harness import columns
from sampling import needs_perf
from vulkan import ROUNDS, build, check_zones_follow_their_submits, needs_vulkan, zone_counts

pytestmark = needs_vulkan

FRAMES, US, MS = 30, 1000, 1_000_000
TICK = 53
# The driver's threads go by one of the kernel's clocks, and the trace by another.
DRIFT = 100 * US


def record(weft, source, *arguments, mock="", options=("--gpu", "--no-sample")):
    driver = library(weft, "mock_vulkan.c", "-Wl,-z,nodelete")
    manifest = weft.folder / "mock.json"
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": {
        "library_path": str(driver), "api_version": "1.0.0"}}))
    return weft.record_unchanged(build(weft, source), *arguments, options=options, env={
        "VK_ICD_FILENAMES": str(manifest), "MOCK_VULKAN": mock, "NODEVICE_SELECT": "1"})


def check_durations(trace, where, ns):
    [extremes] = trace.rows(f"SELECT min(dur_ns), max(dur_ns) FROM gpu_zones WHERE {where}")
    assert extremes == pytest.approx((ns, ns), abs=2 * TICK + ns / 1000)


@pytest.mark.parametrize("mock", ["", "uncalibrated"])
def test_times_are_right_on_each_queue_across_a_wrap(weft, mock):
    trace = record(weft, "vulkan_compute.c", "threads", mock=mock)
    assert zone_counts(trace) == [(*zone, 3 * ROUNDS) for zone in [
        ("submit", "submit", 0), ("group", "post", 1), ("dispatch", "blur", 2),
        ("zone", "marked", 2), ("dispatch", "blur", 3)]]
    for number, queue in enumerate(["first", "second", "third"], 1):
        check_durations(trace, f"queue = '{queue}' AND depth >= 2", number * 100 * US)
        check_durations(trace, f"queue = '{queue}' AND depth < 2", number * 200 * US)
    check_zones_follow_their_submits(trace, slack_ns=DRIFT)
    assert trace.losses() == {} and "CPU time" not in trace.report("gpu")


def test_a_buffer_that_is_pending_many_times(weft):
    trace = record(weft, "vulkan_compute.c", "simultaneous")
    assert trace.value("SELECT count(*) FROM gpu_zones WHERE name = 'blur'") == 4 * ROUNDS
    check_durations(trace, "name = 'blur'", 100 * US)


def test_a_buffer_that_may_run_on_two_queues_at_once_is_timed_as_a_whole(weft):
    trace = record(weft, "vulkan_compute.c", "simultaneous", "2")
    assert trace.rows("SELECT DISTINCT kind FROM gpu_zones") == [("submit",)]
    assert trace.value("SELECT sum(dur_ns) FROM gpu_zones") \
        == pytest.approx(ROUNDS * 400 * US, rel=0.002)
    assert trace.losses() == {"GPU zones": 2 * 4 * ROUNDS}
    assert "twice at the same time" in trace.report("summary")


def test_secondary_buffers_and_labels_of_a_queue(weft):
    trace = record(weft, "vulkan_compute.c", "secondary")
    assert zone_counts(trace)[:3] == [("group", "step", 0, ROUNDS), ("submit", "both", 1, ROUNDS),
                                      ("group", "post", 2, 2 * ROUNDS)]
    check_durations(trace, "depth < 2", 600 * US)
    check_zones_follow_their_submits(trace, slack_ns=DRIFT)


def test_it_never_waits_for_the_gpu(weft):
    trace = record(weft, "vulkan_compute.c", "ahead")
    assert trace.result.stdout == "status 1\n"  # not ready
    assert trace.value("SELECT count(*) FROM gpu_zones") == 5 * ROUNDS


def test_a_submit_with_too_many_zones_is_timed_as_a_whole(weft):
    trace = record(weft, "vulkan_compute.c", "crowded")
    check_durations(trace, "kind = 'submit'", 70 * MS)
    assert trace.losses() == {"GPU zones": 70000} and "only as a whole" in trace.report("summary")


def test_a_lost_device(weft):
    trace = record(weft, "vulkan_compute.c", "lost", mock="lost")
    assert trace.result.stdout.splitlines()[8:11] == ["0 0", "0 -4", "-4 -4"]
    assert trace.value("SELECT count(*) FROM gpu_zones") == 9 * 5
    assert trace.losses() == {"GPU zones": 5} and "was lost" in trace.report("summary")


def test_a_queue_without_timestamps_is_said(weft):
    trace = record(weft, "vulkan_compute.c", "secondary", mock="untimed")
    assert "no timestamps" in trace.report("summary")


@pytest.mark.flaky(reruns=2)
@pytest.mark.parametrize("cpu_ms, gpu_ms, mock, bound, latency_ms", [
    (10, 3, "", "cpu", 3), (2, 10, "", "gpu", 18), (2, 5, "vsync", "display", 5),
    (2, 30, "vsync", "gpu", None)])
def test_what_frames_are_bound_by(weft, cpu_ms, gpu_ms, mock, bound, latency_ms):
    trace = record(weft, "vulkan_frames.c", cpu_ms * 1000, gpu_ms * 1000, mock=mock)
    [pacing] = trace.report_json("frames")["pacing"]
    assert pacing["bound"] == bound and pacing[f"{bound}_bound"] > 0.8 * FRAMES
    if latency_ms:
        assert pacing["latency_ns"] == pytest.approx(latency_ms * MS, rel=0.1)
        assert pacing["gpu_ns"] == pytest.approx(gpu_ms * MS, rel=0.1)
    assert trace.value("SELECT bound FROM gl_frames GROUP BY 1 ORDER BY count(*) DESC LIMIT 1") \
        == bound
    middle = trace.value("SELECT start_ns + dur_ns / 2 FROM gl_frames WHERE number = 10")
    assert f"bound by the {bound}" in weft.run("why", trace.path, "--frame", "Vulkan", "--at",
                                               f"{middle}ns").stdout.lower()


@needs_perf
@pytest.mark.parametrize("scene, bound", [("sleeps", "other waits"), ("polls", "gpu")])
def test_a_thread_that_sleeps_is_not_bound_by_the_cpu(weft, scene, bound):
    trace = record(weft, "vulkan_frames.c", 2000, 4000, scene, options=["--gpu"])
    assert columns(trace.report_json("frames")["pacing"], "bound") == [(bound,)]


def test_without_gpu_times_a_wait_may_be_for_either(weft):
    trace = record(weft, "vulkan_frames.c", 1000, 10000, options=["--vulkan"])
    assert "the GPU or the display" in trace.report("frames")


@pytest.mark.flaky(reruns=2)
def test_a_stutter_is_counted_and_its_compilation_named(weft):
    trace = record(weft, "vulkan_frames.c", 8000, 1000, "stutter", options=["--vulkan"])
    [pacing] = trace.report_json("frames")["pacing"]
    assert pacing["stutters"] == 1
    assert pacing["low_per_second"] == pytest.approx(1000 / 68, rel=0.1)
    assert "vkCreateComputePipelines (pipeline compile)" in trace.report("frames")
    assert "waiting for the Vulkan driver in `vkCreateComputePipelines`" \
        in weft.run("why", trace.path, "--frame", "Vulkan").stdout


def test_each_swapchain_has_its_frames_and_its_successor_continues_them(weft):
    trace = record(weft, "vulkan_frames.c", 100, 100, "windows")
    assert sorted(columns(trace.report_json("frames")["frames"], "name", "count")) \
        == [("Vulkan", FRAMES - 1), ("Vulkan 2", FRAMES - 1)]
