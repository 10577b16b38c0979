"""--heap on allocators that no preloaded function can stand in front of."""
import glob

import pytest

from harness import AS_ORDINARY_USER, needs, run
from test_heap import HEAP, allocator, check_every_form, compile_allocations

STATIC = ["-l:libjemalloc_pic.a", "-lm"]
EXPECTED = {"churn": (2000, 0), "keep": (2, 135), "lose": (10, 400_000)}


def own_blocks(trace):
    return {function: (count, live) for function, count, live in trace.rows("""
        SELECT function, count(*), sum(iif(freed_ns IS NULL, size, 0))
        FROM allocations JOIN stacks USING (stack) WHERE function IN ('churn', 'keep', 'lose')
        GROUP BY 1""")}


def with_prefix(weft, prefix):
    """jemalloc as Redis and Rust build it, beside libc's malloc."""
    [archive] = glob.glob("/usr/lib/*/libjemalloc_pic.a")
    names = run(["nm", "--defined-only", "--extern-only", archive]).stdout.split()
    public = {name for name in names if name.isidentifier() and len(name) > 1 and
              name.islower() and not name.startswith("je_") or name.startswith("_Z")}
    (weft.folder / "names").write_text("".join(f"{name} {prefix}{name}\n" for name in public))
    run(["objcopy", f"--redefine-syms={weft.folder}/names", archive, weft.folder / "prefixed.a"])
    return [*(f"-D{name}={prefix}{name}" for name in ("mallocx", "rallocx", "sdallocx")),
            weft.folder / "prefixed.a", "-lm"]


@pytest.mark.parametrize("way", ["shared", "mimalloc", "static", "inlined", "je_", "_rjem_"])
def test_an_allocators_own_functions_are_recorded(weft, way):
    allocator(weft, "jemalloc")
    flags = {"shared": ["-ljemalloc"], "mimalloc": ["-DMIMALLOC", "-lmimalloc"], "static": STATIC,
             "inlined": ["-DINLINED", *STATIC]}
    program = weft.compile("linked_allocator.c", *(flags.get(way) or with_prefix(weft, way)),
                           link=None, name="program")
    trace = weft.record_unchanged(program, options=HEAP, prefix=AS_ORDINARY_USER)
    assert own_blocks(trace) == EXPECTED and trace.losses() == {}
    report = trace.report_json("leaks")
    assert report["unseen"] == []
    assert [(row["function"], row["blocks"]) for row in report["leaks"]] == [("lose", 10)]
    assert trace.value("SELECT count(*) FROM allocations WHERE pool = 'mmap'") == 0


def test_every_form_reaches_a_linked_in_malloc(weft):
    allocator(weft, "jemalloc")
    trace = weft.record_unchanged(compile_allocations(weft, *STATIC), "fail", options=HEAP)
    check_every_form(trace)
    assert trace.losses() == {}


def test_a_stripped_executable_is_named(weft):
    allocator(weft, "jemalloc")
    program = weft.compile("linked_allocator.c", *with_prefix(weft, "je_"), "-s", link=None,
                           name="program")
    [row] = weft.record_unchanged(program, options=HEAP).report_json("heap")["unseen"]
    assert row["why"] == "program has jemalloc linked in, and no symbols by which to find it"


@needs("strace")
def test_it_is_named_where_ptrace_is_refused(weft):
    allocator(weft, "jemalloc")
    program = weft.compile("linked_allocator.c", *STATIC, link=None)
    trace = weft.record_unchanged("strace", "-o", "/dev/null", program, options=HEAP)
    [row] = trace.report_json("heap")["unseen"]
    assert "ptrace was refused" in row["why"]
