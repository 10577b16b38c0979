"""Names and stacks of generated code."""
import platform
from pathlib import Path

import pytest

from harness import needs, needs_root, run
from sampling import as_root_and_user, in_order, needs_command, needs_perf, notes_of
from scripts import SCRIPTS, folded, names, stacks_of, through
from test_python import newer

pytestmark = [needs_perf, pytest.mark.skipif(platform.machine() != "x86_64", reason="x86-64 code")]
BUSY_SCRIPT = """
    function inner(n) { let sum = 0; for (let i = 0; i < n; i++) sum += i % 7; return sum; }
    function outer() { for (const end = Date.now() + 400; Date.now() < end; ) inner(1e6); }
    outer();"""


def record(weft, *command, **options):
    """Removes the maps that it has left."""
    trace = weft.record(*command, **options)
    for (pid,) in trace.rows("SELECT pid FROM processes"):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    return trace


def generated_callers(trace, work):
    stacks = through(stacks_of(trace, "samples"), work)
    assert len(stacks) > 50
    for stack in stacks:
        assert in_order(names(stack), "_start", "main", "enter", *names(stack, "jit"), work)
    return {frame[:2] for stack in stacks for frame in stack if frame.language == "jit"}


@as_root_and_user
@pytest.mark.parametrize("scene", ["map", "frameless", "mapped_twice", "damaged", "beside_dump"])
def test_an_address_that_is_used_again_has_each_name_in_its_time(weft, user, scene):
    trace = record(weft, weft.compile("jit.c", link=None), scene, prefix=user)
    assert generated_callers(trace, "first_work") == {("first name", None)}
    assert generated_callers(trace, "second_work") == {("second name", None)}


def test_a_dump_has_lines_too(weft):
    trace = record(weft, weft.compile("jit.c", link=None), "dump")
    assert generated_callers(trace, "first_work") == {("first name", 11)}
    assert generated_callers(trace, "second_work") == {("second name", 22)}


def test_a_map_that_is_written_at_the_end(weft):
    trace = record(weft, weft.compile("jit.c", link=None), "at_exit")
    assert generated_callers(trace, "first_work") == {("first name", None)}


@needs_root
def test_another_users_map_is_not_trusted(weft):
    trace = record(weft, weft.compile("jit.c", link=None), "planted")
    assert generated_callers(trace, "first_work") == {("[generated]", None)}
    assert "belongs to another user" in notes_of(trace)


@needs_command("unshare", "--pid", "--mount", "--fork", "true")
def test_a_map_inside_a_container(weft):
    # The test's own folder is in /tmp, so the program is started by its descriptor.
    script = 'exec 9<"$0"; mount -t tmpfs none /tmp; cp /dev/fd/9 /tmp/jit; exec /tmp/jit map'
    trace = record(weft, "unshare", "--pid", "--mount", "--fork", "sh", "-c", script,
                   weft.compile("jit.c", link=None))
    assert trace.result.stdout == "/tmp/perf-1.map\n"
    assert generated_callers(trace, "second_work") == {("second name", None)}


@needs("node")
@pytest.mark.parametrize("switch", ["--perf-basic-prof", "--perf-prof"])
def test_node(weft, switch):
    trace = record(weft, "node", switch, "-e", BUSY_SCRIPT)
    [top, *_] = trace.report_json("cpu")["functions"]
    assert ("inner" in top["function"] or "outer" in top["function"]) and top["self_share"] > 0.5
    hot = through(stacks_of(trace, "samples"), top["function"])
    assert sum(names(stack)[0] == "_start" for stack in hot) > 0.98 * len(hot)
    assert "has no names" not in notes_of(trace)


@needs("node")
def test_the_summary_names_the_switch_that_is_missing(weft):
    assert "--perf-basic-prof" in record(weft, "node", "-e", BUSY_SCRIPT).report("summary")


@pytest.mark.parametrize("python", [newer("3.12"), newer("3.14")])
def test_pythons_own_trampolines(weft, python):
    command = [python, "-X", "perf", SCRIPTS / "scenes.py", "hog"]
    stacks = stacks_of(record(weft, *command, options=["--no-scripts"]), "samples")
    hot = through(stacks, f"py::spin:{SCRIPTS}/scenes.py")
    assert len(hot) > 80 and all(names(stack)[0] == "_start" for stack in hot)
    shown = folded(record(weft, *command))
    assert max(shown, key=shown.get)[-3:] == ("<module>", "hog", "spin")


@pytest.mark.slow
@needs("java", "javac")
def test_the_jvm(weft):
    (weft.folder / "Busy.java").write_text("""class Busy {
        static long inner(int n) { long sum = 0; while (n-- > 0) sum += n % 7; return sum; }
        public static void main(String[] a) { for (int i = 0; i < 900; i++) inner(1000000); } }""")
    run(["javac", "Busy.java"], cwd=weft.folder)
    advice = notes_of(record(weft, "java", "Busy"))
    switches = [word for word in advice.split() if word.startswith("-XX")]
    trace = record(weft, "java", *switches, "Busy")
    [top, *_] = trace.report_json("cpu")["functions"]
    assert "Busy." in top["function"]
    hot = through(stacks_of(trace, "samples"), top["function"])
    assert sum("JavaMain" in names(stack) for stack in hot) > 0.98 * len(hot)
