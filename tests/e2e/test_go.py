"""Go's names, lines and stacks come from its own tables, which stripping leaves alone."""
import os

import pytest

from harness import BUILD, PROGRAMS, needs, needs_root, run
from sampling import needs_perf
from scripts import line_of, names, stacks_of, through

GO = os.environ.get("WEFT_TEST_GO", "go")
SOURCE = PROGRAMS / "busy.go"


def built(weft, *flags):
    run([GO, "build", *flags, "-o", weft.folder / "busy", SOURCE],
        env={"GOCACHE": str(BUILD.parent / "go-cache"), "HOME": str(weft.folder)})
    return weft.folder / "busy"


@needs(GO)
@needs_perf
@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"], ["-ldflags=-s -w", "-buildmode=pie"]],
                         ids=["whole", "stripped", "pie"])
def test_names_lines_and_whole_stacks(weft, flags):
    trace = weft.record(built(weft, *flags))
    assert trace.value("SELECT avg(complete) FROM samples") >= 0.99
    stacks = through(stacks_of(trace, "samples WHERE NOT in_kernel"), "main.inner")
    assert len(stacks) > 50
    for stack in stacks:
        assert names(stack)[0] == "runtime.goexit"
        at = names(stack).index("main.work")
        assert [frame[:2] for frame in stack[at + 1:at + 3]] == [
            ("main.outer", line_of(SOURCE, "calls")), ("main.inner", line_of(SOURCE, "multiplies"))]
        assert stack[at].file == str(SOURCE)


@needs(GO)
@needs_perf
@needs_root
def test_the_schedulers_spare_threads_are_idle(weft):
    trace = weft.record(built(weft), options=["--waits"])
    waits = "waits JOIN stacks USING (stack) WHERE NOT preempted AND function = 'runtime.usleep' " \
            "AND stack IN (SELECT stack FROM stacks WHERE function = 'runtime.sysmon')"
    assert trace.rows(f"SELECT DISTINCT idle FROM {waits}") == [(1,)]
    assert "runtime.usleep < runtime.sysmon" in trace.report("waits").partition("\nIdle")[2]


@needs(GO)
@needs_perf
def test_reports_say_what_go_hides(weft):
    trace = weft.record(built(weft), options=["--preset", "server"])
    assert "Go's own locks" in trace.report("locks")
    assert "Only those through libc" in trace.report("io")
