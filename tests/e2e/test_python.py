"""CPython's frames in samples, waits, locks and allocations."""
import pytest

from harness import AS_ORDINARY_USER, ROOT, SANITIZED, needs_root, run
from sampling import as_root_and_user, in_order, needs_perf, notes_of
from scripts import (SCRIPTS, assert_shares_are_the_scripts_own, last_of, line_of, names, stacks_of,
                     through)

DEBIANS = "/usr/bin/python3"


def newer(version):
    path = ROOT / "build" / "pythons" / version / "bin" / "python"
    return pytest.param(path, id=version, marks=[
        pytest.mark.skipif(not path.exists(), reason="not installed: conda-forge's Pythons"),
        pytest.mark.skipif(SANITIZED, reason="is the same in every build")])


WITH_GIL = [pytest.param(DEBIANS, id="debian"), *map(newer, ["3.12", "3.13", "3.14"])]
every_python = pytest.mark.parametrize("python", [*WITH_GIL, newer("3.13t"), newer("3.14t")])


def line(comment):
    return line_of(SCRIPTS / "scenes.py", comment)


def record(weft, scene, python=DEBIANS, *options, **run_options):
    """From a copy that any user can read."""
    script = weft.folder / "scenes.py"
    script.write_text((SCRIPTS / "scenes.py").read_text())
    return weft.record(python, script, scene, options=options, **run_options)


@needs_perf
@every_python
def test_functions_that_alternate_get_their_own_shares(weft, python):
    trace = record(weft, "alternate", python)
    stacks = assert_shares_are_the_scripts_own(trace, "alpha", "beta")
    for stack in through(stacks, "spin"):
        *outer, caller, _ = [frame for frame in stack if frame.language == "python"]
        assert caller.function in ("alpha", "beta") and names(outer) == ["<module>", "alternate"]
        assert outer[1].line == line("alternates")
        assert outer[1].file == str(weft.folder / "scenes.py")
    top = trace.report_json("cpu")["functions"][0]
    assert top["function"] == "spin" and top["line"] in (line("spins"), line("spins") + 1)
    assert top["self_share"] > 0.7
    assert trace.report_json("cpu")["unrecorded_ns"] < 50e6 and not trace.losses()


@pytest.mark.parametrize("way", ["user", "container"])
def test_without_privileges_or_perf_events(weft, container, way):
    trace = record(weft, "hog", prefix=AS_ORDINARY_USER if way == "user" else container)
    stacks = through(stacks_of(trace, "samples"), "spin")
    assert len(stacks) > 20
    assert {tuple(names(stack, "python")) for stack in stacks} == {("<module>", "hog", "spin")}


@needs_perf
@every_python
def test_frames_interleave_through_extensions_and_callbacks(weft, python):
    stacks = stacks_of(record(weft, "through_c", python), "samples")
    called_back = through(stacks, "spin")
    assert len(called_back) > 40
    for stack in called_back:
        assert in_order(names(stack), "through_c", "ffi_call", "qsort_r", "compare", "steps",
                        "Größe.__init__", "spin") or in_order(
            names(stack), "through_c", "ffi_call", "__qsort_r", "compare", "steps", "spin")
        assert names(stack, "python") == [
            "<module>", "through_c", "compare", "steps", "Größe.__init__", "spin"]
    compressing = through(stacks, "deflate")
    assert len(compressing) > 40
    assert {last_of(stack, "python").line for stack in compressing if names(stack, "python")} == {
        line("compresses")}


@needs_perf
@needs_root
def test_a_stack_goes_on_into_the_kernel(weft):
    stacks = through(stacks_of(record(weft, "in_kernel"), "samples WHERE in_kernel"), "vfs_readv")
    named = [stack for stack in stacks if names(stack, "python")]
    assert len(named) >= 0.95 * len(stacks) > 100
    assert {last_of(stack, "python").line for stack in named} == {line("reads")}


@needs_perf
@as_root_and_user
def test_each_wait_has_its_line(weft, user):
    trace = record(weft, "sleep", DEBIANS, "--waits", prefix=user)
    stacks = stacks_of(trace, "waits WHERE NOT preempted AND dur_ns > 25e6 ORDER BY start_ns")
    stacks = through(stacks, "sleep")
    assert [last_of(stack, "python").line for stack in stacks] == [
        line("sleeps briefly"), line("sleeps longer")]
    assert all(bool(names(stack, "kernel")) == (not user) for stack in stacks)
    report = trace.report_json("waits")
    assert {line("sleeps briefly"), line("sleeps longer")} <= {
        place["line"] for place in report["blocked"] + report["idle"]}


@pytest.mark.parametrize("python", WITH_GIL)
def test_a_wait_for_the_gil_is_a_lock_wait_with_its_holder(weft, python):
    trace = record(weft, "contend", python, "--locks", "--waits")
    report = trace.report_json("locks")
    assert report["locks"][0]["name"] == "GIL" and report["locks"][0]["total_ns"] > 200e6
    for side in "holders", "waiters":
        assert "spin < hog" in report["details"][0][side][0]["calls"]
    assert not trace.value("SELECT count(*) FROM lock_waits WHERE name = 'GIL' AND dur_ns > 4e6 "
                           "AND (holder IS NULL OR holder = thread)")


@every_python
def test_memory_is_charged_to_lines(weft, python):
    # The allocator of a free-threaded build cannot be replaced, and only maps its arenas.
    if "t" in str(python).split("/")[-3]:
        assert "arenas" in notes_of(record(weft, "allocate", python, "--heap"))
        return
    trace = record(weft, "allocate", python, "--heap", "--no-sample")
    lines = [last_of(stack, "python").line for stack in stacks_of(
        trace, "allocations WHERE size - 70001 BETWEEN 0 AND 64 OR size - 90001 BETWEEN 0 AND 64 "
               "ORDER BY size")]
    assert lines == [line("allocates")] * 10 + [line("allocates more")]
    assert "PYTHONMALLOC=malloc" in trace.report("heap")
    assert line("allocates") in [site["line"] for site in trace.report_json("heap")["peak"]]


def test_with_the_allocator_replaced_nothing_is_hidden(weft):
    trace = record(weft, "allocate", DEBIANS, "--heap", env={"PYTHONMALLOC": "malloc"})
    assert "arenas" not in notes_of(trace)


@pytest.mark.parametrize("python", WITH_GIL)
def test_a_function_in_the_memory_of_another_has_its_own_name(weft, python):
    trace = record(weft, "generate", python, "--heap", "--no-sample")
    stacks = stacks_of(trace, "allocations WHERE size BETWEEN 100000 AND 100300 ORDER BY size")
    assert [last_of(stack, "python")[::3] for stack in through(stacks, "generate")] == [
        (f"made{number}", f"<{number}>") for number in range(200)]


def test_of_a_deep_recursion_the_innermost_frames_are_kept(weft):
    trace = record(weft, "recurse", DEBIANS, "--heap", "--no-sample")
    [stack] = stacks_of(trace, "allocations WHERE size - 123456 BETWEEN 0 AND 64")
    assert names(stack, "python") == ["recurse"] * 1023 and "[truncated]" in names(stack)


@needs_perf
def test_a_forked_child_and_a_new_image_have_frames(weft):
    stacks = through(stacks_of(record(weft, "fork"), "samples"), "spin")
    assert len(through(stacks, "fork")) > 80 and len(through(stacks, "hog")) > 80


@every_python
@pytest.mark.parametrize("options", [[], ["--heap", "--locks", "--waits"]], ids=["plain", "hooks"])
def test_the_interpreter_runs_unchanged_at_a_high_rate(weft, python, options):
    trace = record(weft, "churn", python, "--sample", "10000", *options)
    assert trace.result.stdout == "done\n"
    assert trace.value("SELECT count(*) FROM stacks WHERE function = 'churn.<locals>.brief'")


@needs_perf
def test_python_that_an_engine_loads_late_on_another_thread(weft):
    code = f"import sys; sys.path.append('{SCRIPTS}'); import scenes; scenes.hog()"
    version = run([DEBIANS, "-c", "import sys; print(sys.version_info.minor)"]).stdout.strip()
    trace = weft.record_unchanged(
        weft.compile("python_host.c", link=None), f"libpython3.{version}.so.1.0", code,
        env={"PYTHONDONTWRITEBYTECODE": "1", "PYTHONHOME": "/usr"})
    stacks = through(stacks_of(trace, "samples"), "hog")
    assert len(stacks) > 80
    assert all(in_order(names(stack), "engine_thread", "<module>", "hog") for stack in stacks)


@pytest.mark.parametrize("python", [newer("3.10")])
def test_an_unknown_version_has_native_frames_and_says_so(weft, python):
    trace = record(weft, "hog", python)
    assert notes_of(trace).count("Python before 3.11 has only native frames") == 1
    assert through(stacks_of(trace, "samples"), "_PyEval_EvalFrameDefault")


def test_no_scripts_leaves_the_interpreter_alone(weft):
    trace = record(weft, "hog", DEBIANS, "--no-scripts", "--heap")
    assert trace.value("SELECT count(*) FROM stacks WHERE function = '_PyEval_EvalFrameDefault'")
    assert not trace.value("SELECT count(*) FROM stacks WHERE language = 'python'")


@needs_perf
def test_a_cut_and_a_flight_recording_keep_the_frames(weft):
    trace, cut = record(weft, "hog"), weft.new_trace()
    weft.run("cut", trace.path, "--from", "50ms", "-o", cut.path)
    for each in cut, record(weft, "hog", DEBIANS, "--last", "4m"):
        assert each.report_json("cpu")["functions"][0]["function"] == "spin"
        assert each.value("SELECT count(*) FROM stacks WHERE language = 'python'")
