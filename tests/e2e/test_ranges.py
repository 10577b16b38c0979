"""A range counts the part of each event that lies in it, and a recursion counts once."""
import pytest

from harness import columns, finish, wait_until
from sampling import needs_perf

MS = 1_000_000


def record(weft, *arguments, options=("--no-sample",)):
    return weft.record(weft.compile("recursion.c"), *arguments, options=options)


def between(start, end):
    return "--from", f"{start}ns", "--to", f"{end}ns"


def cut(trace, *options):
    piece = trace.weft.new_trace()
    trace.weft.run("cut", trace.path, *options, "-o", piece.path)
    return piece


def test_a_recursive_zone_counts_once(weft):
    trace = record(weft)
    [(outermost, mean)] = trace.rows("SELECT max(dur_ns), avg(dur_ns) FROM zones")
    [zone] = trace.report_json("zones")["zones"]
    assert (zone["count"], zone["total_ns"], zone["self_ns"]) == (10, outermost, outermost)
    assert zone["mean_ns"] == pytest.approx(mean, abs=1)
    assert trace.rows("SELECT dur_ns FROM zones WHERE NOT reentered") == [(outermost,)]
    diff = weft.run("diff", trace.path, trace.path, "--format", "json").stdout
    assert str(trace.value("SELECT sum(dur_ns) FROM zones")) not in diff and str(outermost) in diff


def test_a_range_inside_an_event_has_its_part_and_its_whole_mean(weft):
    trace = record(weft)
    start = trace.value("SELECT max(start_ns) FROM zones") + 40 * MS
    for kind in "zones", "spans":
        [whole] = trace.report_json(kind)[kind]
        [part] = trace.report_json(kind, *between(start, start + 20 * MS))[kind]
        assert part["total_ns"] == part.get("self_ns", 20 * MS) == 20 * MS
        assert all(part[key] == whole[key] for key in ("count", "mean_ns", "median_ns", "max_ns"))
    spans = cut(trace, *between(start, start + 20 * MS)).report_json("spans")["spans"]
    assert columns(spans, "unended", "total_ns", "median_ns") == [(1, 20 * MS, None)]


@needs_perf
def test_time_off_the_cpu_adds_up_to_the_total(weft):
    trace = record(weft, options=())
    start = trace.value("SELECT start_ns FROM waits WHERE NOT preempted ORDER BY dur_ns DESC "
                        "LIMIT 1") + 40 * MS
    zones = trace.report_json("zones", *between(start, start + 20 * MS))["zones"]
    assert columns(zones, "running_ns", "preempted_ns", "blocked_ns") == [(0, 0, 20 * MS)]
    [zone] = trace.report_json("zones")["zones"]
    assert 90 * MS < zone["blocked_ns"] <= zone["total_ns"]


def test_summaries_agree_with_the_zones_themselves(weft):
    trace = record(weft, "busy")
    starts = [start for (start,) in trace.rows("SELECT start_ns FROM zones ORDER BY 1")]
    for start, end in (0, starts[-1] + 1000 * MS), (starts[999], starts[-999]):
        zones = trace.report_json("zones", *between(start, end))["zones"]
        assert sorted(columns(zones, "name", "total_ns")) == trace.rows(
            f"SELECT name, sum(min(end_ns, {end}) - max(start_ns, {start})) FROM zones "
            f"WHERE depth = 0 AND start_ns < {end} AND end_ns > {start} GROUP BY 1")
        assert all(zone["self_ns"] == zone["total_ns"] for zone in zones)


def test_zones_that_an_unfinished_trace_left_open(weft):
    trace, recorder = weft.start_recording(weft.compile("recursion.c"), "hang",
                                           options=["--no-sample"])
    copy = weft.new_trace()

    def has_zones_for_a_while():
        copy.path.write_bytes(trace.path.read_bytes() if trace.path.exists() else b"")
        return "long" in weft.run("query", copy.path, "SELECT 'long' FROM zones WHERE dur_ns > 1e8",
                                  "--format", "json", status=None).stdout.partition(":")[2]
    try:
        wait_until(has_zones_for_a_while)
    finally:
        recorder.terminate()
        finish(recorder)
    start = copy.value("SELECT max(start_ns) FROM zones") + MS
    zones = copy.report_json("zones", *between(start, start + MS))["zones"]
    assert columns(zones, "count", "total_ns", "self_ns") == [(10, MS, MS)]


def test_calls_inside_calls(weft):
    trace = record(weft, "sorts", options=["--no-sample", "--calls", "qsort,usleep"])
    outermost = trace.value("SELECT max(dur_ns) FROM calls WHERE name = 'qsort'")
    assert ("qsort", 3, outermost) in columns(trace.report_json("calls")["calls"],
                                              "name", "count", "total_ns")
    [_, (start,), _, (end,)] = trace.rows(
        f"SELECT start_ns + {MS} FROM calls WHERE name = 'usleep' ORDER BY 1")
    slept = trace.value(f"SELECT sum(min(start_ns + dur_ns, {end}) - max(start_ns, {start})) "
                        f"FROM calls WHERE name = 'usleep' AND start_ns + dur_ns > {start}")
    for report in (trace.report_json("calls", *between(start, end)),
                   cut(trace, *between(start, end)).report_json("calls")):
        assert columns(report["calls"], "name", "count", "total_ns", "self_ns") == [
            ("qsort", 3, end - start, end - start - slept), ("usleep", 3, slept, slept)]


def test_a_fibers_time_fills_the_range(weft):
    trace = record(weft, "fiber")
    [(first, _), (second, _)] = trace.rows("SELECT start_ns, dur_ns FROM fiber_runs ORDER BY 1")
    [fiber] = trace.report_json("fibers", *between(first + MS, second + MS))["fibers"]
    assert fiber["running_ns"] + fiber["suspended_ns"] == second - first
    assert (fiber["count"], fiber["runs"]) == (1, 2)
