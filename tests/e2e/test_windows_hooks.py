"""Stacks inside a Windows program, and --heap and --gl through the DLL that weft.exe puts there."""
import re
import shutil
import struct

import pytest

import wine
from calling import FRAMES, SCENE, call_counts, functions_of, needs_library
from harness import columns, needs, release_only, run

pytestmark = release_only

HEAP = ["--heap", "--no-sample"]
GL = ["--gl", "--no-sample"]
AS_WRITTEN = ["-fno-builtin", "-fno-optimize-sibling-calls"]
ADDRESS_TABLE = 12  # among the directories of a PE file
SYSTEM = ["BaseThreadInitThunk", "RtlUserThreadStart"]


def plugin(windows, worker="imported_work", room=8, name=None):
    return windows.compile(
        "windows/heap_plugin.c", "-shared", "-nostdlib", "-fno-builtin", f"-DWORKER={worker}",
        f"-DROOM={room}", "-Wl,--image-base=0x7000000000", "-lucrt", link=None, name=name)


@pytest.fixture
def heap_program(windows):
    library = plugin(windows)
    shutil.copy(library, windows.folder)
    return windows.compile("windows/heap.cpp", "-std=c++17", *AS_WRITTEN, library,
                           "-loleaut32", link=None)


def stack_of(trace, size):
    return functions_of(trace, f"SELECT stack FROM allocations WHERE size = {size}")


def blocks(trace, low, high):
    """For each size that the test's own code asked for: how many blocks, and how many freed."""
    return {size: (count, freed) for size, count, freed in trace.rows(
        f"SELECT size, count(*), count(freed_ns) FROM allocations WHERE size BETWEEN {low} AND "
        f"{high} GROUP BY size")}


def blocks_of(trace, function, depth="depth"):
    return trace.rows(
        "SELECT size, freed_ns IS NOT NULL FROM allocations WHERE stack IN (SELECT stack FROM "
        f"stacks WHERE function = '{function}' AND depth = {depth}) ORDER BY time_ns")


def test_every_form_of_the_heap_counts_once(windows, heap_program):
    trace = windows.record_unchanged(heap_program, "forms", options=HEAP)
    assert "failed 1, errno 12\nerrors 77 78" in trace.result.stdout
    assert blocks_of(trace, "use_runtime") == [(size, 1) for size in (
        1001, 1002, 1003, 100004, 1005, 1006, 1007, 1008, 1009, 1024, 1011, 1012, 1013, 1014)]
    assert blocks_of(trace, "use_system") == [(size, 1) for size in (
        2001, 2002, 2003, 2004, 2005, 2006, 2000007)]
    texts = [(int(size), 1) for size in re.findall(r"text of (\d+)", trace.result.stdout)]
    assert len(texts) == 3 and blocks_of(trace, "take_texts", depth=0) == texts
    assert stack_of(trace, 1001)[:2] == ["use_runtime", "main"]
    assert stack_of(trace, 1001)[-2:] == SYSTEM
    assert trace.value("SELECT count(*) FROM stacks WHERE module LIKE '%libweft%'") == 0
    assert trace.rows("SELECT DISTINCT function FROM allocations JOIN stacks USING (stack) "
                      "WHERE module = '[generated]'") == []
    assert trace.losses() == {}

    # A static constructor, the three callbacks of a thread's end, and another DLL's DllMain.
    assert blocks(trace, 4001, 4004) == {4001: (1, 1), 4002: (20, 20), 4003: (20, 20),
                                         4004: (20, 20)}
    assert blocks(trace, 8001, 8001) == {8001: (1, 1)}

    assert trace.rows(
        "SELECT count(*), max(frames) FROM (SELECT (SELECT count(*) FROM stacks WHERE stack = "
        "a.stack AND function = 'descend') AS frames FROM allocations a WHERE size = 6001) "
        "WHERE frames") == [(5 * 401 + 5 * 3, 401)]
    assert stack_of(trace, 6002)[:2] == ["use_fibers", "main"]

    report = trace.report_json("leaks")
    assert not report["unreliable"]
    [of_system, *of_runtime] = report["leaks"]
    assert of_system["function"] == "fail_and_leak" and of_system["bytes"] > 3100
    assert columns(of_runtime, "function", "bytes") == [
        ("fail_and_leak", 3002), ("fail_and_leak", 3001)]


def test_blocks_pass_between_threads_in_order_and_outlast_a_sudden_end(windows, heap_program):
    trace = windows.record(heap_program, "trade", options=[*HEAP, "--buffer", "1m"], status=9)
    assert trace.result.stdout == "changed 0\n"
    assert trace.rows("SELECT size, count(*), count(freed_ns) FROM allocations WHERE size IN "
                      "(601, 1602) GROUP BY 1") == [(601, 80000, 80000), (1602, 80000, 79999)]
    assert trace.losses() == {}


def test_a_dll_that_takes_anothers_address_has_its_own_stacks(windows, heap_program):
    folder = windows.folder / "plügins 一"
    folder.mkdir()
    plugin(windows, "first_work", 8, folder / "first.dll")
    plugin(windows, "second_work", 96, folder / "second.dll")
    shutil.copy(plugin(windows), folder)
    trace = windows.record(heap_program, "plugins", "first", "second", options=HEAP, cwd=folder)
    first_address, second_address = trace.result.stdout.split()
    assert first_address == second_address
    for size, worker in ((5001, "first_work"), (5002, "second_work")):
        assert len(trace.rows(f"SELECT DISTINCT stack FROM allocations WHERE size = {size}")) == 1
        assert stack_of(trace, size)[:4] == [worker, "plugin_allocate", "call_plugin", "main"]
    assert blocks(trace, 8001, 8001) == {8001: (3, 3)}


def test_children_get_the_dll_from_any_folder(windows, heap_program):
    prefix = windows.folder / "wéft 日本"
    for part in ("bin", "lib/weft"):
        shutil.copytree(wine.BUILD / part, prefix / part)
    windows.binary = prefix / "bin" / "weft.exe"
    trace = windows.record_unchanged(heap_program, "children", options=HEAP)
    assert trace.result.stdout.splitlines() == ["suspended 1, status 7"] * 2 + ["status 7"]
    assert blocks(trace, 7001, 8001)[7001] == (2, 0)
    assert blocks(trace, 8001, 8001) == {8001: (3, 3)}
    for trace in (trace, windows.record(heap_program, "children", options=["--no-sample"])):
        # The program, two children, a shell and its child.
        reasons = trace.rows("SELECT untraced FROM processes ORDER BY start_ns")
        assert [bool(why) for why, in reasons] == [False, False, True, False, False]
        assert "WEFT_RECORDER" in reasons[2][0]

    (prefix / "lib/weft/libweft-hooks.dll").unlink()
    [line] = windows.record(heap_program, "forms", status=125).result.stderr.splitlines()
    assert "the installation is incomplete" in line and "libweft-hooks.dll" in line


def test_a_program_that_can_take_no_import_gets_the_dll_late(windows, heap_program):
    image = bytearray(heap_program.read_bytes())
    directories = struct.unpack_from("<I", image, 0x3c)[0] + 136
    struct.pack_into("<Q", image, directories + 8 * ADDRESS_TABLE, 0)
    (windows.folder / "late.exe").write_bytes(image)
    trace = windows.record("late.exe", "child", options=HEAP, status=7)
    assert blocks(trace, 7001, 7001) == {7001: (1, 0)} and blocks(trace, 8001, 8001) == {}
    assert "came into a process late" in trace.report("summary")


def test_weft_records_weft_and_the_inner_one_gets_the_program(windows, heap_program):
    inner = windows.weft.new_trace()
    outer = windows.record_unchanged(windows.binary, "record", "-o", inner.path, *HEAP, "--",
                                     heap_program, "forms", options=HEAP)
    assert blocks(inner, 1001, 1001) == {1001: (1, 1)} and inner.losses() == {}
    assert blocks_of(outer, "use_runtime") == [] and blocks_of(outer, "session_run")
    assert outer.losses() == {}


def test_the_heap_of_wines_script_engine(windows):
    (windows.folder / "keeps.js").write_text(
        "for (var kept = [], i = 0; i < 77; i++) kept.push(new Array(5001).join('x'));"
        "WScript.Echo(kept.length); WScript.Quit(3)")
    # Wine may start its desktop as a child, which then stays.
    trace = windows.record_unchanged("cscript", "//nologo", "keeps.js",
                                     options=["--heap", "--leave-children"])
    assert trace.result.returncode == 3 and trace.losses() == {}
    assert [count for count, _ in blocks(trace, 10000, 10100).values()] == [77]


def test_sampling_estimates_the_heap(windows, heap_program):
    trace = windows.record(heap_program, "churn", options=["--no-sample", "--heap-sample", "50K"])
    found = blocks(trace, 300, 500)
    assert found[500][0] == pytest.approx(200000 * 500 / 51200, rel=0.15)
    assert found[500][1] == pytest.approx(found[500][0] / 2, rel=0.15)
    assert found[300][0] == found[300][1] == pytest.approx(200000 * 300 / 51200, rel=0.2)


@pytest.mark.parametrize("link", ["static", "shared"])
def test_the_macros_take_stacks_beside_the_hooks(windows, link):
    program = windows.compile("windows/marked_stacks.c", *AS_WRITTEN, "-finstrument-functions",
                              link=link)
    trace = windows.record(program, options=[*HEAP, "--stacks"])
    assert trace.zone_counts() == {"main": 1, "sort": 100, "compare": 100, "mark": 100,
                                   "marked": 100}
    for rows in ("zones WHERE name = 'marked'", "messages", "allocations WHERE pool = 'pool'",
                 "allocations WHERE size = 9001"):
        assert trace.rows(f"SELECT count(*), count(DISTINCT stack) FROM {rows}") == [(100, 1)]
        stack = functions_of(trace, f"SELECT stack FROM {rows}")
        assert stack[:2] == ["mark", "compare"] and stack[-2:] == SYSTEM
        assert stack[stack.index("sort") + 1] == "main"
    assert trace.value("SELECT count(*) FROM threads") == 1


@needs("Xvfb")
@needs_library("libGL.so")
@pytest.mark.usefixtures("software_renderer")
@pytest.mark.parametrize("way, swap", [("-DLINKED_GL", "SwapBuffers"),
                                       ("-DGET_PROC_ADDRESS", "wglSwapBuffers")])
def test_gl_is_seen_and_timed_as_on_linux(windows, display, way, swap):
    program = windows.compile("gl_scene.c", way, "-lopengl32", "-lgdi32")
    trace = windows.record_unchanged(program, options=["--gpu-draws", "--no-sample"], env=display)
    assert "found 0 0, equal 1" in trace.result.stdout
    assert call_counts(trace, "name != 'wglGetProcAddress'") == {
        **SCENE, swap: FRAMES, "wglCreateContext": 1, "wglMakeCurrent": 1}
    assert trace.value("SELECT count(*) FROM gl_frames") == FRAMES
    assert trace.value("SELECT count(*) FROM gpu_zones WHERE kind = 'frame'") == FRAMES
    assert trace.value("SELECT count(*) FROM gpu_zones WHERE name = 'marked'") == FRAMES
    first = dict(trace.rows("SELECT name, args FROM calls ORDER BY start_ns DESC"))
    assert first["glClearColor"] == "red=0.25, green=0.5, blue=0, alpha=1"
    assert first["glBindAttribLocation"] == 'program=1, index=0, name="corner"'
    assert trace.losses() == {}


ODD_CALLS = {"glMap2d": 1, "glFlush": 4, "glFinish": 4, "glCreateProgram": 2,
             "glGetPathLengthNV": 1, "glNewerThanWeft": 1, "wglGetProcAddress": 7}


@pytest.fixture
def driver(windows):
    library = windows.compile("windows/odd_driver.c", "-shared", link=None)
    shutil.copy(library, windows.folder)
    return library


def test_an_odd_driver_works_unchanged(windows, driver):
    program = windows.compile("windows/odd_gl.cpp", driver, link=None)
    trace = windows.record_unchanged(program, options=[*GL, "--call-stacks"])
    assert "error 6\ncontexts 1 2, equal 1\n" in trace.result.stdout
    assert call_counts(trace) == ODD_CALLS
    assert trace.value("SELECT args FROM calls WHERE name = 'glMap2d'") == (
        "target=GL_MAP2_VERTEX_3, u1=0.5, u2=1.5, ustride=2, uorder=3, v1=4.5, v2=5.5, vstride=6, "
        "vorder=7, points=NULL")
    assert trace.value("SELECT result FROM calls WHERE name = 'glGetPathLengthNV'") == 1.5
    assert call_counts(trace, "NOT ended") == {"glFinish": 3}
    assert trace.value("SELECT max(depth) FROM calls") == 0
    assert functions_of(trace, "SELECT stack FROM calls WHERE name = 'glMap2d'")[0] == "main"


@pytest.mark.parametrize("helper", ["-DCOMPILERS_RESOLVER", "-DSYSTEM_RESOLVER"])
def test_delayed_imports_are_seen(windows, driver, helper):
    names = "glFlush glFinish glMap2d set_callback set_context wglGetProcAddress".split()
    (windows.folder / "driver.def").write_text("\n".join(["LIBRARY odd_driver", "EXPORTS", *names]))
    run(["x86_64-w64-mingw32-dlltool", "-d", "driver.def", "-y", "delayed.a"], cwd=windows.folder)
    program = windows.compile("windows/odd_gl.cpp", helper, windows.folder / "delayed.a", link=None)
    # Binutils 2.44 puts the table into a read-only section, where the first call crashes.
    image = bytearray(program.read_bytes())
    image[image.index(b".idata\0\0") + 39] |= 0x80  # IMAGE_SCN_MEM_WRITE
    program.write_bytes(image)
    assert call_counts(windows.record(program, options=GL)) == ODD_CALLS
