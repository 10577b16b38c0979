"""Fibers, spans and flows, from the macros to the reports and exports."""
import json
from collections import Counter, defaultdict

from harness import BUILD, both_ways, columns, needs
from test_export import decode_packets, export

FIBER_ZONES = "zones z JOIN threads t USING (thread) WHERE t.is_fiber"


def record(weft, *arguments, **options):
    return weft.record(weft.compile("async.c"), *arguments, **options)


@both_ways
def test_zones_follow_a_fiber_from_thread_to_thread(weft, sources):
    trace = record(weft, "migrate", 400, 30, options=sources)
    assert trace.losses() == {}
    assert trace.rows(f"SELECT z.name, depth, ended, count(*) FROM {FIBER_ZONES} "
                      "GROUP BY 1, 2, 3") == [
        ("depth 0", 0, 1, 2000), ("depth 1", 1, 1, 2000), ("depth 2", 2, 1, 60000)]
    assert trace.value(f"SELECT count(*) FROM {FIBER_ZONES} "
                       "AND t.name IN (text, 'fiber ' || value)") == 4000
    assert trace.rows("SELECT depth, self_ns = dur_ns FROM zones WHERE name = 'worker'") == [
        (0, 1)] * 3
    assert sorted(columns(trace.report_json("fibers")["fibers"], "name", "count", "runs", "moves")
                  ) == [(f"fiber {i}", 1, 801, 800) for i in range(5)]
    assert "4 threads, 5 fibers" in trace.result.stderr
    assert "weft report fibers" in trace.report("summary")


def test_dropped_changes_of_fiber_never_give_a_wrong_depth(weft):
    trace = record(weft, "migrate", 1000, 100, options=["--buffer", "4k", "--on-full", "drop"])
    lost = trace.losses()
    assert lost["fiber, span and flow events"] > 0
    assert trace.value("SELECT count(*) FROM zones") + lost["zones"] == 5 * 1000 * 102 + 3
    assert trace.value(f"SELECT count(*) FROM {FIBER_ZONES} AND ('depth ' || depth > z.name OR "
                       "t.name != coalesce(text, 'fiber ' || value, t.name))") == 0


def test_fibers_nest_share_tracks_and_outlive_a_kill(weft):
    trace = record(weft, "nested", status=137)
    assert trace.rows("SELECT z.name, t.name, depth, ended, count(*) FROM zones z JOIN threads t "
                      "USING (thread) GROUP BY thread, 1 ORDER BY 1") == [
        ("cut short", "other", 0, 0, 1), ("in brief", "brief", 0, 1, 1000),
        ("in inner", "inner", 0, 1, 1), ("in outer", "outer", 0, 1, 1),
        ("killed", "outer", 0, 0, 1), ("on the thread", "async", 0, 1, 1)]
    assert trace.losses() == {"unmatched fiber and span events": 1, "skipped ends": 1}
    assert trace.rows("SELECT name, ended, end_thread FROM spans") == [("left open", 0, None)]
    [brief] = trace.report_json("fibers", "--thread", "brief")["fibers"]
    assert (brief["count"], brief["suspended_ns"]) == (1000, 0)
    assert "killed" in trace.report("summary")


def test_what_a_thread_does_in_a_fiber_is_charged_to_its_zone(weft):
    trace = record(weft, "charged")
    assert trace.report_json("cpu")["zones"][0]["name"] == "moved"
    assert [row["name"] for row in trace.report_json("heap")["zones"]] == ["moved"]
    if trace.value("SELECT count(*) FROM waits"):
        [zone] = trace.report_json("zones", "--thread", "fiber")["zones"]
        assert zone["blocked_ns"] > 75e6 and zone["running_ns"] > 80e6
        assert "moved" in [row["zone"] for row in trace.report_json("waits")["blocked"]]


def test_spans_end_on_another_thread(weft):
    trace = record(weft, "spans")
    assert trace.value("SELECT count(DISTINCT id) FROM spans WHERE name = 'request' AND ended AND "
                       "end_thread != thread AND text = 'asked' || char(10) || 'answered ' || id"
                       ) == 5000
    assert trace.rows("SELECT name, id, ended FROM spans WHERE name != 'request' "
                      "ORDER BY start_ns") == [("all", 0, 0), ("all", 0, 1), ("wide", -1, 1)]
    assert trace.losses() == {"unmatched fiber and span events": 1}
    stats = {row["name"]: row for row in trace.report_json("spans")["spans"]}
    assert columns([stats["request"], stats["all"]], "count", "moved", "unended") == [
        (5000, 5000, 0), (1, 0, 1)]
    assert [(stats["request"]["total_ns"], stats["request"]["max_ns"])] == trace.rows(
        "SELECT sum(dur_ns), max(dur_ns) FROM spans WHERE name = 'request'")


def test_flows_cross_processes_and_reuse_their_ids(weft):
    trace = record(weft, "flows")
    assert trace.rows("SELECT step, role, zone, process, fiber IS NULL, count(DISTINCT flow) FROM "
                      "flows f JOIN threads USING (thread) WHERE f.name = 'call' GROUP BY 1, 2, 3"
                      ) == [(0, "begin", "ask", 1, 1, 100), (1, "step", "serve", 2, 0, 100),
                            (2, "end", "ask", 1, 1, 100)]
    report = trace.report_json("flows")
    assert columns(report["flows"], "name", "count", "crossings", "incomplete") == [
        ("call", 100, 100, 0), ("lost", 0, 0, 1)]
    assert sorted(columns(report["hops"], "from", "to", "count")) == [
        ("ask", "serve", 100), ("serve", "ask", 100)]
    assert report["flows"][0]["total_ns"] == trace.value("SELECT sum(since_ns) FROM flows")


def test_zones_are_renamed_and_frames_have_pauses(weft):
    trace = record(weft, "renamed")
    assert trace.rows("SELECT depth, count(*) FROM zones WHERE name IN ('top', 'new ' || value, "
                      "'child') GROUP BY 1") == [(0, 1), (1, 150000), (2, 300000)]
    assert trace.rows("SELECT number, text FROM frames JOIN messages "
                      "ON time_ns > start_ns AND time_ns < start_ns + dur_ns") == [
        (number, "inside") for number in (1, 2, 3)]


@needs("protoc")
def test_the_job_system_is_exported(weft):
    trace = weft.record_unchanged(BUILD / "examples" / "jobs", options=["--no-sample"])
    assert trace.losses() == {}
    assert trace.value("SELECT count(*) FROM threads WHERE is_fiber") <= 8
    events = json.loads(export(trace, "chrome").read_text())["traceEvents"]
    phases = Counter((event.get("cat"), event["ph"]) for event in events)
    assert [phases["flows", phase] for phase in "stf"] + [phases["spans", "b"]] == [320] * 4
    assert phases["fiber_runs", "b"] == 4 * 320
    assert ({event["tid"] for event in events if event["ph"] == "t"} ==
            {event["tid"] for event in events if event["name"] == "decode"})

    events = [(int(packet[8][0]), packet[11][0])
              for packet in decode_packets(export(trace, "perfetto")) if packet[11]]
    assert [sum(len(event[field]) for _, event in events) for field in (47, 48)] == [640, 320]
    lanes = defaultdict(list)
    for (start, begin), (end, _) in zip(events, events[1:]):
        if "spans" in str(begin[22]):
            lanes[begin[11][0]].append((start, end))
    assert len(lanes) <= 8 and sum(map(len, lanes.values())) == 320
    for lane in lanes.values():
        assert all(first[1] <= second[0] for first, second in zip(lane, lane[1:]))


def test_the_coroutines_keep_their_zones(weft):
    trace = weft.record_unchanged(BUILD / "examples" / "coroutines")
    assert trace.losses() == {}
    assert trace.rows(f"SELECT z.name, depth, count(*) FROM {FIBER_ZONES} AND ended GROUP BY 1, 2"
                      ) == [("answer", 0, 60), ("fetch", 1, 60), ("render", 1, 60)]
    assert trace.value("SELECT count(*) FROM spans WHERE end_thread != thread") == 60
