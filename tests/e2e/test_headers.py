"""weft.h and weft.hpp under each compiler and standard."""
import pytest

from harness import PROGRAMS, STRICT, needs, release_only, run

pytestmark = [needs("g++", "clang++"), release_only]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-std=c11"), ("gcc", "-std=c17 -O0 -fno-pie -no-pie"), ("gcc", "-std=c2x -flto -fPIC"),
    ("clang", "-std=c11"), ("clang", "-std=c2x -O0")])
def test_c_inline_functions(weft, compiler, flags):
    flags = [*flags.split(), *STRICT]
    external = weft.compile("inline_marks.c", *flags, "-c", "-DEXTERNAL_DEFINITION", link=None,
                            compiler=compiler)
    trace = weft.record(weft.compile("inline_marks.c", *flags, external, compiler=compiler))
    assert trace.zone_counts() == {"marked": 2, "colored": 2, "dynamic": 2, "begun": 2}
    weft.compile("inline_marks.c", *flags, "-O2", "-c", "-DWEFT_DISABLE", link=None,
                 compiler=compiler)


@pytest.mark.parametrize("compiler, standard, options", [
    ("g++", 11, []), ("g++", 20, ["--locks"]), ("clang++", 14, []), ("clang++", 20, [])])
def test_cpp_objects(weft, compiler, standard, options):
    program = weft.compile("objects.cpp", f"-std=c++{standard}", "-O1", *STRICT,
                           "-Wold-style-cast", compiler=compiler)
    trace = weft.record(program, options=options)
    assert trace.losses() == {}
    assert trace.zone_counts() == {
        "in_template": 2, "object": 2, "in lambda": 2, "moved": 1, "thrown": 1,
        **({"suspended": 1, "beside it": 1} if standard == 20 else {})}
    assert trace.value("SELECT count(*) FROM zones WHERE NOT ended OR depth AND name IN "
                       "('moved', 'thrown', 'suspended', 'beside it')") == 0
    assert trace.rows("SELECT value, text, color, stack > 0 FROM zones WHERE name = 'object'") == [
        (1, "abc", 0x123456, 1), (2, "abc", 0x123456, 1)]
    assert trace.rows("SELECT id, text, end_thread != thread FROM spans") == [(7, "there", 1)]
    assert trace.rows("SELECT name, acquired, holder FROM lock_waits ORDER BY start_ns") == [
        ("plain", 1, 1), ("timed", 0, 1), *([("shared", 1, 1)] if standard > 11 else [])]


@pytest.mark.parametrize("compiler, standard", [("g++", 17), ("clang++", 11)])
def test_disabled_cpp_needs_no_library(weft, compiler, standard):
    run([compiler, f"-std=c++{standard}", *STRICT, "-DWEFT_DISABLE", "-pthread",
         f"-I{weft.prefix}/include", PROGRAMS / "objects.cpp"], cwd=weft.folder)
