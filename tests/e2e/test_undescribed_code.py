"""Stacks and names of code that has no unwind tables or no symbols."""
import platform

import pytest

from harness import needs_root
from sampling import needs_command, needs_perf, samples_of

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="x86-64 assembly")
with_and_without_frame_pointers = pytest.mark.parametrize(
    "flag", ["-fno-omit-frame-pointer", "-fomit-frame-pointer"])


def samples_in(trace, routine):
    samples = [sample for sample in samples_of(trace) if sample.functions[0] == routine]
    assert len(samples) > 5
    return samples


@with_and_without_frame_pointers
@pytest.mark.parametrize("by_timer", [pytest.param(False, marks=needs_perf), True])
@pytest.mark.parametrize("kind, routine", [("pushes", "pushes"), ("reserves", "reserves"),
                                           ("has_frame", "has_frame"), ("indirect", "pushes")])
def test_assembly_keeps_its_caller(weft, container, by_timer, flag, kind, routine):
    trace = weft.record(weft.compile("cpu_assembly.c", flag, link=None), kind,
                        prefix=container if by_timer else [])
    for sample in samples_in(trace, routine):
        assert sample.complete and sample.functions[1:4] == ["caller", "outer", "main"]


@needs_perf
@with_and_without_frame_pointers
def test_a_caller_that_cannot_be_proven_is_not_skipped(weft, flag):
    trace = weft.record(weft.compile("cpu_assembly.c", flag, link=None), "twice-indirect")
    for sample in samples_in(trace, "pushes"):
        assert sample.functions[1:2] == (["caller"] if sample.complete else [])


@with_and_without_frame_pointers
def test_an_allocation_from_assembly_keeps_its_caller(weft, flag):
    trace = weft.record(weft.compile("cpu_assembly.c", flag, link=None), "allocates",
                        options=["--heap", "--no-sample"])
    functions = [function for (function,) in trace.rows(
        "SELECT function FROM stacks WHERE stack IN "
        "(SELECT stack FROM allocations WHERE size = 4321) ORDER BY stack, depth")]
    assert functions[functions.index("allocates"):][:4] == ["allocates", "caller", "outer", "main"]


def hottest(trace):
    function = trace.report_json("cpu")["functions"][0]
    return function["function"], function["self_share"]


@pytest.mark.parametrize("by_timer", [pytest.param(False, marks=needs_perf), True])
def test_generated_code_is_one_row(weft, container, by_timer):
    trace = weft.record(weft.compile("cpu_assembly.c", link=None), "generated",
                        prefix=container if by_timer else [])
    name, share = hottest(trace)
    assert name == "[generated]" and share > 0.6


@needs_perf
def test_stripped_assembly_is_one_row(weft):
    trace = weft.record(weft.compile("cpu_assembly.c", "-s", link=None), "pushes")
    assert len({sample.functions[0] for sample in samples_of(trace)
                if sample.modules[0].endswith("cpu_assembly")}) <= 3
    name, share = hottest(trace)
    assert name.startswith("cpu_assembly+0x") and share > 0.8


@needs_perf
@needs_root
@needs_command("unshare", "-m", "true")
def test_a_kernel_without_names_is_one_row(weft):
    hidden = ["unshare", "-m", "sh", "-c",
              'mount --bind /dev/null /proc/kallsyms && exec "$@"', "sh"]
    trace = weft.record(weft.compile("cpu_in_kernel.c", link=None), prefix=hidden)
    assert trace.rows("SELECT DISTINCT function FROM stacks WHERE module = '[kernel]'") == [
        ("[kernel]",)]
