"""Which frames reports, exports and the viewer's routes show."""
import pytest

from harness import columns, run
from sampling import needs_perf
from scripts import SCRIPTS, folded
from viewing import needs_page, viewing

STACKS = "main;draw;inflate 30\nmain;draw 10\nmain;load;inflate;copy 20\nmain;idle 5\n"


@pytest.fixture
def imported(weft):
    trace = weft.new_trace()
    (weft.folder / "in.folded").write_text(STACKS)
    weft.run("import", "in.folded", "-o", trace.path)
    return trace


@pytest.mark.parametrize("options, paths", [
    (["--hide", "inflate"], {"main;draw": 40, "main;load;copy": 20, "main;idle": 5}),
    (["--hide", "[dl]*a*", "--hide", "main"],
     {"inflate": 30, "[hidden]": 10, "inflate;copy": 20, "idle": 5}),
    (["--focus", "inflate"], {"inflate": 30, "inflate;copy": 20, "[outside the focus]": 15}),
    (["--frames", "script"], {"[no script]": 65}),
])
def test_hiding_and_focusing_lose_no_time(imported, options, paths):
    assert {";".join(path): count for path, count in folded(imported, *options).items()} == paths
    report = imported.report_json("cpu", *options)
    assert sum(row["self_samples"] for row in report["functions"]) == report["samples"]
    assert {row["function"] for row in report["functions"]} == {
        name for path in paths for name in path.split(";")}


def test_a_name_that_no_stack_has_gets_a_warning(imported):
    result = imported.weft.run("report", "cpu", imported.path, "--hide", "inflat")
    assert "no stack has a function or a module named 'inflat'" in result.stderr


@needs_perf
def test_inlined_calls_fold_and_modules_hide(weft):
    trace = weft.record(weft.compile("odd_places.c", link=None), "plain")

    def hottest(*options):
        paths = folded(trace, *options)
        return max(paths, key=paths.get)

    assert hottest()[-3:] == ("leaf", "burn_ms", "spin")
    assert hottest("--fold-inlined")[-2:] == ("middle", "leaf")
    assert hottest("--hide", "burn_ms")[-2:] == ("leaf", "spin")
    assert hottest("--focus", "burn_ms") == ("burn_ms", "spin")
    assert hottest("--hide", "libc.so*")[:2] == ("_start", "main")


@needs_perf
@needs_page
def test_script_frames_native_frames_or_both(weft):
    trace = weft.record("/usr/bin/python3", SCRIPTS / "scenes.py", "through_c")
    expected = {"both": {"compare", "ffi_call"}, "script": {"compare"},
                "native": {"ffi_call", "_PyEval_EvalFrameDefault"},
                "all": {"compare", "ffi_call", "_PyEval_EvalFrameDefault"}}
    with viewing(trace) as client:
        for frames, names in expected.items():
            paths = folded(trace, "--frames", frames)
            path = max((path for path in paths if names <= set(path)), key=paths.get)
            assert set(path) & expected["all"] == names
            rows = trace.report_json("cpu", "--frames", frames, "--top", "all")["functions"]
            answer = client.ask("report", kind="cpu", stack_frames=frames)["report"]["functions"]
            assert columns(answer, "function", "total_ns") == columns(rows, "function", "total_ns")
    shown = "SELECT count(*) FROM samples JOIN stacks ON stacks.stack = {} WHERE function = '{}'"
    for function in "spin", "_PyEval_EvalFrameDefault":
        folded_count, recorded_count = (trace.value(shown.format(stack, function)) for stack in (
            "shown_stack(samples.stack)", "samples.stack"))
        assert (folded_count == recorded_count) == (function == "spin") and recorded_count


@needs_perf
def test_rows_reach_the_users_code_and_differ(weft):
    (weft.folder / "app.py").write_text("""
import threading
def nap(): threading.Event().wait(0.03)
def first(): nap()
def second(): nap()
first(); second()
""")
    trace = weft.record("/usr/bin/python3", "app.py", options=["--waits"])
    rows = [row for row in trace.report("waits", "--depth", "1").splitlines() if "wait <" in row
            and "nap" in row]
    assert len(rows) == 2 and all("Condition.wait < … < nap" in row for row in rows)
    assert {row.split("(via ")[1].split(")")[0] for row in rows} == {"first", "second"}
    assert "nap < first < <module>" in trace.report("waits", "--depth", "all")


@needs_perf
def test_an_extension_is_not_folded_whatever_its_names(weft):
    library = weft.folder / "lib/python3.11/site-packages/fast.so"
    library.parent.mkdir(parents=True)
    (weft.folder / "fast.c").write_text(
        "void PyArray_Sort(void) { for (volatile int i = 0; i < 100000000; i++) ; }")
    run(["gcc", "-shared", "-o", library, weft.folder / "fast.c"])
    trace = weft.record("/usr/bin/python3", "-c",
                        f"import ctypes; ctypes.CDLL('{library}').PyArray_Sort()")
    assert trace.report_json("cpu")["functions"][0]["function"] == "PyArray_Sort"


@needs_perf
def test_the_summary_keeps_the_waits_of_script_functions_apart(weft):
    (weft.folder / "app.py").write_text("""
import threading
def first(): threading.Event().wait(0.2)
def second(): threading.Event().wait(0.1)
first(); second()
""")
    trace = weft.record("/usr/bin/python3", "app.py", options=["--waits"])
    rows = trace.report_json("summary")["blocked"]
    assert [row["count"] for row in rows[:2]] == [1, 1]
    assert "< first <" in rows[0]["calls"] and "< second <" in rows[1]["calls"]
