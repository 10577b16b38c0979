"""Code that is built with -finstrument-functions."""
import pytest

from calling import VERSIONS, call_counts, functions_of
from harness import needs
from sampling import in_order, needs_perf, samples_of, within

FLAGS = ["-finstrument-functions", "-finstrument-functions-exclude-file-list=burn.h"]
WALK = "tree::walk(int)"
EVERYTHING = {"main": 1, "work": 1, "marked": 1, WALK: 15, "survive": 1, "fail": 1, "jump": 1,
              "slow": 1}


def record(weft, *options, **build):
    return weft.record_unchanged(weft.compile("instrumented.cpp", *FLAGS, **build), options=options)


@pytest.mark.parametrize("link", ["static", "shared"])
def test_every_function_is_a_zone(weft, link):
    trace = record(weft, "--no-sample", link=link)
    assert trace.zone_counts() == EVERYTHING
    assert trace.rows("SELECT name, depth, ended FROM zones WHERE name != 'tree::walk(int)' "
                      "ORDER BY start_ns") == [
        ("main", 0, 1), ("work", 0, 1), ("marked", 1, 1), ("survive", 1, 1), ("fail", 2, 1),
        ("jump", 2, 0), ("slow", 1, 1)]
    assert trace.value("SELECT file FROM zones WHERE name = 'slow'").endswith("instrumented.cpp")
    assert trace.losses() == {"skipped ends": 1}


@needs("clang++")
def test_clang_instruments_too(weft):
    program = weft.compile("instrumented.cpp", FLAGS[0], compiler="clang++")
    assert weft.record_unchanged(program).zone_counts().items() >= EVERYTHING.items()


@needs("clang++")
@pytest.mark.parametrize("flags", ["-O2", "-O0", "-g0 -DNO_INLINED_HANDLER"])
def test_exceptions_give_the_same_zones_under_clang_as_under_gcc(weft, flags):
    def zones(compiler):
        trace = weft.record_unchanged(
            weft.compile("exceptions.cpp", FLAGS[0], *flags.split(), compiler=compiler))
        assert trace.losses() == {}
        return trace.rows("SELECT name, depth, ended, text FROM zones ORDER BY start_ns, depth")
    expected = zones("g++")
    assert expected[:5] == [("main", 0, 1, None), ("round", 1, 1, "mine"), ("pass()", 2, 1, None),
                            ("fail()", 3, 1, None), ("rest()", 2, 1, None)]
    assert zones("clang++") == expected


@needs("clang++")
def test_an_end_finds_its_marked_zone_where_catches_are_not_seen(weft):
    trace = weft.record_unchanged(
        weft.compile("exceptions.cpp", FLAGS[0], "-static-libstdc++", compiler="clang++"))
    assert trace.rows("SELECT depth, ended FROM zones WHERE name = 'round'") == [(1, 1)] * 3


def test_the_end_of_a_zone_that_its_function_cut_short_ends_no_other(weft):
    trace = weft.record_unchanged(weft.compile("exceptions.cpp", FLAGS[0], "-DWRAPPERS"))
    assert trace.rows("SELECT name, depth, ended FROM zones ORDER BY start_ns, depth")[4:8] == [
        ("begin()", 2, 1), ("wrapped", 3, 0), ("end()", 2, 1), ("rest()", 2, 1)]


@pytest.mark.parametrize("link", ["static", "shared"])
def test_a_library_is_traced_in_a_program_that_knows_nothing_of_it(weft, link):
    traced = weft.compile("called.c", "-shared", "-fPIC", FLAGS[0], VERSIONS, link=link)
    trace = weft.record_unchanged(weft.compile("call_values.c", traced, link=None))
    assert trace.zone_counts()["lib_many"] == 3


def test_a_programs_own_hooks_stay(weft):
    trace = weft.record_unchanged(weft.compile("instrumented.cpp", *FLAGS, "-DOWN_HOOKS"))
    assert "entered" in trace.result.stdout and trace.zone_counts() == {"marked": 1}


@pytest.mark.parametrize("options, kept", [
    (["--functions", "tree::*,s*"], {WALK: 15, "survive": 1, "slow": 1}),
    (["--functions", "tree::walk"], {WALK: 15}),
    (["--functions", "!tree::*,!????"], {"survive": 1}),
    (["--function-depth", "2"], {"main": 1, "work": 1, WALK: 1, "survive": 1, "slow": 1}),
    (["--functions", "*walk", "--function-depth", "2"], {WALK: 3}),
])
def test_filters_by_name_and_depth_keep_marked_zones(weft, options, kept):
    assert record(weft, "--no-sample", *options).zone_counts() == {**kept, "marked": 1}


def test_a_filter_by_duration_keeps_what_surrounds_a_marked_zone(weft):
    trace = record(weft, "--no-sample", "--function-min", "50ms")
    assert set(trace.zone_counts()) >= {"main", "slow", "work", "marked"}
    assert {name for (name,) in trace.rows("SELECT name FROM zones WHERE dur_ns < 50e6")} \
        <= {"work", "marked"}


@needs_perf
def test_with_calls_the_heap_and_samples(weft):
    trace = record(weft, "--calls", "*", "--heap")
    assert trace.zone_counts() == EVERYTHING and call_counts(trace)["pthread_join"] == 1
    assert functions_of(trace, "SELECT stack FROM allocations WHERE size = 12345")[:2] \
        == ["slow", "main"]
    samples = within(samples_of(trace), "slow")
    assert len(samples) > 20
    assert all(sample.complete and in_order(sample.functions, "slow", "main") for sample in samples)
