"""--vulkan and --gpu, on lavapipe."""
import re

import pytest

from calling import call_counts, functions_of
from harness import columns, needs, release_only
from vulkan import (LAVAPIPE, ROUNDS, build, check_zones_follow_their_submits, needs_lavapipe,
                    needs_vulkan, zone_counts)

pytestmark = [*needs_vulkan, needs_lavapipe, pytest.mark.usefixtures("software_renderer")]

FRAMES = 5  # of vulkan_render.c
TIMED = ["--gpu", "--no-sample"]
# It prints its complaints, so they make the output differ from a plain run's.
VALIDATED = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
             "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"}


@pytest.fixture(autouse=True)
def lavapipe(monkeypatch):
    monkeypatch.setenv("VK_ICD_FILENAMES", LAVAPIPE[0])


@pytest.mark.parametrize("options", ["--vulkan", "--calls vk*"])
@pytest.mark.parametrize("flags", ["-lvulkan", "-DLOADED"])
def test_calls_are_seen_however_they_are_reached(weft, flags, options):
    trace = weft.record_unchanged(build(weft, "vulkan_compute.c", flags), "threads",
                                  options=[*options.split(), "--no-sample"])
    counts = call_counts(trace)
    assert [counts.get(name) for name in (
        "vkCreateInstance", "vkCreateDevice", "vkQueueSubmit", "vkCmdDispatch",
        "vkCmdBeginDebugUtilsLabelEXT", "vkDestroyInstance")] == [1, 3, 3 * ROUNDS, 6, 3, 1]
    assert trace.losses() == {} and trace.value("SELECT count(*) FROM gpu_zones") == 0
    assert trace.rows("SELECT DISTINCT result FROM calls WHERE name = 'vkQueueSubmit'") \
        == [("VK_SUCCESS",)]
    assert trace.value("SELECT min(args) FROM calls WHERE name = 'vkCmdDispatch'").endswith(
        "00, groupCountY=1, groupCountZ=1")


@pytest.mark.parametrize("way", ["pass", "secondary", "multiview", "dynamic", "suspended"])
def test_passes_are_timed_with_the_same_pixels_and_no_complaint(weft, way):
    trace = weft.record_unchanged(build(weft, "vulkan_render.c"), way, env=VALIDATED,
                                  options=["--gpu-draws", "--no-sample"])
    assert re.fullmatch(r"(pixels \w+\n)+", trace.result.stdout)
    assert len(set(trace.result.stdout.splitlines())) == FRAMES
    draws = FRAMES * (2 if way == "suspended" else 1)
    assert zone_counts(trace) == [
        ("submit", "submit", 0, FRAMES),
        ("pass", "rendering" if way in ("dynamic", "suspended") else "main view", 1, FRAMES),
        ("group", "triangle", 2, draws), ("draw", "vkCmdDraw", 3, draws)]
    assert trace.losses() == {}
    check_zones_follow_their_submits(trace)


def test_queues_of_several_threads(weft):
    trace = weft.record_unchanged(build(weft, "vulkan_compute.c", "-DLOADED"), "threads",
                                  env=VALIDATED, options=TIMED)
    assert trace.result.stdout == ""
    assert trace.rows("SELECT queue, count(DISTINCT thread), count(*) FROM gpu_zones GROUP BY 1") \
        == [(name, 1, 5 * ROUNDS) for name in ("first", "second", "third")]
    check_zones_follow_their_submits(trace)
    assert "its GPU time is CPU time" in trace.report("gpu")

    piece = weft.new_trace()
    start = trace.value("SELECT min(submit_ns) FROM gpu_zones")
    weft.run("cut", trace.path, "--from", f"{start}ns", "-o", piece.path)
    zones = "SELECT name, kind, queue, device, start_ns - submit_ns, dur_ns FROM gpu_zones"
    assert sorted(piece.rows(zones)) == sorted(trace.rows(zones))
    weft.run("export", trace.path, "--format", "chrome", "-o", weft.folder / "out.json")
    assert '"blur"' in (weft.folder / "out.json").read_text()


@pytest.mark.parametrize("scene", ["simultaneous", "secondary"])
def test_buffers_that_are_shared_draw_no_complaint(weft, scene):
    trace = weft.record_unchanged(build(weft, "vulkan_compute.c"), scene, env=VALIDATED,
                                  options=TIMED)
    assert trace.result.stdout == "" and trace.losses() == {}
    assert trace.value("SELECT count(*) FROM gpu_zones WHERE name = 'blur'") == 4 * ROUNDS


def test_the_name_of_any_object_is_in_the_call_that_gives_it(weft):
    trace = weft.record(build(weft, "vulkan_render.c"), "pass", options=["--vulkan"])
    [buffer] = re.findall(r"dstBuffer=(\w+)", trace.value(
        "SELECT max(args) FROM calls WHERE name = 'vkCmdCopyImageToBuffer'"))
    assert trace.value("SELECT min(args) FROM calls WHERE args LIKE '%screenshot%'").endswith(
        f'objectHandle={buffer}, pObjectName="screenshot"')


def test_device_memory_is_a_pool_with_stacks_and_leaks(weft):
    trace = weft.record_unchanged(build(weft, "vulkan_compute.c"), "leak",
                                  options=["--vulkan", "--heap", "--no-sample"])
    blocks = "allocations WHERE pool = 'Vulkan device memory'"
    assert trace.rows(f"SELECT size, freed_ns IS NULL FROM {blocks} ORDER BY 1") \
        == [(4096, 0), (1 << 20, 1)]
    assert "load_texture" in functions_of(trace, f"SELECT stack FROM {blocks} AND size > 4096")[0]
    leaks = trace.report_json("leaks", "--pool", "Vulkan device memory")["leaks"]
    assert columns(leaks, "bytes") == [(1 << 20,)]


def test_a_child_that_is_not_recorded_goes_without_the_layer(weft):
    weft.record_unchanged("env", "-u", "LD_PRELOAD", build(weft, "vulkan_render.c"), "pass",
                          options=TIMED)


def test_a_program_without_vulkan_is_said(weft):
    assert "saw no Vulkan call" in weft.record("true", options=["--vulkan"]).result.stderr


@needs("Xvfb", "vkcube")
def test_vkcube(weft, display):
    trace = weft.record_unchanged("vkcube", "--c", "30", "--validate", env=display,
                                  options=["--gpu"])
    assert trace.rows("SELECT name, count(*) FROM frames GROUP BY 1") == [("Vulkan", 29)]
    assert trace.value("SELECT count(*) FROM gpu_zones WHERE kind = 'pass'") == 30
    assert trace.losses() == {}
    assert {"fence", "acquire", "pipeline compile"} <= {
        reason for (reason,) in columns(trace.report_json("calls")["stalling"], "reason")}
    assert "its GPU time is CPU time" in trace.report("frames")


@release_only
@needs("Xvfb", "glmark2")
def test_glmark2_through_zink(weft, display):
    zink = {**display, "MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}
    trace = weft.record("glmark2", "--off-screen", "-s", "64x64", "-b", "build:nframes=20",
                        env=zink, options=TIMED)
    assert "zink" in trace.result.stdout
    assert sum(call_counts(trace, "name GLOB 'vkCmdDraw*'").values()) \
        == call_counts(trace)["glDrawArrays"] == 20
    assert trace.value("SELECT count(*) FROM gpu_zones WHERE name = 'rendering'") >= 20
