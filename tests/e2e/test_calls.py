"""--calls: what is recorded, and that the program cannot tell."""
import json

import pytest

from calling import VERSIONS, call_counts, functions_of, library, needs_library
from harness import WORKLOADS, needs
from sampling import in_order, needs_perf, notes_of, samples_of, within

ROUNDS, MANY = 3, 300_000


def called(weft, *flags):
    return library(weft, "called.c", VERSIONS, *flags)


def record_values(weft, patterns, *options, flags=(), library_flags=()):
    program = weft.compile("call_values.c", called(weft, *library_flags), *flags, link=None)
    return weft.record_unchanged(program, options=["--no-sample", "--calls", patterns, *options])


def exits(weft):
    return weft.compile("call_exits.cpp", called(weft), "-rdynamic", link=None)


@pytest.mark.parametrize("flags", [
    "-Wl,-z,lazy", "-Wl,-z,now,-z,relro", "-fno-plt", "-no-pie -fno-pie",
    "-fcf-protection -Wl,-z,ibtplt"])
@pytest.mark.parametrize("options", [[], ["--call-stacks"]], ids=["fast", "slow"])
def test_values_pass_unchanged(weft, flags, options):
    trace = record_values(weft, "*", *options, flags=flags.split())
    counts = call_counts(trace, "name LIKE 'lib%' AND ended")
    counts.pop("lib_vectors", None)
    once = "nothing varargs many extended pair large huge errno chosen compared tail"
    twice = "versioned is_compared echo"
    assert counts == {**{f"lib_{name}": ROUNDS for name in once.split()},
                      **{f"lib_{name}": 2 * ROUNDS for name in twice.split()}}
    assert trace.rows("SELECT DISTINCT depth, ended, result FROM calls WHERE name = 'strlen'") \
        == [(1, 1, 4)]
    assert trace.losses() == {}


def test_a_pointer_that_its_library_computes_is_left_alone_and_named(weft):
    trace = record_values(weft, "lib_*", library_flags=["-Wl,-Bsymbolic-functions"])
    assert "lib_compared" not in call_counts(trace)
    for name in ("lib_compared", "lib_listed"):
        assert f"calls of {name} through a pointer are not recorded" in notes_of(trace)


def test_signatures_decode_arguments_and_results(weft):
    trace = record_values(
        weft, "lib_many(int a, long, char, uint, ptr, double, size, float, hex, int j) -> long,"
        "lib_echo(str text)->str,lib_varargs(int,int,double)->double,open,lib_nothing")
    rows = trace.rows("SELECT name, args, result FROM calls ORDER BY start_ns")
    assert rows[:len(rows) // ROUNDS] * ROUNDS == rows
    nothing, varargs, many, *echoes, opening = rows[:len(rows) // ROUNDS]
    printed = trace.result.stdout.split()
    assert nothing == ("lib_nothing", "", None)
    assert varargs[1:] == ("10, 1, 0.1", pytest.approx(float(printed[0])))
    assert many[1].startswith(f"a=-1, {-2**63}, -3, {2**32 - 1}, 0x")
    assert many[1].endswith(", 0.1, 16256, 2.5, 0, j=-10") and many[2] == int(printed[1])
    assert {echo[1:] for echo in echoes} == {(f'text="{"x" * 256}"...', "x" * 256),
                                             ("text=NULL", 0)}
    assert opening == ("open", "path=0x8, flags=0", -1)

    weft.run("export", trace.path, "--format", "chrome", "-o", "calls.json")
    events = json.loads((weft.folder / "calls.json").read_text())["traceEvents"]
    assert [event["args"] for event in events if event["name"] == "open" and event["ph"] == "b"] \
        == [{"args": opening[1], "result": -1}] * ROUNDS


@pytest.mark.parametrize("patterns, names", [
    ("lib_e*,!*_errno", "lib_extended lib_echo"),
    ("lib_[np]?[ti]*", "lib_nothing lib_pair"),
    ("*en@libc", "open strlen"),
    ("called:*errno*,called:open", "__errno_location"),
    ("call_values:*errno*@called", "lib_errno"),
    ("lib_compared,__errno*,open,!call_values:[_o]*", "lib_compared __errno_location"),
])
@pytest.mark.parametrize("flags", [[], ["-fno-plt"]], ids=["plt", "got"])
def test_patterns_choose_by_name_caller_and_callee(weft, patterns, names, flags):
    trace = record_values(weft, patterns, flags=flags, library_flags=flags)
    assert set(call_counts(trace)) == set(names.split())


def test_a_pattern_that_matches_nothing_is_said(weft):
    trace = record_values(weft, "lib_pair,lib_piar,open@libz,dlsym")
    said = [line for line in trace.result.stderr.splitlines() if "matched" in line]
    assert [line.split("'")[1] for line in said] == ["lib_piar", "open@libz", "dlsym"]
    assert "cannot be hooked" in said[2] and "lib_piar" in trace.report("summary")


def test_a_library_that_is_not_loaded_matches_no_function(weft):
    said = record_values(weft, "*@libnone,libnone:*").result.stderr
    assert said.count("matched no function") == 2 and "cannot be hooked" not in said


@pytest.mark.parametrize("options, cause", [
    (["--calls", "a,,b"], "name is missing"), (["--calls", "f(int"], "not closed"),
    (["--calls", "f(quad)"], "'quad' is not a type"), (["--calls", "!f"], "only exclusions"),
    (["--calls", "Parser::*"], "mangled"), (["--calls", "f@"], "called library is missing"),
    (["--call-stacks"], "needs --calls"), (["--functions", "a,"], "empty pattern")])
def test_a_wrong_request_is_refused(weft, options, cause):
    assert cause in weft.run("record", *options, "true", status=125).stderr


def test_a_static_program_is_said_to_be_out_of_reach(weft):
    trace = weft.record_unchanged(weft.compile("hello.c", "-static"), options=["--calls", "*"])
    assert "cannot see the library calls" in trace.result.stderr


@pytest.mark.parametrize("way, calls", [("throw", 200), ("longjmp", 200), ("pthread_exit", 200),
                                        ("cancel", 200), ("fiber", 100)])
@pytest.mark.parametrize("patterns", ["lib_*", "*"])
def test_a_call_may_be_left_in_any_way(weft, way, calls, patterns):
    trace = weft.record_unchanged(exits(weft), way, options=["--no-sample", "--calls", patterns])
    assert trace.rows("SELECT ended, count(*), max(depth) FROM calls WHERE name = 'lib_call_back'"
                      " GROUP BY 1") == [(0, calls, calls // 100 - 1)]
    assert trace.rows("SELECT depth, ended FROM calls WHERE name = 'lib_nothing'") == [(0, 1)]


@pytest.mark.parametrize("unwinder", [pytest.param(name, marks=needs_library(name))
                                      for name in ("libunwind.so.8", "libunwind.so.1")])
def test_other_unwinders_cross_a_call(weft, unwinder):
    for way, calls in [("throw", 200), ("stacks", 2)]:
        trace = weft.record_unchanged("env", f"LD_PRELOAD={unwinder}", exits(weft), way,
                                      options=["--no-sample", "--calls", "*"])
        assert call_counts(trace)["lib_call_back"] == calls


def test_a_forked_child_returns_from_its_parents_call(weft):
    trace = weft.record_unchanged(exits(weft), "fork", options=["--calls", "lib_*,fork"])
    assert trace.rows("SELECT process, calls.name, ended FROM calls JOIN threads USING (thread) "
                      "ORDER BY 1, 2") == [(1, "fork", 1), (1, "lib_call_back", 1),
                                           (1, "lib_nothing", 1), (2, "lib_errno", 1)]


def test_a_signal_handler_may_call_at_any_moment(weft):
    trace = weft.record(exits(weft), "signals", options=["--calls", "lib_*"])
    assert call_counts(trace, "ended") == {"lib_compared": MANY, "lib_nothing": 1,
                                           "lib_tail": int(trace.result.stdout)}


@pytest.mark.parametrize("on_full", ["wait", "drop"])
def test_calls_that_find_no_room_are_waited_for_or_counted(weft, on_full):
    trace = weft.record(exits(weft), "threads", options=[
        "--calls", "lib_errno(int)->int", "--buffer", "64k", "--on-full", on_full])
    lost = trace.losses().get("calls", 0)
    assert call_counts(trace)["lib_errno"] + lost == MANY and bool(lost) == (on_full == "drop")
    if on_full == "wait":
        assert trace.value("SELECT count(*) FROM calls WHERE result = args - 1") >= MANY - 4


@needs_perf
def test_stacks_pass_through_calls(weft):
    trace = weft.record_unchanged(exits(weft), "stacks", options=[
        "--calls", "lib_call_back,malloc", "--call-stacks", "--heap"])
    assert trace.result.stdout == "(lib_call_back\n(lib_call_back\n(main\n"
    path = ["innermost", "lib_call_back", "lib_call_back", "outermost", "main"]
    of_block = functions_of(trace, "SELECT stack FROM allocations WHERE size = 12345")
    of_call = functions_of(trace, "SELECT stack FROM calls WHERE args = 'size=12345'")
    assert of_block == of_call and of_call[0] == "innermost" and in_order(of_call, *path)
    samples = within(samples_of(trace), "innermost")
    assert len(samples) > 30
    for sample in samples:
        assert sample.complete and in_order(sample.functions, *path)
        assert not any("libweft" in module for module in sample.modules)


def loading_program(weft):
    (weft.folder / "private").mkdir()
    for number in (1, 2):
        library(weft, "call_loading.c", f"-DPLUGIN={number}", name=f"private/libplugin{number}.so")
    opener = library(weft, "call_loading.c", "-DOPENER", "-Wl,-rpath,$ORIGIN/private",
                     "-Wl,--enable-new-dtags", name="libopener.so")
    layers = [library(weft, "call_loading.c", f"-DLAYER={number}") for number in (1, 2, 3)]
    return weft.compile("call_loading.c", opener, "-Wl,--no-as-needed", *layers, link=None,
                        name="loading")


def test_the_loader_answers_as_it_would_and_late_libraries_are_seen(weft):
    plugins = ["libplugin1.so", "libplugin2.so", "libplugin1.so", "libabsent.so"]
    trace = weft.record_unchanged(loading_program(weft), *plugins, options=["--calls", "*"])
    lines = trace.result.stdout.splitlines()
    assert lines[:9:3] == ["1", "2", "1"] and lines[-1] == "321"
    assert call_counts(trace, "name IN ('getppid', 'getuid', 'plugin_work', 'layered')") \
        == {"getppid": 3, "getuid": 3, "plugin_work": 3, "layered": 3}


def test_a_child_that_is_forked_during_a_lookup_can_load_libraries(weft):
    trace = weft.record(loading_program(weft), "fork",
                        options=["--no-sample", "--calls", "layered"])
    assert trace.result.stdout == "0\n"


@needs("sqlite3")
def test_the_report_ranks_the_calls_of_sqlite(weft):
    trace = weft.record_unchanged(
        "sqlite3", ":memory:", "SELECT value FROM generate_series(1, 500)",
        "SELECT sum(value) FROM generate_series(1, 200000)",
        options=["--calls", "sqlite3_*,!sqlite3_result*,read"])
    rows = trace.report_json("calls")["calls"]
    assert (rows[0]["name"], rows[0]["count"]) == ("sqlite3_step", 501 + 2)
    assert {row["name"]: (row["count"], row["total_ns"], row["self_ns"]) for row in rows} == {
        name: tuple(sums) for name, *sums in trace.rows(
            "SELECT name, count(*), sum(dur_ns), sum(self_ns) FROM calls GROUP BY name")}
    assert "sqlite3_step" in trace.report("summary")


@pytest.mark.parametrize("command", [
    pytest.param(["lua5.4", "-e", "print(pcall(error, 'x'), #string.rep('ab', 99))"],
                 marks=needs("lua5.4")),
    ["sh", "-c", f"sort {WORKLOADS}/heap.c | uniq | cksum; exit 3"],
    ["python3", "-c", "import ctypes, sqlite3, subprocess, zlib; subprocess.run('pwd');"
     "print(zlib.crc32(b'a'), ctypes.CDLL(None).abs(-1), sqlite3.sqlite_version)"],
], ids=["lua", "shell", "python"])
def test_real_programs_run_with_every_call_hooked(weft, command):
    trace = weft.record_unchanged(*command, options=["--calls", "*", "--heap"])
    assert len(call_counts(trace)) > 10 and "calls" not in trace.losses()
