"""What Tracy 0.14 adds, the images of frames, and Tracy's headers for Vulkan and Lua."""
import base64
import json
import struct
import zlib

import pytest

from calling import needs_library
from harness import Trace, needs, release_only, run
from test_tracy import flags_of

pytestmark = [needs("g++", "clang++"), release_only]
RED, GREEN = (255, 0, 0), (0, 255, 0)


def cpp_marks(weft, *flags, **options):
    return weft.compile("tracy_newer_marks.cpp", "-std=c++11", *flags_of(weft), *flags, **options)


def corners_of(png):
    """Upper left, upper right, lower left and lower right. Checks the file on the way."""
    data, chunks = base64.b64decode(png, validate=True), {}
    assert data[:8] == b"\x89PNG\r\n\x1a\n"
    data = data[8:]
    while data:
        end = 8 + int.from_bytes(data[:4], "big")
        assert zlib.crc32(data[4:end]) == int.from_bytes(data[end:end + 4], "big")
        chunks[data[4:8]], data = data[8:end], data[end + 4:]
    width, height = struct.unpack(">II", chunks[b"IHDR"][:8])
    rows, size = zlib.decompress(chunks[b"IDAT"]), 1 + 3 * width
    assert len(rows) == height * size
    return [tuple(sum(row[1 + channel:1 + 3 * count:3]) % 256 for channel in range(3))
            for row in (rows[:size], rows[-size:]) for count in (1, width)]


def test_logs_sections_and_names_of_threads(weft):
    program = cpp_marks(weft, "-DTRACY_ENABLE")
    assert run([program]).stdout == "tracy_newer_mar, a name of more than 15 bytes, 4000000000\n"
    trace = weft.record_unchanged(program)
    assert trace.losses() == {}
    assert trace.rows("SELECT text, severity, function LIKE 'logs%' FROM messages m LEFT JOIN "
                      "stacks s ON s.stack = m.stack AND depth = 0 ORDER BY text") == [
        ("a", "trace", None), ("b", "debug", None), ("c", "info", None), ("d", "warning", 1),
        ("e", "error", 1), ("f", "fatal", None), ("g", None, None)]
    assert trace.rows("SELECT name, text, end_thread = thread FROM spans ORDER BY start_ns") == [
        ("section", "menu", 1), ("level loads", "level 7", 0),
        ("section 65535", "left open", None), ("renamed", "last", 1)]
    assert trace.rows("SELECT name, text FROM zones") == [("direct", "1 two")]
    assert trace.rows("SELECT pool, size FROM allocations ORDER BY 2") == [("new", 1), ("old", 2)]


def test_images_reach_their_frames_a_cut_and_an_export(weft):
    trace = weft.record(cpp_marks(weft, "-DTRACY_ENABLE"))
    assert trace.rows("SELECT frame, width, height FROM frame_images ORDER BY time_ns") == [
        (None, 4, 4), (1, 128, 72), (3, 8, 4), (2, 64, 128), (None, 128, 1)]
    images = dict(trace.rows("SELECT frame, png FROM frame_images WHERE frame"))
    assert {frame: corners_of(png) for frame, png in images.items()} == {
        1: [RED, GREEN, (0, 0, 255), (0, 0, 255)], 2: [(0, 0, 132), (0, 0, 132), RED, GREEN],
        3: [(0, 0, 0), (0, 0, 0), RED, GREEN]}

    cut = weft.new_trace()
    start_ns = trace.value("SELECT start_ns FROM frames WHERE number = 2")
    weft.run("cut", trace.path, f"--from={start_ns}ns", "-o", cut.path)
    assert dict(cut.rows("SELECT frame, png FROM frame_images WHERE frame")) == {
        1: images[2], 2: images[3]}

    exported = weft.folder / "exported.json"
    weft.run("export", trace.path, "--format", "chrome", "-o", exported)
    details = [event.get("args", {}) for event in json.loads(exported.read_text())["traceEvents"]]
    assert {"frames_ago": 2, "width": 64, "height": 128, "png": images[2]} in details
    assert {"severity": "fatal"} in details
    assert Trace(weft, exported).value("SELECT max(length(text)) FROM messages") < 100


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_shared_locks_and_both_forms_of_the_functions_for_memory(weft, compiler):
    trace = weft.record_unchanged(weft.compile(
        "tracy_newer_marks.c", "-DTRACY_ENABLE", "-std=c11", *flags_of(weft), compiler=compiler))
    assert trace.rows("SELECT t.name, w.name, acquired FROM lock_waits w JOIN threads t "
                      "USING (thread) ORDER BY w.start_ns") == [
        ("writer after reader", "lock", 1), ("reader after writer", "table", 1)]
    assert trace.rows("SELECT size, pool, freed_ns IS NULL FROM allocations ORDER BY size") == [
        (1, "default", 0), (2, "default", 1), (3, "default", 0), (4, "pool", 0), (5, "pool", 0),
        (6, "pool", 1), (7, "seventh", 0), (8, "eighth", 0)]
    assert trace.rows("SELECT text, severity FROM messages ORDER BY time_ns") == [
        ("plain", None), ("known", "error"), ("unknown", None)]


def test_disabled_macros_need_no_library(weft):
    run([weft.compile("tracy_newer_marks.c", *flags_of(weft), link=None)])
    assert run([cpp_marks(weft, compiler="clang++", link=None)]).stdout == (
        "tracy_newer_mar, tracy_newer_mar, 4000000000\n")


@needs_library("libvulkan.so")
@pytest.mark.parametrize("compiler, flags", [
    ("g++", ["-DTRACY_ENABLE"]), ("g++", ["-DTRACY_VK_USE_SYMBOL_TABLE"]),
    ("clang++", ["-DTRACY_ENABLE", "-DTRACY_VK_USE_SYMBOL_TABLE", "-DVK_NO_PROTOTYPES"])])
def test_vulkan_macros(weft, compiler, flags):
    is_enabled = "-DTRACY_ENABLE" in flags
    program = weft.compile("tracy_vulkan.cpp", "-std=c++11", *flags_of(weft), *flags,
                           "-Wl,--wrap=weft_vulkan_begin,--wrap=weft_vulkan_end",
                           compiler=compiler, link="static" if is_enabled else None)
    assert run([program]).stdout == f"{3 * is_enabled} contexts\n"
    if is_enabled:
        assert weft.run("record", "-o", weft.new_trace().path, program).stdout == (
            "a:1:0(b:2:ff()b )a a:3:0()a a:4:ff()a a:5:0()a a:6:ff()a a:7:0()a a:8:ff()a "
            "a:9:0()a a:10:0()a a:11:0()a a:12:0()a 3 contexts\n")


MARKED = """\
local function work()
    tracy.ZoneBegin() tracy.ZoneText("a)b") tracy.ZoneText(7)
    tracy.ZoneBeginN("named") tracy.Message("hello" .. [[)]]) tracy.ZoneEnd()
    tracy.ZoneBeginS(4) tracy.ZoneName("renamed") tracy.ZoneEnd()
    tracy.ZoneBeginNS("deep", -- (
                      4) tracy.ZoneEnd() tracy.ZoneEnd()
end
local id = tracy.SectionEnter("level", 3) work() tracy.SectionLeave(id)
assert(("tracy.ZoneEnd()"):len() == 15 and tracy.ZoneEnd)
"""

UNMARKED = """\
local function leaf() end
local function tail() return leaf() end
local function fails() error("no") end
local function yields() coroutine.yield() end
local function last() tracy.ZoneBeginN("marked") leaf() tracy.ZoneEnd() end
tail()
pcall(function() fails() end)
coroutine.wrap(function() yields() end)()
last()
"""


def lua_host(weft, package, *flags, **options):
    found = run(["pkg-config", "--cflags", "--libs", package]).stdout.split()
    return weft.compile("tracy_lua.cpp", "-std=c++11", *flags_of(weft), *flags,
                        *(word.replace("-I", "-isystem", 1) for word in found), **options)


def script_of(weft, text):
    (weft.folder / "script.lua").write_text(text)
    return str(weft.folder / "script.lua")


@pytest.mark.parametrize("package", [
    pytest.param(package, marks=needs_library(f"lib{library}.so")) for package, library in [
        *((f"lua5.{minor}",) * 2 for minor in range(1, 5)), ("luajit", "luajit-5.1")]])
def test_lua(weft, package):
    host, script = lua_host(weft, package, "-DTRACY_ENABLE"), script_of(weft, MARKED)
    trace = weft.record(host, script)
    assert trace.losses() == {}
    assert trace.rows("SELECT name, file, line, depth, text, stack IS NOT NULL FROM zones "
                      "WHERE ended ORDER BY start_ns") == [
        ("work", script, 2, 0, "a)b\n7", 0), ("named", script, 3, 1, None, 0),
        ("renamed", script, 4, 1, None, 1), ("deep", script, 5, 1, None, 1)]
    assert trace.rows("SELECT text, file, line FROM messages") == [("hello)", script, 3)]
    assert trace.rows("SELECT name, text, ended FROM spans") == [("section 3", "level", 1)]

    # After a tail call, an error and a yield, the last calls are at their true depths.
    trace = weft.record(host, script_of(weft, UNMARKED), "hook")
    assert trace.losses() == {}
    zones = trace.rows("SELECT name, line, depth FROM zones WHERE ended ORDER BY start_ns")
    assert zones[1] == ("tail", 2, 1)
    assert {"fails", "yields"} <= {name for name, _, _ in zones}
    assert zones[-3:] == [("last", 5, 1), ("marked", 5, 2), ("leaf", 1, 3)]
    assert trace.value("SELECT count(*) FROM zones") == len(zones)


@needs_library("liblua5.4.so")
def test_lua_without_tracy_loses_its_marks(weft):
    host = lua_host(weft, "lua5.4", compiler="clang++", link=None)
    lines = run([host, script_of(weft, MARKED), "hook"]).stdout.splitlines()
    assert [" ".join(line.split()) for line in lines] == [
        "local function work()", *[""] * 5, "end", "local id = 0 work()", MARKED.splitlines()[-1]]
