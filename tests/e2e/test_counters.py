"""--counters and --sample-event, with the events that every machine has.

test_arm_guest.py has those of a processor.
"""
import gzip
import json
import re

import pytest

from annotating import annotate, line_of, totals_of
from calling import CAP_SYS_ADMIN, CAPABILITIES
from harness import AS_ORDINARY_USER, columns, finish, needs, start, wait_until
from sampling import needs_perf

pytestmark = needs_perf
needs_root = pytest.mark.skipif(not CAPABILITIES & CAP_SYS_ADMIN, reason="needs root")
FAULTS = 4000  # that annotated.c makes in `touch`


def record(weft, *options, **more):
    return weft.record_unchanged(weft.compile("annotated.c"), "faults", options=options, **more)


@pytest.mark.parametrize("prefix", [[], pytest.param(AS_ORDINARY_USER, marks=needs_root)],
                         ids=["as is", "ordinary"])
def test_counts_by_function_zone_frame_and_thread(weft, prefix):
    trace = record(weft, "--counters", prefix=prefix)
    report = trace.report_json("counters")
    assert trace.losses() == {}
    assert columns(report["functions"][:1], "function", "page-faults", "context-switches") \
        == [("touch", FAULTS, None)]
    zones = {row["name"]: row for row in report["zones"]}
    assert zones["load"]["page-faults"] == pytest.approx(3000, abs=5)
    assert 10 <= zones["nap"]["context-switches"] < 30
    assert [row["page-faults"] for row in report["frames"] if row["number"] == 6] \
        == [pytest.approx(2100, abs=5)]
    assert report["threads"][1]["page-faults"] == pytest.approx(1000, abs=30)
    assert totals_of(trace)["page-faults"] \
        == trace.value("SELECT sum(count) FROM event_counts WHERE name = 'page-faults'")
    assert (report["counted_in"] == "user mode") == bool(prefix or not CAPABILITIES & CAP_SYS_ADMIN)

    piece = weft.new_trace()
    [(begun, ended)] = trace.rows("SELECT start_ns, start_ns + dur_ns FROM frames WHERE number = 6")
    weft.run("cut", trace.path, "--from", f"{begun}ns", "--to", f"{ended}ns", "-o", piece.path)
    assert totals_of(piece)["page-faults"] == pytest.approx(2100, abs=5)


def test_what_is_not_measured_is_said_once_and_has_no_zero(weft):
    # No processor has both.
    trace = record(weft, "--counters", "iTLB-stores,L1-icache-store-misses")
    assert len(re.findall("no counter of .*iTLB-stores", trace.result.stderr)) == 1
    assert list(totals_of(trace))[-3:] == ["page-faults", "context-switches", "cpu-migrations"]
    assert "iTLB-stores" not in totals_of(trace)
    assert "no counter of" in trace.report("counters")


@needs("perf")
def test_totals_are_those_of_perf_stat_on_the_same_run(weft):
    """perf starts weft's own command, and counts itself too."""
    program = weft.compile("annotated.c")
    trace = weft.record("perf", "stat", "-x,", "-o", "stat", "-e", "page-faults,task-clock",
                        program, "faults", options=["--counters", "task-clock"])
    faults, clock = re.findall(r"^([\d.]+),", (weft.folder / "stat").read_text(), re.MULTILINE)
    ours = trace.report_json("counters", "--thread", "annotated")["events"]
    assert dict(columns(ours, "event", "count"))["page-faults"] \
        == pytest.approx(int(faults), rel=0.01)
    assert totals_of(trace)["task-clock"] > float(clock) * 1e6


def test_samples_of_faults_are_counts_in_every_view(weft):
    trace = record(weft, "--sample-event", "faults/20")
    cpu = trace.report_json("cpu")
    assert cpu["unit"] == "page-faults" and "cpu_ns" not in cpu
    touched = cpu["functions"][0]["self_count"]
    assert cpu["functions"][0]["function"] == "touch" and touched == pytest.approx(FAULTS, rel=0.05)
    assert trace.rows("SELECT DISTINCT event, event_count, weight_ns FROM samples") \
        == [("page-faults", 20, 0)]
    for report in ["summary"], ["cpu", "--tree", "top-down"], ["lines"], ["frames"]:
        assert re.search(r"\d page-faults", trace.report(*report))
    answer = annotate(trace, "touch", "--asm")
    assert columns(answer["lines"], "line", "self_count") == [(line_of("faults"), touched)]
    assert not answer["samples_may_skid"]
    weft.run("export", trace.path, "--format", "folded", "-o", "folded")
    folded = (weft.folder / "folded").read_text()
    assert sum(map(int, re.findall(r";touch (\d+)", folded))) == touched
    weft.run("export", trace.path, "--format", "pprof", "-o", "pprof")
    assert b"page-faults" in gzip.decompress((weft.folder / "pprof").read_bytes())
    compared = weft.run("diff", trace.path, trace.path, "--only", "events").stdout
    assert re.search(r"page-faults: \[all\] +(same|inconclusive)", compared)
    weft.run("why", trace.path)


@needs_root
def test_samples_of_a_tracepoint(weft):
    if "no tracepoint" in weft.run("record", "--sample-event", "syscalls:sys_enter_munmap", "true",
                                   status=None).stderr:
        pytest.skip("the kernel has no tracepoints of system calls")
    trace = record(weft, "--sample-event", "syscalls:sys_enter_munmap")
    assert annotate(trace, "touch")["total_count"] == 11


@needs_root
def test_an_event_that_would_yield_nothing_is_refused(weft):
    result = weft.run("record", "--sample-event", "cs", "true", prefix=AS_ORDINARY_USER, status=125)
    assert "happen in the kernel" in result.stderr


def test_a_running_process(weft):
    server = start(["sh", "-c", f"read x; exec {weft.compile('annotated.c')} faults"], stdin=-1)
    trace = weft.new_trace()
    recorder = start([weft.binary, "record", "-o", trace.path, "--counters", "-p", server.pid])
    wait_until(lambda: "attached to" in recorder.stderr.readline())
    finish(server, input="\n")
    finish(recorder)
    assert trace.report_json("counters")["functions"][0]["page-faults"] == FAULTS


@pytest.mark.parametrize("words, error", [
    ("--counters cyclez -- true", "no event is named 'cyclez'"),
    ("--counters cycles,,faults true", "is empty"),
    ("--counters=faults/0 true", "not EVENT or EVENT/PERIOD"),
    ("--sample-event iTLB-stores true", "cannot sample on iTLB-stores"),
    ("--counters --no-sample true", "contradict")])
def test_refusals(weft, words, error):
    assert error in weft.run("record", *words.split(), status=125).stderr
    assert not (weft.folder / "trace.weft").exists()


def test_a_command_may_follow_the_option_at_once(weft):
    assert weft.run("record", "--counters", "echo", "-n", "x").stdout == "x"


def test_diff_compares_the_kernels_events(weft):
    program = weft.compile("annotated.c")
    none, same, other = (weft.record(program, *arguments, options=["--counters"]).path
                         for arguments in (["work", "1"], ["faults"], ["faults"]))
    gate = "--only", "events", "--fail-above", "20%", "--format", "json"
    weft.run("diff", same, other, *gate)
    changes = json.loads(weft.run("diff", none, same, *gate, status=3).stdout)["changes"]
    faults = {row["name"]: row for row in changes if row["pool"] == "page-faults"}
    assert faults["[all]"]["regression"] and faults["touch"]["after"] == FAULTS
    assert "context-switches" not in {row["pool"] for row in changes}


def test_diff_compares_no_event_with_another(weft):
    paths = [record(weft, "--sample-event", event).path for event in ("page-faults", "task-clock")]
    result = weft.run("diff", *paths)
    assert "'events' is left out" in result.stderr and "page-faults" not in result.stdout


def test_a_mistyped_event_is_not_run(weft):
    assert "no event is named 'cycels'" in weft.run(
        "record", "--counters", "cycels", "-o", "out.weft", "--", "true", status=125).stderr
