"""Programs that are marked up for Tracy."""
import re

import pytest

from calling import needs_library
from harness import PROGRAMS, ROOT, STRICT, needs, release_only, run

pytestmark = [needs("g++", "clang++"), release_only]


def flags_of(weft):
    return [*STRICT, "-O1", f"-I{weft.prefix}/include/weft/compat"]


def check_shared_marks(trace):
    assert trace.losses() == {}
    assert trace.value("SELECT count(*) FROM zones WHERE NOT ended OR "
                       "(stack IS NOT NULL) != (name LIKE '%stack')") == 0
    assert trace.rows("SELECT text, value, color FROM zones WHERE name = 'outer'") == [
        ("one\n2", 7, 0x12)]
    assert trace.rows("SELECT t.name, is_fiber, depth FROM zones z JOIN threads t USING (thread) "
                      "WHERE z.name = 'in fiber' ORDER BY depth") == [("job", 1, 0), ("job", 1, 1)]
    assert trace.value("SELECT count(*) FROM threads WHERE name = 'worker'") == 1
    assert dict(trace.rows("SELECT name, count(*) FROM frames GROUP BY name")) == {
        "frame": 2, "named": 2, "paused": 3}
    assert trace.rows("SELECT name, value FROM counters") == [("plot", n) for n in range(3)]
    assert trace.rows("SELECT text, count(*), count(stack) FROM messages GROUP BY text") == [
        ("message", 5, 0), ("stack", 4, 4)]
    assert trace.rows("SELECT size, pool, rtrim(function, '()') FROM allocations "
                      "JOIN stacks USING (stack) WHERE depth = 0 AND freed_ns ORDER BY 1") == [
        (size, "pool" if size > 4 else "default", "memory") for size in range(1, 9)]


@pytest.mark.parametrize("compiler, standard, link", [
    ("g++", 11, "static"), ("clang++", 17, "shared")])
def test_cpp_macros(weft, compiler, standard, link):
    trace = weft.record_unchanged(weft.compile(
        "tracy_marks.cpp", "-DTRACY_ENABLE", f"-std=c++{standard}", *flags_of(weft),
        compiler=compiler, link=link))
    check_shared_marks(trace)
    assert trace.rows("SELECT name, count(*), sum(color IS 0xff0000) FROM zones GROUP BY name") == [
        ("in fiber", 2, 0), ("inner 1", 1, 0), ("inner 2", 1, 0), ("named", 6, 3),
        ("named stack", 5, 2), ("outer", 1, 0), ("plain", 5, 2), ("with_stack", 5, 2)]
    assert trace.rows("SELECT text, value, color FROM zones WHERE name = 'inner 2'") == [
        ("three\n4", 8, 0x34)]
    assert trace.rows("SELECT name FROM lock_waits ORDER BY start_ns") == [
        ("std::timed_mutex member",), ("described",), ("new name",)]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_c_macros(weft, compiler):
    trace = weft.record_unchanged(weft.compile(
        "tracy_marks.c", "-DTRACY_ENABLE", "-std=c11", *flags_of(weft), compiler=compiler))
    check_shared_marks(trace)
    assert trace.zone_counts() == {"in fiber": 2, "inner 1": 1, "named": 2, "named stack": 2,
                                   "outer": 1, "plain": 2, "with_stack": 2}
    assert trace.rows("SELECT name, acquired, holder FROM lock_waits") == [("new name", 1, 1)]


@pytest.mark.parametrize("compiler, source, flags", [
    ("gcc", "tracy_marks.c", []), ("clang++", "tracy_marks.cpp", ["-O0"]),
    ("clang", "tracy_marks.c", ["-DTRACY_ENABLE", "-DWEFT_DISABLE"])])
def test_disabled_macros_need_no_library(weft, compiler, source, flags):
    run([weft.compile(source, *flags_of(weft), *flags, compiler=compiler, link=None)])


def test_functions_for_bindings(weft):
    trace = weft.record_unchanged(weft.compile("tracy_binding.c", "-DTRACY_ENABLE", link="shared"))
    assert trace.rows("SELECT name, file, count(*), count(DISTINCT line) FROM zones "
                      "WHERE stack IS NULL GROUP BY name") == [
        ("fixed", "a.zig", 160000, 40000), ("passing", "a.lua", 20000, 1)]
    assert trace.value("SELECT name FROM zones WHERE stack") == "n" * 2031
    assert sum(trace.losses().values()) == 1


@needs_library("libEGL_mesa.so.0")
def test_gpu_macros(weft, software_renderer):
    program = weft.compile("tracy_gpu.cpp", "-DTRACY_ENABLE", *flags_of(weft), "-lEGL", "-lOpenGL")
    trace = weft.record(program, options=["--gpu"])
    assert dict(trace.rows("SELECT name, count(*) FROM gpu_zones GROUP BY name")) == {
        "pass": 8, "transient": 2}


def test_each_macro_is_documented_and_tried():
    headers = "".join(path.read_text() for path in ROOT.glob("include/weft/compat/tracy/*"))
    macros = set(re.findall(r"#define (?!WEFT_)(\w+)", headers))
    assert len(macros) > 150
    assert macros - set(re.findall(r"`(\w+)`", (ROOT / "docs" / "tracy.md").read_text())) == set()
    programs = "".join(path.read_text() for path in PROGRAMS.glob("tracy_*"))
    assert macros - set(re.findall(r"\w+", programs)) == set()


def check_newer_calls(trace):
    assert trace.rows("SELECT name, text, value, ended FROM zones") == [
        ("work 2", "some\n1 2.5 three", 42, 1)]
    assert trace.rows("SELECT text, severity FROM messages") == [("late", "warning")]
    assert trace.rows("SELECT pool, size, freed_ns IS NULL FROM allocations ORDER BY size") == [
        ("meshes", 10, 0), ("meshes", 20, 0), ("meshes", 30, 1)]


@pytest.mark.parametrize("flags", [[], ["-DTRACY_ON_DEMAND"]])
def test_calls_of_code_that_was_built_with_the_header_of_0_14(weft, flags):
    check_newer_calls(weft.record_unchanged(
        weft.compile("tracy_newer_calls.c", *flags, link="shared")))
