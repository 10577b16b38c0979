"""The frames of Lua 5.1 to 5.4 and of LuaJIT."""
import pytest

from harness import needs, run
from sampling import in_order, needs_perf
from scripts import (SCRIPTS, assert_shares_are_the_scripts_own, folded, last_of, line_of, names,
                     stacks_of, through)

SCENES = SCRIPTS / "scenes.lua"
PUC = [pytest.param([f"lua5.{minor}"], id=f"5.{minor}", marks=needs(f"lua5.{minor}"))
       for minor in range(1, 5)]
JIT = [pytest.param(command, id="".join(command), marks=needs("luajit"))
       for command in (["luajit"], ["luajit", "-joff"])]
every_lua = pytest.mark.parametrize("lua", PUC + JIT)


@needs_perf
@every_lua
def test_functions_that_alternate_get_their_own_shares(weft, lua):
    trace = weft.record(*lua, SCENES, "alternate")
    stacks = assert_shares_are_the_scripts_own(trace, "alpha", "Store:beta")
    outer = ["<main chunk>", "scenes.alternate"]
    for stack in through(stacks, "alpha"):
        assert names(stack, "lua") == [*outer, "alpha"]
    for stack in through(stacks, "Store:beta"):
        assert names(stack, "lua") == [*outer, "worker", "Store:beta"]
        assert [frame.line for frame in stack if frame.language == "lua"][1:3] == [
            line_of(SCENES, "resumes"), line_of(SCENES, "resumed")]
    [alpha] = [row for row in trace.report_json("cpu")["functions"] if row["function"] == "alpha"]
    assert alpha["file"] == str(SCENES)
    if lua != ["luajit"]:  # a compiled trace has only its function's first line
        assert alpha["line"] == line_of(SCENES, "adds")


@needs_perf
@every_lua
def test_without_its_source_a_function_is_named_by_its_call(weft, lua):
    source = """
        local t = {}
        function t.field() for i = 1, 1e5 do t[1] = i end end
        function t:method() t.field() return 1 end
        function global() t:method() return 1 end
        local function upvalue() global() return 1 end
        local function outer() upvalue() return 1 end
        while os.clock() < 0.15 do outer() end"""
    trace = weft.record(*lua, "-e", f"(loadstring or load)([[{source}]], '=packed')()")
    path = max(folded(trace, "--frames", "script").items(), key=lambda item: item[1])[0]
    assert path[-5:] == ("outer", "upvalue", "global", "method", "field")


@needs_perf
@pytest.mark.parametrize("has_source", [True, False])
def test_callbacks_are_told_apart(weft, has_source):
    source = """local function spin(f) local t = os.clock() repeat f() until os.clock() > t+.1 end
        spin(function() for i = 1, 1e5 do end end)
        spin(function() for i = 1, 1e5 do end end)"""
    (weft.folder / "app.lua").write_text(source)
    script = ["app.lua"] if has_source else ["-e", f"load([[{source}]], '=packed')()"]
    rows = weft.record("lua5.4", *script).report_json("cpu")["functions"]
    assert {row["function"] for row in rows[:2]} == (
        {"<function at line 2>", "<function at line 3>"} if has_source else {"f", "f (line 3)"})


@pytest.mark.parametrize("lua", PUC)
def test_memory_is_charged_to_lines(weft, lua):
    trace = weft.record(*lua, SCENES, "allocate", options=["--heap", "--no-sample"])
    stacks = stacks_of(trace, "allocations WHERE size - 70001 BETWEEN 0 AND 64")
    assert stacks and {last_of(stack, "lua")[:2] for stack in stacks} == {
        ("scenes.allocate", line_of(SCENES, "allocates"))}


@every_lua
@pytest.mark.parametrize("options", [[], ["--heap", "--waits"]], ids=["plain", "hooks"])
def test_the_interpreter_runs_unchanged_at_a_high_rate(weft, lua, options):
    # Stacks that are freed then go back to the kernel at once.
    trace = weft.record_unchanged(*lua, SCENES, "churn", options=["--sample", "10000", *options],
                                  env={"MALLOC_MMAP_THRESHOLD_": "4096"})
    assert trace.value("SELECT count(*) FROM stacks WHERE function = 'recurse'")


def host_linked_with(weft, package, library, way):
    flags = run(["pkg-config", "--cflags", package]).stdout.split()
    link = {"shared": [f"-l{library}"], "static": [f"-l:lib{library}.a"],
            "stripped": [f"-l:lib{library}.a", "-rdynamic", "-s"]}[way]
    return weft.compile("lua_host.c", *flags, *link, "-lm", link=None)


@needs_perf
@pytest.mark.parametrize("way", ["static", "shared"])
@pytest.mark.parametrize("package, library", [
    ("lua5.1", "lua5.1"), ("lua5.4", "lua5.4"), ("luajit", "luajit-5.1")])
def test_an_engine_and_its_scripts_call_each_other(weft, package, library, way):
    trace = weft.record(host_linked_with(weft, package, library, way), SCENES, "hosted",
                        options=["--waits"])
    shown = {path[path.index("run_script"):]: count for path, count in folded(
        trace, "--fold-inlined").items() if "run_script" in path}
    script = ("run_script", "<main chunk>", "scenes.hosted")
    for path in [(*script, "host_calls"), (*script, "host_calls", "callback", "alpha"),
                 ("run_script", "run_coroutine", "on_resume", "Store:beta")]:
        assert shown.get(path, 0) > 30, shown
    [wait] = through(stacks_of(trace, "waits WHERE NOT preempted"), "host_sleeps")
    assert in_order(names(wait), *script, "host_sleeps", "usleep")
    assert last_of(wait, "lua").line == line_of(SCENES, "sleeps")


@needs_perf
def test_an_interpreter_without_names_is_folded_too(weft):
    trace = weft.record(host_linked_with(weft, "lua5.4", "lua5.4", "stripped"), SCENES, "hosted")
    rows = trace.report_json("cpu")["functions"]
    assert {"alpha", "Store:beta"} <= {row["function"] for row in rows[:3]}
