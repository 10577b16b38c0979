"""--gl and --gpu, on Mesa's software renderer."""
import re
import signal
from collections import Counter

import pytest

from calling import FRAMES, SCENE, call_counts, functions_of, needs_library
from harness import columns, finish, needs, release_only, run, wait_until
from sampling import in_order, needs_perf, samples_of

pytestmark = [needs_library("libEGL_mesa.so.0", "libOpenGL.so", "libGL.so"),
              pytest.mark.usefixtures("software_renderer")]

GL_PROPER = "name GLOB 'gl[A-WYZ]*'"
SDL = "-DSDL -l:libSDL2-2.0.so.0"
needs_epoxy, needs_sdl = needs_library("libepoxy.so"), needs_library("libSDL2-2.0.so.0")


def scene(weft, flags="-lOpenGL"):
    return weft.compile("gl_scene.c", *flags.split(), "-lEGL")


def record_scene(weft, *arguments, flags="-lOpenGL", options=("--gl", "--no-sample"), **more):
    """The output, which is compared with a plain run's, has a hash of each frame's pixels."""
    trace = weft.record_unchanged(scene(weft, flags), *arguments, options=options, **more)
    assert len(set(re.findall(r"pixels (\w+)", trace.result.stdout)[:FRAMES])) == FRAMES
    assert trace.losses() == {}
    return trace


def check_counts(trace, asks_too=False):
    """A library in between may ask the context about itself."""
    counts = call_counts(trace, GL_PROPER + " AND name NOT GLOB 'glGet[SI]*'" * asks_too)
    assert counts == SCENE
    assert trace.value("SELECT count(*) FROM gl_frames") == FRAMES


@pytest.mark.parametrize("flags", [
    "-lOpenGL", "-lGL -fno-plt", "-DDLSYM", "-DEGL_LOOKUP",
    pytest.param("-DEPOXY -lepoxy", marks=needs_epoxy)])
def test_gl_is_seen_however_it_is_reached(weft, flags):
    trace = record_scene(weft, flags=flags)
    check_counts(trace, asks_too="EPOXY" in flags)
    assert trace.value("SELECT max(depth) FROM calls") == 0
    if flags == "-DDLSYM":
        assert "found 0 0, equal 1" in trace.result.stdout


@needs("Xvfb")
@pytest.mark.parametrize("flags", [
    "-DGLX_LOOKUP -lGL -lX11", pytest.param(SDL, marks=needs_sdl),
    pytest.param(SDL + " -DEPOXY -lepoxy", marks=[needs_sdl, needs_epoxy])])
def test_gl_is_seen_and_timed_in_a_window(weft, display, flags):
    trace = record_scene(weft, flags=flags, env=display, options=["--gpu", "--no-sample"])
    check_counts(trace, asks_too="SDL" in flags)
    assert dict(trace.rows("SELECT kind, count(*) FROM gpu_zones GROUP BY 1")) \
        == {"frame": FRAMES, "group": 2 * FRAMES, "zone": FRAMES}


@pytest.mark.parametrize("real", ['dlsym(RTLD_NEXT,"glAttachShader")',
                                  'eglGetProcAddress("glAttachShader")'], ids=["next", "lookup"])
def test_a_programs_own_wrapper_is_counted_once(weft, real):
    trace = record_scene(weft, flags=f"-DWRAPPER={real} -rdynamic -lOpenGL")
    assert trace.result.stdout.count("wrapped") == 2
    check_counts(trace)


def test_arguments_frames_groups_and_the_report(weft):
    trace = record_scene(weft, "es", flags="-lGLESv2 -lOpenGL")
    first = {name: (args, result) for name, args, result in trace.rows(
        "SELECT name, args, result FROM calls ORDER BY start_ns DESC")}
    assert first["glClear"][0] == "mask=GL_DEPTH_BUFFER_BIT | GL_COLOR_BUFFER_BIT"
    assert first["glClearColor"][0] == "red=0.25, green=0.5, blue=0, alpha=1"
    assert first["glDrawArrays"][0] == "mode=GL_TRIANGLES, first=0, count=3"
    assert first["glBindAttribLocation"][0] == 'program=1, index=0, name="corner"'
    assert first["glCreateShader"] == ("type=GL_VERTEX_SHADER", 2)
    assert first["glTexImage2D"][0].startswith(
        "target=GL_TEXTURE_2D, level=0, internalformat=GL_RGBA, width=8, height=8, border=0, "
        "format=GL_RGBA, type=GL_UNSIGNED_BYTE, pixels=0x")
    assert first["eglBindAPI"][0] == "api=EGL_OPENGL_ES_API"
    assert trace.rows("SELECT result FROM calls WHERE name = 'glGetError' ORDER BY start_ns")[1:3] \
        == [("GL_NO_ERROR",), ("GL_INVALID_ENUM",)]

    assert trace.rows("SELECT name, depth, count(*) FROM zones WHERE ended GROUP BY 1, 2") \
        == [("outline", 1, FRAMES), ("scene", 0, FRAMES)]
    assert trace.rows("SELECT name, count(*) FROM frames GROUP BY 1") == [("GL", FRAMES - 1)]
    assert trace.rows("SELECT number, calls, draws, uploaded_bytes FROM gl_frames WHERE number") \
        == [(number, 12 + (number == 2), 2, 24) for number in range(1, FRAMES)]

    report = trace.report_json("calls")
    totals = [row["total_ns"] for row in report["calls"]]
    assert totals == sorted(totals, reverse=True)
    assert sorted(columns(report["stalling"], "name", "count", "reason")) == [
        ("glCompileShader", 2, "shader compile"), ("glFinish", 1, "finish"),
        ("glLinkProgram", 1, "shader link"), ("glReadPixels", FRAMES, "readback")]
    [first_frame] = report["first_frames"]
    assert first_frame["uploaded_bytes"] == 8 * 8 * 4 + 24
    assert 0 < first_frame["call_ns"] < first_frame["dur_ns"] <= trace.value(
        "SELECT min(start_ns) FROM frames")
    assert "First frame" in trace.report("calls") and "--gpu" in trace.report("gpu")


def test_gpu_times_are_by_context_and_on_the_cpus_clock(weft):
    trace = record_scene(weft, "contexts", options=["--gpu-draws", "--no-sample"])
    assert call_counts(trace, GL_PROPER) == {name: 2 * count for name, count in SCENE.items()}
    assert trace.rows("SELECT context, kind, name, depth, count(*) FROM gpu_zones "
                      "GROUP BY 1, 2, 3, 4") == [
        (context, *zone, FRAMES) for context in (1, 2) for zone in [
            ("draw", "glClear", 1), ("draw", "glDrawArrays", 2), ("draw", "glDrawArrays", 4),
            ("frame", "frame", 0), ("group", "outline", 2), ("group", "scene", 1),
            ("zone", "marked", 3)]]
    # The GPU works on a group after it was asked to, and is done once its frame is swapped.
    times = [trace.rows(f"SELECT start_ns, start_ns + dur_ns FROM {table} ORDER BY 1")
             for table in ("calls WHERE name = 'glClear'", "gpu_zones WHERE name = 'scene'",
                           "calls WHERE name = 'glGetError'")]
    for (asked, _), (begun, ended), (swapped, _) in zip(*times, strict=True):
        assert asked <= begun <= ended <= swapped
    report = trace.report_json("gpu")
    assert sorted(columns(report["frames"], "context", "count", "total_ns")) == trace.rows(
        "SELECT context, count(*), sum(dur_ns) FROM gpu_zones WHERE kind = 'frame' GROUP BY 1")
    assert all(row["total_ns"] > 0 for row in report["frames"] + report["zones"])
    assert {row["name"] for row in report["zones"]} == {"scene", "outline", "marked"}


def test_the_programs_own_queries_and_errors_are_unaffected(weft):
    trace = record_scene(weft, "queries", options=["--gpu-draws", "--no-sample"])
    assert re.search(r"samples [1-9]\d+, error 0\n", trace.result.stdout)
    assert dict(trace.rows("SELECT name, count(*) FROM gpu_zones WHERE kind = 'draw' GROUP BY 1")) \
        == {"glClear": FRAMES + 1, "glDrawArrays": 2 * FRAMES + 2, "glCallList": 1, "glBegin": 1}


def test_a_context_without_timer_queries_is_said(weft):
    trace = record_scene(weft, "es", options=["--gpu", "--no-sample"],
                         env={"MESA_EXTENSION_OVERRIDE": "-GL_EXT_disjoint_timer_query"})
    check_counts(trace)
    assert "no timestamp queries" in trace.report("summary")


def test_calls_can_be_left_out_and_still_make_frames_and_gpu_times(weft):
    trace = record_scene(weft, options=["--gpu-draws", "--no-sample", "--calls", "!glDraw*,!egl*"])
    assert set(call_counts(trace)) == set(SCENE) - {"glDrawArrays"}
    assert trace.value("SELECT count(*) FROM frames") == FRAMES - 1
    assert trace.value("SELECT count(*) FROM gpu_zones WHERE name = 'glDrawArrays'") == 2 * FRAMES


def test_a_program_without_gl_is_said(weft):
    assert "saw no GL call" in weft.record("true", options=["--gl"]).result.stderr


@needs_perf
def test_stacks_of_the_heap_and_of_samples_pass_through_gl(weft):
    trace = weft.record_unchanged(scene(weft), options=[
        "--gpu", "--heap", "--call-stacks", "--calls", "printf"])
    assert call_counts(trace, GL_PROPER) == SCENE and call_counts(trace)["printf"] == FRAMES
    assert functions_of(trace, "SELECT stack FROM calls WHERE name = 'glLinkProgram'")[:3] \
        == ["prepare", "draw_scene", "main"]
    inside = ("SELECT a.stack FROM calls c JOIN allocations a ON a.thread = c.thread AND a.time_ns "
              "BETWEEN c.start_ns AND c.start_ns + c.dur_ns WHERE c.name = 'glLinkProgram'")
    assert in_order(functions_of(trace, inside), "prepare", "draw_scene", "main")
    samples = [sample for sample in samples_of(trace) if "open_context" in sample.functions]
    assert samples and all(sample.complete for sample in samples)
    assert not trace.rows("SELECT module FROM stacks WHERE module LIKE '%libweft%'")


def traced_by_apitrace(weft, api, command, env):
    path = weft.folder / "gl.trace"
    output = run(["apitrace", "trace", "--api", api, "-o", path, *command], env=env).stdout
    dump = run(["apitrace", "dump", "--verbose", "--multiline=no", path]).stdout
    # apitrace makes up calls that a replay will need.
    return output, Counter(re.findall(r"^\d+ (?:@\d+ )?(\w+)\((?!.*// fake$)", dump, re.M))


@release_only
@needs("Xvfb", "apitrace", "glmark2", "glmark2-es2")
@pytest.mark.parametrize("program, api", [("glmark2", "gl"), ("glmark2-es2", "egl")])
def test_the_counts_for_glmark2_are_those_of_apitrace(weft, display, program, api):
    command = [program, "--size", "64x64", *(f"--benchmark={name}:nframes=20:duration=1000"
                                             for name in ("build", "texture", "buffer"))]
    _, expected = traced_by_apitrace(weft, api, command, display)
    trace = weft.record(*command, options=["--gl"], env=display)
    assert call_counts(trace) == expected and expected["glDrawArrays"] >= 60
    assert trace.value("SELECT count(*) FROM gl_frames") == sum(
        count for name, count in expected.items() if name.endswith("SwapBuffers"))


@needs("Xvfb", "es2gears_x11.x86_64-linux-gnu")
def test_es2gears_runs(weft, display):
    trace, recorder = weft.start_recording("es2gears_x11.x86_64-linux-gnu", options=["--gpu"],
                                           env=display)
    try:
        wait_until(lambda: "1" in weft.run(
            "query", trace.path, "SELECT count(*) > 3 FROM frames", "--format", "csv",
            status=None).stdout.split()[-1:])
    finally:
        recorder.terminate()
    assert finish(recorder).returncode == 128 + signal.SIGTERM
    [(draws,)] = trace.rows("SELECT DISTINCT draws FROM gl_frames WHERE number")
    assert draws >= 3 and trace.value("SELECT sum(gpu_ns) FROM gl_frames") > 0
