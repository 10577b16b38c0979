"""The macros of weft.h, and the library as an installation offers it."""
import re
import shutil

import pytest

from harness import BUILD, PROGRAMS, ROOT, run

STRICT = ["-pedantic", "-Wshadow", "-Wconversion", "-Wundef"]
LANGUAGES = {"gcc": ["-std=c11"], "clang": ["-std=c11"],
             "g++": ["-std=c++11", "-Wold-style-cast", "-Wzero-as-null-pointer-constant"],
             "clang++": ["-std=c++11", "-Wold-style-cast", "-Wno-deprecated"]}
UNRECORDED = "errno kept, 0 evaluations, recording 0\n"
RECORDED = "errno kept, 1 evaluations, recording 1\n"
ZONES = {"step": 3, "parse": 3, "inner": 3, "innermost": 3, "first": 1, "built at run time": 1}


def compile_api(weft, compiler, *flags, **options):
    return weft.compile("api.c", *STRICT, *LANGUAGES[compiler], *flags, compiler=compiler,
                        **options)


@pytest.mark.parametrize("compiler, link", [("gcc", "static"), ("clang", "shared"),
                                            ("g++", "shared"), ("clang++", "static")])
def test_every_macro_is_recorded(weft, compiler, link):
    program = compile_api(weft, compiler, link=link)
    assert run([program]).stdout == UNRECORDED
    trace = weft.record(program)
    assert trace.result.stdout == RECORDED
    assert trace.zone_counts() == ZONES
    assert trace.rows("SELECT DISTINCT name, depth, text, value, ended FROM zones "
                      "WHERE name IN ('parse', 'innermost') ORDER BY depth") == [
        ("parse", 1, "a.txt\nline 2 of two", 1 - 2**63, 1), ("innermost", 3, None, None, 1)]
    [(file, line)] = trace.rows("SELECT DISTINCT file, line FROM zones WHERE name = 'step'")
    assert 'WEFT_BEGIN("step")' in open(file).read().splitlines()[line - 1]
    assert trace.rows("SELECT name, count(*) FROM frames GROUP BY 1") == [("first", 1), ("main", 3)]
    assert trace.rows("SELECT name, value FROM counters ORDER BY time_ns") == [
        ("depth", -0.5), ("depth", 0.5), ("depth", 1.5), ("First", 7)]
    assert [text for text, in trace.rows("SELECT text FROM messages ORDER BY time_ns")] == [
        "frame 0", "frame 1", "frame 2", "100% done"]
    assert trace.value("SELECT name FROM threads") == "a name longer than the system allows"
    assert trace.losses() == {}


def test_colors(weft):
    trace = weft.record(compile_api(weft, "gcc"))
    assert dict(trace.rows("SELECT DISTINCT name, color FROM zones WHERE color")) == {
        "inner": 0x102030, "innermost": 0xff0000}


@pytest.mark.parametrize("compiler", LANGUAGES)
def test_disabled_marks_leave_nothing(weft, compiler):
    program = compile_api(weft, compiler, "-DWEFT_DISABLE", link=None)
    assert run([program]).stdout == UNRECORDED
    assert "weft" not in run(["nm", program]).stdout


def test_cpp_refuses_a_static_name_that_varies(weft):
    result = run(["g++", "-fsyntax-only", f"-I{weft.prefix}/include", "-x", "c++", "-"], status=1,
                 input="#include <weft.h>\nvoid f(const char *name) { WEFT_ZONE(name); }")
    assert "constant" in result.stderr


def test_a_fully_static_program_is_its_own_core(weft):
    trace = weft.record(compile_api(weft, "gcc", "-static", "-Wl,--fatal-warnings"))
    assert trace.zone_counts() == ZONES
    assert trace.rows("SELECT untraced FROM processes") == [(None,)]


@pytest.mark.parametrize("clock", ["", "system"])
def test_durations_agree_with_the_system_clock(weft, clock):
    trace = weft.record(weft.compile("oddities.c"), "timed", env={"WEFT_CLOCK": clock})
    durations = trace.rows("SELECT dur_ns FROM zones ORDER BY start_ns")
    assert len(durations) == 5
    for (duration,), line in zip(durations, trace.result.stdout.splitlines()):
        inside, outside = map(int, line.split())
        assert inside - 2000 <= duration <= outside + 2000


@pytest.fixture
def moved_prefix(weft):
    return shutil.copytree(weft.prefix, weft.folder / "moved", symlinks=True)


def test_pkg_config(weft, moved_prefix):
    flags = run(["pkg-config", "--cflags", "--libs", "weft"],
                env={"PKG_CONFIG_PATH": f"{moved_prefix}/lib/pkgconfig"}).stdout.split()
    run(["gcc", PROGRAMS / "api.c", *flags, "-o", weft.folder / "api"])
    result = run([moved_prefix / "bin" / "weft", "record", "./api"], cwd=weft.folder,
                 env={"LD_LIBRARY_PATH": f"{moved_prefix}/lib"})
    assert result.stdout == RECORDED


def test_cmake_package(weft, moved_prefix):
    (weft.folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(weft 0.1 REQUIRED)
        foreach(library weft static)
            add_executable(${{library}} {PROGRAMS}/api.c)
            target_link_libraries(${{library}} weft::${{library}})
        endforeach()""")
    run(["cmake", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={moved_prefix}"], cwd=weft.folder)
    run(["cmake", "--build", "b"], cwd=weft.folder)
    for program in ("b/weft", "b/static"):
        assert weft.record(program).zone_counts() == ZONES


def symbols(path, *options):
    lines = run(["nm", "--portability", *options, path]).stdout.splitlines()
    return {line.split()[0].split("@")[0] for line in lines if not line.endswith(":")}


def listed(name):
    return set(re.sub("#.*", "", (ROOT / "src/inprocess" / name).read_text()).split())


def test_the_runtime_imports_and_exports_only_what_is_listed(weft):
    libraries = weft.prefix / "lib"
    preloaded = sorted(libraries.glob("weft/*.so"))
    api = listed("runtime/exports.txt")
    assert symbols(libraries / "libweft.a", "--extern-only", "--defined-only") == api
    assert symbols(libraries / "libweft.so", "--dynamic", "--defined-only") == api | {"WEFT_0"}
    hooks = set().union(*(symbols(library, "--dynamic", "--defined-only") for library in preloaded))
    versions = {name for name in hooks if name.startswith("GLIBC_")}
    assert hooks - versions == listed("hooks/linux/exports.txt")
    for library in [libraries / "libweft.so", *preloaded]:
        assert symbols(library, "--dynamic", "--undefined-only") <= listed("runtime/imports.txt")
        needed = set(re.findall(r"NEEDED.*\[(\w+)", run(["readelf", "-d", library]).stdout))
        assert needed <= {"libc", "ld", "libdl", "libpthread", "libweft"}


def test_the_example_shows_its_hitch(weft):
    trace = weft.record(BUILD / "examples" / "particles")
    assert trace.value("SELECT count(*) FROM frames") == 240
    assert "sort_by_distance" in trace.report("frames", "--top", "20")
