"""--heap on programs whose allocations are known."""
import glob
import re
import statistics

import pytest

from harness import SANITIZED, WORKLOADS, both_ways, needs, run

HEAP = ["--heap"]
C_SIZES = [1001, 1002, 1003, 100004, 1005, 1006, 1008, 1009, 1010, 1011]
CPP_SIZES = [2001, 2002, 2003, 2004, 2005, 2006, 2016, 2048, 2080, 2112, 2144, 2176]


def functions(trace, size):
    """The stack of the blocks of that size, innermost first."""
    return [name for name, in trace.rows(
        "SELECT function FROM stacks WHERE stack = (SELECT stack FROM allocations "
        f"WHERE size = {size}) ORDER BY depth")]


def blocks_of(trace, function):
    return trace.rows(
        "SELECT size, freed_ns IS NOT NULL FROM allocations WHERE pool = 'malloc' AND stack IN "
        f"(SELECT stack FROM stacks WHERE function LIKE '%{function}%') ORDER BY time_ns")


def compile_allocations(weft, *flags):
    return weft.compile("allocations.cpp", "-std=c++17", "-fno-builtin", *flags, link=None)


def check_every_form(trace):
    assert blocks_of(trace, "use_c(") == [(size, 1) for size in C_SIZES]
    assert blocks_of(trace, "use_cpp") == [(size, 1) for size in CPP_SIZES]
    assert trace.value("SELECT count(*) FROM allocations WHERE pool = 'mmap'") == 0
    assert trace.value("SELECT count(*) FROM stacks WHERE module LIKE '%libweft%'") == 0


@both_ways
def test_every_form_and_failure(weft, sources):
    trace = weft.record_unchanged(compile_allocations(weft), "fail", options=HEAP + sources)
    check_every_form(trace)
    assert [block for block in blocks_of(trace, "fail") if block[0] > 3000] == [
        (3001, 0), (3002, 0)]
    assert functions(trace, 4001)[0] == "main" and functions(trace, 4001)[-1] == "_start"
    assert trace.losses() == {}


def allocator(weft, name):
    if name == "layered":
        return weft.compile("layered_allocator.c", "-shared", "-fPIC", "-fno-builtin", link=None)
    found = sorted(glob.glob(f"/usr/lib/*/lib{name}.so.?"))
    return found[0] if found else pytest.skip(f"lib{name} is not installed")


@pytest.mark.parametrize("way", ["linked", "preloaded outside", "in front", "instead"])
@pytest.mark.parametrize("name", ["jemalloc", "mimalloc", "tcmalloc_minimal", "layered"])
def test_other_allocators_still_serve(weft, name, way):
    library = allocator(weft, name)
    command, prefix = [compile_allocations(weft)], []
    glibcs_output = run(command).stdout
    if way == "linked":
        command = [compile_allocations(weft, "-Wl,--no-as-needed", library)]
    elif way == "preloaded outside":
        if SANITIZED:
            pytest.skip("the recorder's AddressSanitizer cannot run beside another allocator")
        prefix = ["env", f"LD_PRELOAD={library}"]
    else:
        rest = ":$LD_PRELOAD" if way == "in front" else ""
        command = ["sh", "-c", f'LD_PRELOAD={library}{rest} exec "$0"', *command]
    trace = weft.record_unchanged(*command, options=HEAP, prefix=prefix)
    assert trace.result.stdout != glibcs_output
    check_every_form(trace)
    assert trace.losses() == {}


def test_a_program_with_a_malloc_of_its_own_is_named(weft):
    program = weft.compile("own_allocator.c", "-fno-builtin", link=None)
    trace = weft.record_unchanged(program, options=HEAP)
    assert "in own_allocator cannot be patched" in trace.report("summary")
    assert trace.value("SELECT count(*) FROM allocations WHERE pool = 'malloc'") == 0


def test_a_static_program_gets_a_message(weft):
    trace = weft.record_unchanged(weft.compile("hello.c", "-static", link=None), options=HEAP)
    assert re.search("--heap cannot see .* statically linked", trace.result.stderr)
    assert "statically linked" in trace.report("heap")


def test_constructors_and_destructors_leave_no_false_leak(weft):
    trace = weft.record_unchanged(weft.compile("teardown.cpp"), options=HEAP)
    assert trace.rows("SELECT size, count(*), count(freed_ns), sum(freed_by = thread), "
                      "count(stack) "
                      "FROM allocations WHERE size IN (101, 777) GROUP BY 1") == [
        (101, 20, 20, 20, 20), (777, 80, 80, 80, 80)]
    assert len(blocks_of(trace, "rearm")) == 60
    assert "No leaks" in trace.report("leaks")
    assert trace.losses() == {}


def record_use(weft, *arguments, options=(), **run_options):
    return weft.record_unchanged(weft.compile("heap_uses.c"), *arguments,
                                 options=[*HEAP, *options], **run_options)


@pytest.mark.parametrize("buffer", ["24m", "64k"])
def test_threads_realloc_and_free_each_others_blocks(weft, buffer):
    # With one arena and no caches an address goes straight to the next thread.
    tunables = "glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0"
    trace = record_use(weft, "exchanges", options=["--buffer", buffer],
                       env={"GLIBC_TUNABLES": tunables})
    assert trace.rows("SELECT count(*), count(freed_ns), sum(freed_ns < time_ns) FROM allocations "
                      "WHERE size IN (2000, 4000, 6000)") == [(400000, 400000, 0)]
    assert trace.losses() == {}


def test_unknown_blocks_forks_and_libraries_out_of_reach(weft):
    plugin = weft.compile("hello.c", "-shared", "-fPIC", link=None)
    trace = record_use(weft, "strangers", plugin)
    assert trace.rows("SELECT size, freed_ns IS NULL, process FROM allocations JOIN threads "
                      "USING (thread) WHERE size BETWEEN 5001 AND 5004 ORDER BY 1") == [
        (5002, 0, 1), (5003, 1, 2), (5004, 1, 1)]
    assert trace.losses() == {"frees of unknown blocks": 1}
    assert re.search("RTLD_DEEPBIND(.|\n)*dlmopen", trace.report("summary"))


def test_sigkill_loses_no_allocation(weft):
    assert record_use(weft, "killed").value(
        "SELECT count(*) FROM allocations WHERE size = 77") == 100000


def test_dropped_events_are_counted_and_stacks_stay_right(weft):
    program = weft.compile(WORKLOADS / "heap.c", link=None)
    trace = weft.record(program, "300000", "varied",
                        options=[*HEAP, "--buffer", "4k", "--on-full", "drop"])
    assert trace.losses()["heap events"] > 0
    assert trace.rows("SELECT DISTINCT function, depth FROM stacks WHERE function IN ('level5', "
                      "'level19') AND stack IN (SELECT stack FROM allocations) ORDER BY 2") == [
        ("level5", 5), ("level19", 19)]
    assert "unreliable" in trace.report("leaks")


def test_deep_stacks_and_large_frames(weft):
    trace = record_use(weft, "depths")
    for size, levels in ((6001, 301), (6003, 300), (6005, 301), (6004, 1)):
        stack = functions(trace, size)
        assert (stack.count("descend"), stack[-1]) == (levels, "_start")
    *kept, outermost = functions(trace, 6002)
    assert (set(kept), outermost) == ({"descend"}, "[truncated]") and len(kept) > 1000


@pytest.mark.parametrize("frames", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_stacks_that_look_alike_are_told_apart(weft, frames):
    program = weft.compile("lookalike_stacks.c", "-fno-builtin", "-fno-ipa-icf", frames, link=None)
    rows = weft.record(program, options=HEAP).rows("""
        SELECT size - 10000, (SELECT group_concat(function) FROM stacks s WHERE s.stack = a.stack)
        FROM (SELECT DISTINCT size, stack FROM allocations WHERE size > 10000) a""")
    assert len(rows) == sum(3**length for length in range(1, 6))
    for chain, stack in rows:
        names = stack.split(",")
        digits = [" small large other_large".split(" ").index(name)
                  for name in names[:names.index("main")]]
        assert int("".join(map(str, digits)), 4) == chain


def test_mappings_and_resident_memory(weft):
    trace = record_use(weft, "mappings", weft.binary)
    assert trace.rows("SELECT size / 4096, freed_ns IS NULL FROM allocations WHERE pool = 'mmap' "
                      "ORDER BY 1") == [(2, 1), (5, 1), (10, 0), (20, 0), (30, 0)]
    assert 64 << 20 < trace.value(
        "SELECT max(value) FROM counters WHERE name = 'resident memory'") < 80 << 20


def innermost(trace, table, column):
    return dict(trace.rows(f"SELECT {column}, (SELECT function FROM stacks s "
                           f"WHERE s.stack = t.stack AND depth = 0) FROM {table} t"))


@pytest.mark.parametrize("link, options",
                         [("static", []), ("shared", []), ("static", ["--stacks"])])
def test_own_pools_and_stacks_on_request(weft, link, options):
    trace = weft.record(weft.compile("heap_uses.c", link=link), "marked", options=options)
    expected = {"with a stack": "marked", "without": "marked" if options else None}
    assert innermost(trace, "zones", "name") == innermost(trace, "messages", "text") == expected
    assert trace.rows("SELECT pool, size, freed_ns IS NULL FROM allocations ORDER BY time_ns") == [
        ("arena", 100, 0), ("handles", 7, 1), ("arena", 50, 1)]
    assert set(innermost(trace, "allocations", "size").values()) == {"marked"}


def test_a_handler_takes_stacks_while_malloc_does(weft):
    trace = record_use(weft, "interrupted")
    assert trace.rows("SELECT DISTINCT size, (SELECT count(*) FROM stacks s "
                      "WHERE s.stack = a.stack "
                      "AND function = 'descend') FROM allocations a WHERE size >= 7000 "
                      "ORDER BY 1") == [(7000 + level, level + 1) for level in range(5)]
    assert innermost(trace, "messages", "text") == {"handler": "take_stack_in_handler"}
    assert trace.value("SELECT count(*) FROM messages WHERE stack NOT IN "
                       "(SELECT stack FROM stacks WHERE function = 'main')") < 25
    assert trace.losses() == {}


def test_a_fiber_whose_stack_has_no_proper_end(weft):
    trace = record_use(weft, "fibers")
    assert functions(trace, 8001)[:4] == ["descend"] * 3 + ["run_fiber"]
    assert functions(trace, 8002)[-1] == "_start"
    assert trace.rows("SELECT count(*), count(DISTINCT stack) FROM allocations WHERE size > 8000 "
                      "AND pool = 'malloc'") == [(20, 2)]


def throwing_plugins(weft):
    return [weft.compile("throwing_plugin.cpp", "-shared", "-fPIC", f"-DWORK={work}",
                         f"-DSIZE={size}", link=None)
            for work, size in (("one", 9001), ("two", 9002))]


@both_ways
def test_a_cpp_plugin_takes_the_place_of_another_in_a_c_program(weft, sources):
    trace = weft.record(weft.compile("heap_uses.c"), "plugins", *throwing_plugins(weft),
                        options=HEAP + sources)
    assert trace.result.stdout == "same address: 1\n"
    assert (blocks_of(trace, "one("), blocks_of(trace, "two(")) == ([(9001, 0)], [(9002, 0)])
    assert trace.losses() == {}


def test_dlopen_throw_and_malloc_on_three_threads(weft):
    trace = record_use(weft, "racing_plugins", *throwing_plugins(weft))
    assert trace.value("SELECT count(*) FROM allocations WHERE size IN (9001, 9002)") == 400
    assert trace.losses() == {}


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer keeps freed memory")
def test_memory_follows_live_blocks_and_stacks(weft):
    program = weft.compile(WORKLOADS / "heap.c", link=None)

    def peaks_kb(count):
        timed = ["time", "-f", "%M"]
        trace = weft.record(program, count, "varied", prefix=timed,
                            options=[*HEAP, "--no-sample", "--buffer", "1m"])
        report = weft.run("report", "heap", trace.path, prefix=timed)
        return [int(result.stderr.split()[-1]) for result in (trace.result, report)]
    for few, many in zip(peaks_kb(200000), peaks_kb(4000000)):
        assert many - few < 8000


@needs("valgrind", "sqlite3", "lua5.4")
@pytest.mark.skipif(SANITIZED, reason="the hooks are the same in both builds, and valgrind is slow")
@pytest.mark.parametrize("command", [
    ["sqlite3", ":memory:", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE "
     "i < 3000) SELECT length(group_concat(hex(i))) FROM n"],
    ["lua5.4", "-e", "local t = {} for i = 1, 5000 do t[i] = {i, i + 1} end print(#t)"]])
def test_totals_agree_with_valgrind(weft, command):
    summary = run(["valgrind", "--run-libc-freeres=no", *command]).stderr.replace(",", "")
    expected = re.search(r"usage: (\d+) allocs (\d+) frees (\d+) bytes", summary).groups()
    assert weft.record_unchanged(*command, options=HEAP).rows(
        "SELECT count(*), count(freed_ns), sum(size) FROM allocations WHERE pool = 'malloc'") == [
        tuple(map(int, expected))]


def test_sampling_estimates_and_pairs(weft):
    program = weft.compile(WORKLOADS / "heap.c", link=None)
    trace = weft.record(program, "2000000", options=["--heap-sample", "16k"])
    [(kept, count, size, left)] = trace.rows(
        "SELECT count(*), sum(weight), sum(weight * size), sum(freed_ns IS NULL) FROM allocations")
    # About 33,000 blocks are kept, which makes these bounds six standard deviations or more.
    assert kept < 40000 and left < 100
    assert count == pytest.approx(2e6, rel=0.05)
    assert size == pytest.approx(2e6 * statistics.mean(range(16, 528)), rel=0.04)
    assert trace.losses() == {}


def test_sampling_follows_reallocs_across_threads(weft):
    trace = record_use(weft, "exchanges", options=["--heap-sample", "8k"])
    [(count, left)] = trace.rows("SELECT sum(weight), sum(freed_ns IS NULL) FROM allocations "
                                 "WHERE size IN (2000, 4000, 6000)")
    assert count == pytest.approx(400000, rel=0.02) and left == 0
    assert trace.losses() == {}
