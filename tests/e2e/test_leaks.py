"""The scan for leaks at a process's exit, and the resetting of pools."""
import re

import pytest

from harness import (AS_ORDINARY_USER, ROOT, SANITIZED, Trace, both_ways, columns, needs,
                     needs_root, run)
from test_heap import HEAP, allocator

KEPT = {101, 111, 300001, 121, 131, 3 * 4096, 141, 151, 161}
LOST = {100, 110, 300000, 120, 130, 140, 150, 5 * 4096, 50004}


def record(weft, *scene, flags=(), options=(), **run_options):
    return weft.record(weft.compile("leaks.c", *flags), *scene, options=[*HEAP, *options],
                       **run_options)


def sizes(trace, reachable, condition="1"):
    """Of the blocks that the program itself has allocated and left."""
    return {size for size, in trace.rows(
        "SELECT DISTINCT size FROM allocations JOIN threads USING (thread) "
        f"WHERE freed_ns IS NULL AND reachable IS {reachable} AND {condition} AND stack IN "
        "(SELECT stack FROM stacks WHERE depth = 0 AND file LIKE '%leaks.c')")}


def reasons(trace):
    return [row["why"] for row in trace.report_json("leaks")["unscanned"]]


@pytest.mark.parametrize("flags", [[], ["-O0"]])
@pytest.mark.parametrize("way", ["return", "exit", "_exit", "quick_exit"])
def test_each_way_out(weft, way, flags):
    trace = record(weft, way, flags=flags)
    assert (sizes(trace, 1), sizes(trace, 0)) == (
        (KEPT, LOST | {240}) if way == "return" else (KEPT | {171}, LOST))


def test_the_reports_agree_with_sql(weft):
    trace = record(weft, "return")
    report = trace.report_json("leaks")
    lost = {"bytes": sum(LOST) + 4 * 240, "blocks": len(LOST) + 4}
    assert report["total"] == report["lost"] == lost and report["unscanned"] == []
    assert report["reachable_total"] == {"bytes": sum(KEPT), "blocks": len(KEPT)}
    assert sum(pool["lost_bytes"] for pool in trace.report_json("summary")["pools"]) == \
        trace.value("SELECT sum(size) FROM allocations WHERE NOT reachable") == lost["bytes"]
    assert re.match("Lost (.|\n)*Still reachable", trace.report("leaks"))


@both_ways
@pytest.mark.parametrize("prefix", [[], AS_ORDINARY_USER], ids=["as is", "ordinary user"])
@pytest.mark.parametrize("launcher", [[], ["sh", "-c", '"$@"; exit $?', "sh"]],
                         ids=["child", "grandchild"])
def test_other_threads_stacks_registers_and_storage(weft, prefix, launcher, sources):
    trace = weft.record(*launcher, weft.compile("leaks.c"), "threads", options=HEAP + sources,
                        prefix=prefix)
    assert sizes(trace, 1) - {41, 2001} == KEPT | {211, 221, 231}
    assert sizes(trace, 0) == LOST | {210, 240}


def test_threads_go_on_unharmed_if_the_exit_takes_long(weft):
    trace = record(weft, "slow flush")
    assert trace.result.stdout == "flushed\n" and 210 in sizes(trace, 0)


def test_an_exit_after_the_first_thread_has_ended(weft):
    trace = record(weft, "first ends first")
    assert (sizes(trace, 1), sizes(trace, 0)) == (KEPT - {151} | {171}, LOST | {151})


def test_an_exit_on_a_fiber(weft):
    assert sizes(record(weft, "fiber"), 1) >= KEPT | {171, 401, 100001}


def test_a_forked_child_keeps_blocks_in_inherited_ones(weft):
    trace = record(weft, "children")
    assert (sizes(trace, 1, "process > 1"), sizes(trace, 0, "process > 1")) == ({321}, {330, 344})
    assert sizes(trace, 0, "process = 1") == LOST | {240}


@pytest.mark.parametrize("name", ["jemalloc", "mimalloc", "tcmalloc_minimal"])
def test_other_allocators(weft, name):
    trace = record(weft, "threads", flags=["-Wl,--no-as-needed", allocator(weft, name)])
    assert sizes(trace, 1) >= KEPT | {211, 221, 231}
    # A pointer to the end of a neighbour is one to the mapping.
    assert sizes(trace, 0) | {5 * 4096} == LOST | {210, 240}


def test_a_million_blocks_in_two_lists(weft):
    trace = record(weft, "many")
    assert trace.rows(
        "SELECT size, reachable, count(*) FROM allocations WHERE size IN (60, 61) GROUP BY 1, 2"
    ) == [(60, 0, 500000), (61, 1, 500000)]
    # The pause is weft's doing.
    assert trace.value("SELECT total(dur_ns) FROM waits WHERE NOT preempted AND start_ns > "
                       "(SELECT max(time_ns) FROM allocations)") < 10e6


def test_the_blocks_of_pools(weft):
    trace = record(weft, "pools")
    assert trace.rows("SELECT size, reachable FROM allocations WHERE pool IN ('arena', 'handles') "
                      "ORDER BY 1") == [(40, 0), (41, 1), (51, 1), (77, None)]
    assert columns(trace.report_json("leaks")["unscanned"], "bytes") == [(77,)]


@pytest.mark.parametrize("scene, arguments, why", [
    ("kill", {"status": 137}, "was killed"),
    ("raw", {}, "did not end by libc's exit"),
    ("return", {"options": ["--heap-sample", "1k"]}, "was sampled"),
    ("secret", {"prefix": AS_ORDINARY_USER}, "may not read")])
def test_the_report_starts_with_why_there_was_no_scan(weft, scene, arguments, why):
    trace = record(weft, scene, **arguments)
    assert trace.value("SELECT count(reachable) FROM allocations") == 0
    heading, line = trace.report("leaks").splitlines()[:2]
    assert heading.startswith("Never freed") and "Not scanned" in line and why in line


@needs_root
def test_threads_in_a_pid_namespace(weft):
    trace = weft.record("unshare", "-pf", weft.compile("leaks.c"), "threads", options=HEAP)
    assert sizes(trace, 0) == LOST | {210, 240}


@needs("strace")
def test_threads_that_a_debugger_has_cannot_be_stopped(weft):
    trace = weft.record("strace", "-f", "-o", "/dev/null", "-e", "trace=none",
                        weft.compile("leaks.c"), "threads", options=HEAP)
    assert "ptrace was refused" in reasons(trace)[0]


def test_a_cut_keeps_the_scan_only_with_the_exit(weft):
    whole = record(weft, "threads")
    middle = whole.value("SELECT time_ns FROM allocations WHERE size = 210")

    def cut(option):
        path = weft.new_trace()
        weft.run("cut", whole.path, option, f"{middle}ns", "-o", path)
        return Trace(weft, path)
    assert sizes(cut("--from"), 0) == sizes(whole, 0) and sizes(cut("--from"), 1) >= KEPT
    assert reasons(cut("--to")) == ["the process still ran when the trace ended"]


@needs("valgrind", "sqlite3", "git", "sort")
@pytest.mark.skipif(SANITIZED, reason="valgrind is slow")
@pytest.mark.parametrize("command", [["sqlite3", ":memory:", "SELECT 1"], ["git", "--version"],
                                     ["sort", "/etc/passwd"]])
def test_what_is_lost_agrees_with_valgrind(weft, command):
    summary = run(["valgrind", "--run-libc-freeres=no", *command]).stderr.replace(",", "")
    lost = sum(map(int, re.findall(r"(?:definitely|indirectly) lost: (\d+)", summary)))
    assert weft.record(*command, options=HEAP).report_json("leaks")["total"]["bytes"] == lost


def test_a_pool_is_reset(weft):
    trace = weft.record(weft.compile("pool_reset.c", "-DTRACY_ENABLE",
                                     f"-I{ROOT}/include/weft/compat"))
    assert columns(trace.report_json("heap")["pools"], "pool", "peak_bytes", "growth_bytes") == [
        ("other", 5, 5), ("arena", 64 << 10, 0)]
    assert trace.losses() == {} and reasons(trace) == ["the scan needs --heap"]


@pytest.mark.parametrize("kind", ["summary", "heap", "leaks"])
def test_every_heap_report_names_what_it_cannot_see(weft, kind):
    own = weft.compile("own_allocator.c", "-fno-builtin", link=None, name="own")
    static = weft.compile("hello.c", "-static", link=None, name="static")
    trace = weft.record("sh", "-c", f"{own}; {static}; true", options=HEAP)
    assert [row["command"] for row in trace.report_json(kind)["unseen"]] == [str(own), str(static)]
    assert re.search(r"cannot see .* own \(\d+\): free in own cannot be patched",
                     trace.report(kind))
