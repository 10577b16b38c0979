"""--probe and --frame-at: what is recorded, and that the program cannot tell."""
import json
import platform
import re

import pytest

from calling import VERSIONS, call_counts, library, needs_uprobes
from harness import AS_ORDINARY_USER, needs
from sampling import in_order, needs_perf, notes_of, samples_of, within
from viewing import viewing

ROUNDS, FRAMES = 1000, 20
compilers = pytest.mark.parametrize(
    "compiler", ["gcc", pytest.param("clang", marks=needs("clang"))])


def probe(weft, patterns, *flags, compiler="gcc", way="shapes", prefix=AS_ORDINARY_USER):
    program = weft.compile("probed.c", *flags, compiler=compiler, link=None)
    return weft.record_unchanged(program, way, options=["--no-sample", "--probe", patterns],
                                 prefix=prefix)


def exits(weft):
    return weft.compile("call_exits.cpp", library(weft, "called.c", VERSIONS), "-rdynamic",
                        link=None)


@compilers
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O3 -fcf-protection", "-Os -no-pie -fno-pie",
                                   "-O2 -fno-plt"])
def test_every_call_is_counted_and_no_register_changes(weft, compiler, flags):
    trace = probe(weft, "*@probed", *flags.split(), compiler=compiler)
    counts = call_counts(trace, "ended")
    expected = {"main": 1, "weigh": 1, "depth_of": 5, "jumping": 1, "jumped_to": 1, "scaled": 2,
                "own_id": 1, "keep_registers": 1, "count_round": ROUNDS}
    assert {name: counts.get(name) for name in expected} == expected
    assert trace.value("SELECT max(depth) - min(depth) FROM calls WHERE name = 'depth_of'") == 4
    assert trace.losses() == {}


@compilers
def test_values_have_their_names_and_types_from_debug_information(weft, compiler):
    trace = probe(weft, "weigh,depth_of(hex)", compiler=compiler)
    assert trace.rows("SELECT args, result FROM calls WHERE name = 'weigh'") \
        == [('label="flour", grams=-300, factor=1.5, is_wet=true, tare=20', -464)]
    assert trace.value("SELECT args FROM calls WHERE name = 'depth_of' AND depth = 0") == "0x4"


def test_a_clone_goes_by_its_functions_name_without_arguments(weft):
    assert probe(weft, "scaled").rows("SELECT name, args FROM calls") == [("scaled", None)] * 2


on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="has code for x86-64")


@on_x86
@needs_uprobes
def test_what_is_named_in_full_has_a_uprobe_and_nests_among_the_others(weft):
    trace = probe(weft, "main,tiny,spinning(int turns)->int", prefix=[])
    assert trace.rows("SELECT name, depth, args, result, ended FROM calls ORDER BY start_ns")[1:] \
        == [("tiny", 1, None, None, 1), ("spinning", 1, "turns=3", 7, 1)]
    assert "tiny has a uprobe" in notes_of(trace) and trace.losses() == {}
    assert call_counts(probe(weft, "tin*,spinnin?", prefix=[])) == {}


@needs_uprobes
def test_uprobes_serve_a_static_program_and_let_exceptions_pass(weft):
    flags = "-static", "-Wl,--no-warnings"
    trace = probe(weft, "weigh,depth_of,jumping,count_round", *flags, prefix=[])
    assert call_counts(trace, "ended") == {"weigh": 1, "depth_of": 5, "jumping": 1,
                                           "count_round": ROUNDS}
    assert trace.rows("SELECT args, result FROM calls WHERE name = 'weigh'") \
        == [('label="flour", grams=-300', -464)]
    assert trace.value("SELECT max(depth) FROM calls") == 4
    program = weft.compile("parses.cpp", "-std=c++17", "-w", *flags, link=None)
    trace = weft.record_unchanged(program, options=["--probe", "main,std::__throw_regex_error"])
    assert call_counts(trace, "ended") == {"main": 1} and call_counts(trace, "NOT ended")
    assert not trace.value("SELECT count(*) FROM calls c JOIN threads t USING (thread) "
                           "WHERE c.end_ns > t.end_ns")


@on_x86
@needs_uprobes
def test_a_forked_child_has_the_uprobes_too(weft):
    trace = probe(weft, "tiny,weigh", way="forks", prefix=[])
    assert trace.rows("SELECT name, count(DISTINCT thread) FROM calls GROUP BY 1") \
        == [("tiny", 2), ("weigh", 2)]


def test_library_calls_have_signatures_from_debug_information(weft):
    plugin = library(weft, "probed.c", name="libplugin.so")
    program = weft.compile("probed.c", link=None)
    trace = weft.record_unchanged("sh", "-c", f"{program} plugin {plugin}; " * 2,
                                  options=["--calls", "jumping"])
    assert trace.rows("SELECT args, result FROM calls ORDER BY start_ns") \
        == [("value=0", 1), ("value=1", 2)] * 2


def test_a_result_beyond_the_signed_numbers_stays_unsigned(weft):
    trace = probe(weft, "weigh()->size")
    assert trace.value("SELECT result FROM calls") == str(2**64 - 464)


@on_x86
def test_what_has_no_probe_is_named_with_the_reason(weft):
    trace = probe(weft, "tiny,spinning,folded,count_rounds,usleep,weigh@nowhere")
    assert call_counts(trace) == {}
    for said in ("no probe in tiny: ", "no probe in spinning: ", "folded was inlined into main",
                 "'count_rounds' matched no function; near it are count_round",
                 "'usleep' matched only in libc.so.6", "no such module was loaded"):
        assert said in trace.result.stderr and said in notes_of(trace)


def test_a_library_gets_its_probes_each_time_that_it_is_loaded(weft):
    trace = weft.record_unchanged(
        weft.compile("probed.c", link=None), "plugin",
        library(weft, "probed.c", name="libplugin.so"), options=["--probe", "jump*@libplugin"])
    assert trace.rows("SELECT name, args FROM calls ORDER BY start_ns, depth") == [
        ("jumping", "value=0"), ("jumped_to", "value=1"),
        ("jumping", "value=1"), ("jumped_to", "value=2")]


@pytest.mark.parametrize("way, calls", [("throw", 200), ("longjmp", 200), ("pthread_exit", 200),
                                        ("cancel", 200), ("fiber", 100)])
def test_a_probed_function_may_be_left_in_any_way(weft, way, calls):
    trace = weft.record_unchanged(exits(weft), way, options=["--no-sample", "--probe", "*"])
    assert call_counts(trace, "NOT ended")["lib_call_back"] == calls


def test_cpp_functions_go_by_their_plain_names_and_may_run_in_signal_handlers(weft):
    trace = weft.record(exits(weft), "signals", options=["--probe", "*::with_signals,lib_*"])
    counts = call_counts(trace, "ended")
    assert (counts["lib_compared"], counts["lib_tail"]) == (300_000, int(trace.result.stdout))
    assert counts["(anonymous namespace)::with_signals()"] == 1


@needs_perf
def test_stacks_pass_through_probes(weft):
    trace = weft.record_unchanged(exits(weft), "stacks",
                                  options=["--probe", "*most,lib_call_back"])
    samples = within(samples_of(trace), "innermost")
    assert len(samples) > 30
    for sample in samples:
        assert sample.complete and not any("libweft" in module for module in sample.modules)
        assert in_order(sample.functions, "innermost", "lib_call_back", "outermost", "main")


def test_a_function_makes_frames_and_is_explained_like_a_zone(weft):
    trace = weft.record(weft.compile("probed.c", link=None), "frames",
                        options=["--frame-at", "update"])
    durations = [row[0] for row in trace.rows("SELECT dur_ns FROM frames ORDER BY start_ns")]
    assert len(durations) >= FRAMES - 1 and durations.index(max(durations)) == 12
    story = json.loads(weft.run("why", trace.path, "--zone", "update", "--format", "json").stdout)
    assert story["total_ns"] == trace.value("SELECT max(dur_ns) FROM calls") >= 300e6
    with viewing(trace) as client:
        why = client.ask("explain", layer="calls", owner=story["thread"], start=story["start_ns"])
    assert why["peers"] == FRAMES and why["median"]["dur_ns"] < 100e6 < why["own"]["dur_ns"]


def test_a_slow_call_is_a_trigger(weft):
    trace = weft.record(weft.compile("probed.c", link=None), "frames",
                        options=["--probe", "update", "--trigger", "update>250ms"])
    assert trace.value("SELECT args FROM calls WHERE dur_ns > 250e6") == "frame=12"
    assert "call" in notes_of(trace) and "update" in notes_of(trace)


@pytest.mark.parametrize("command", [
    pytest.param(["lua5.4", "-e", "print(pcall(error, ('x'):rep(3)))"], marks=needs("lua5.4")),
    pytest.param(["sqlite3", ":memory:", "SELECT 6 * 7"], marks=needs("sqlite3"))],
    ids=["lua", "sqlite"])
def test_a_real_program_runs_with_a_probe_in_every_function(weft, command):
    counts = call_counts(weft.record_unchanged(*command, options=["--probe", "*"]))
    assert len(counts) > 50 and counts.get("luaL_newstate", counts.get("sqlite3_open_v2")) == 1


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=needs("clang++"))])
def test_cpp_names_select_one_function_and_no_value_is_wrong(weft, compiler):
    program = weft.compile("probed_names.cpp", compiler=compiler, link=None)
    right = {"shop::Cart::operator()": {"count=3"}, "shop::Cart::operator[]": {"index=4"},
             "shop::label": {"number=5"}, "shop::twice": {"value=6"}, "climb": {"slope=-3"},
             "(anonymous namespace)::pick": {"", "unused=7, first=8, second=9"}}
    for name, arguments in right.items():
        trace = weft.record_unchanged(program, options=["--no-sample", "--probe", name])
        [(shown, result)] = trace.rows("SELECT coalesce(args, ''), result FROM calls")
        assert re.sub(r"(this|result)=0x\w+, ", "", shown) in arguments, name
        assert result in (None, 17)
        assert " took " in weft.run("why", trace.path, "--zone", name).stdout


@needs("node")
def test_a_runtime_that_walks_its_own_stacks_gets_no_probe(weft):
    script = "console.log([1].map(() => { try { throw Error() } catch { return true } }))"
    trace = weft.record_unchanged("node", "-e", script, options=[
        "--no-sample", "--probe", "Builtins_ArrayMap,v8::Isolate::New"], prefix=AS_ORDINARY_USER)
    assert call_counts(trace) == {} and "a language runtime" in trace.result.stderr


@on_x86
def test_more_functions_than_hooks_are_refused_aloud(weft):
    source = weft.folder / "many.s"
    source.write_text('.section .note.GNU-stack, ""\n.text\n' + "".join(
        f".type f{i}, @function\nf{i}: mov $1, %eax\nret\n.size f{i}, 6\n" for i in range(33_000)))
    trace = probe(weft, "*@probed", source)
    assert "probed did not get its 33,0" in trace.result.stderr
    assert "32,768 hooks" in notes_of(trace)
