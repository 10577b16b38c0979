"""What the viewer's server says of a trace, against SQL and against exact traces."""
import random

import pytest

from trace_format import Sketch
from viewing import needs_page, viewing

pytestmark = needs_page
MS = 1_000_000


@pytest.fixture
def crowd(weft):
    return weft.record(weft.compile("scenes.c"), "crowd", options=["--no-sample"])


def test_cells_count_every_zone_and_follow_the_screen(crowd):
    [(start, end)] = crowd.rows("SELECT start_ns, end_ns FROM zones WHERE depth = 0")
    with viewing(crowd) as client:
        for pixels in 10, 300, 4000:
            rows = client.cells(0, 2 * end, pixels, zones="1-0-2")
            tiny = rows["zones", 1, 1]
            assert len(tiny) <= pixels
            assert sum(cell[2] for cell in tiny) == 1_000_000
            if pixels > 10 * end / (end - start):
                [(left, right, count, _)] = rows["zones", 1, 0]
                grain = 4 * end / pixels
                assert (abs(left - start) <= grain, abs(right - end) <= grain, count) == (1, 1, 1)
        zones = crowd.rows("SELECT start_ns, end_ns FROM zones WHERE depth = 1 AND dur_ns < 200 "
                           "AND dur_ns > 1 LIMIT 1 OFFSET 700000")
        rows = client.cells(zones[0][0] - 100, zones[0][1] + 100, 1000, zones="1-1-2")
        assert list(rows) == [("zones", 1, 1)]
        assert zones[0] in [cell[:2] for cell in rows["zones", 1, 1]]


def test_search_and_median_use_summaries_rightly(crowd):
    with viewing(crowd) as client:
        for offset in 1, 333_333, 999_998:
            starts = [start for start, in crowd.rows(
                f"SELECT start_ns FROM zones WHERE depth = 1 LIMIT 3 OFFSET {offset - 1}")]
            for backwards, index in (0, 2), (1, 0):
                found = client.ask("search", text="TIN", start=starts[1], owner=1, depth=1,
                                   backwards=backwards)
                assert (found["found"]["start_ns"], found["rank"], found["matches"]) == (
                    starts[index], offset + index, 1_000_000)
        slowest = client.ask("zones", name="tiny")["chosen"]
        why = client.ask("explain", owner=1, depth=1, start=slowest["max_start_ns"])
        assert why["median"]["dur_ns"] == pytest.approx(slowest["median_ns"], rel=0.02)
        assert (why["own"]["dur_ns"], why["peers"]) == (slowest["max_ns"], 1_000_000)


def test_more_waits_and_values_than_the_outline_holds(weft):
    sketch, count = Sketch(), 140_000
    thread, site = sketch.thread("main"), sketch.site("level")
    sketch.rows["waits"] = [dict(thread=thread, time_ns=0, dur_ns=1000 * MS, waker=1)] + [
        dict(thread=thread, time_ns=1000 * MS + 100 * i, dur_ns=30) for i in range(count)]
    sketch.rows["counters"] = [dict(thread=thread, site=site, time_ns=100 * i, value=i % 1000)
                               for i in range(count)]
    with viewing(sketch.save(weft, 1100 * MS)) as client:
        waits = client.cells(0, 1100 * MS, 500, waits="1-0-2")["waits", 1, 0]
        assert (len(waits) < 20, sum(cell[2] for cell in waits)) == (True, count + 1)
        assert client.cells(1000 * MS - 50, 1000 * MS + 250, 500, waits="1-0-2")["waits", 1, 0] == [
            (1000 * MS + start, 1000 * MS + end, 1, waker)
            for start, end, waker in [(-50, 0, 1), (0, 30, 0), (100, 130, 0), (200, 230, 0)]]
        points = client.cells(50_050, 50_250, 500, "points", counters="1-1-2")["counters", 1, 1]
        assert points == [(50_050, 500, 500, 500), (50_100, 501, 501, 501), (50_200, 502, 502, 502)]
        coarse = client.cells(0, 1100 * MS, 500, "points", counters="1-1-2")["counters", 1, 1]
        assert {point[1:3] for point in coarse} == {(0, 999)}
        assert client.cells(900 * MS, 901 * MS, 500, "points", counters="1-1-2") == {
            ("counters", 1, 1): [(900 * MS, 999, 999, 999)]}


def test_zones_deeper_than_the_pyramid_get_rows(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    for depth in range(300):
        sketch.zone(thread, "recurse", depth, 1000 - depth)
    with viewing(sketch.save(weft)) as client:
        rows = client.ask("tracks")["rows"]
        assert [(row["depth"], row["count"]) for row in rows] == [(299, 300)]
        assert client.cells(0, 1000, 1000, zones="1-299-400") == {
            ("zones", 1, 299): [(299, 701, 1, 1)]}


def test_calls_locks_and_gpu_zones_have_rows(weft):
    sketch = Sketch()
    main, worker = sketch.thread("main"), sketch.thread("worker")
    draw, cache = sketch.site("draw"), sketch.site("cache")
    sketch.zone(main, "draw", 0, 4096)
    sketch.add("calls", thread=worker, site=draw, time_ns=128, dur_ns=256, depth=1)
    sketch.add("lock_waits", thread=worker, site=cache, time_ns=512, dur_ns=64)
    sketch.add("gpu_zones", thread=main, context=7, site=draw, time_ns=1024, dur_ns=512)
    with viewing(sketch.save(weft)) as client:
        gpu, = [row for row in client.ask("tracks")["rows"] if row["layer"] == "gpu"]
        assert (gpu["owner"], gpu["process"]) == (7, 1)
        assert client.cells(0, 4096, 4096, calls=f"{worker}-0-2", locks=f"{worker}-0-1",
                            gpu="7-0-1") == {("calls", worker, 1): [(128, 384, 1, draw)],
                                             ("locks", worker, 0): [(512, 576, 1, cache)],
                                             ("gpu", 7, 0): [(1024, 1536, 1, draw)]}


def test_spans_get_lanes_and_fibers_and_flows_get_rows(weft):
    sketch = Sketch()
    main, fiber = sketch.thread("main"), sketch.thread("job")
    get, put = sketch.site("get"), sketch.site("put")
    sketch.rows["spans"] = [dict(thread=main, site=site, time_ns=start, dur_ns=end - start, ended=1)
                            for site, start, end in [(get, 10, 50), (put, 0, 60), (get, 20, 70),
                                                     (get, 50, 90)]]
    sketch.rows["fiber_runs"] = [dict(thread=main, fiber=fiber, time_ns=30, dur_ns=8)]
    sketch.rows["flow_steps"] = [dict(thread=main, site=get, time_ns=time, id=id, fiber=on)
                                 for time, id, on in [(5, 7, 0), (6, 8, 0), (32, 7, fiber),
                                                      (80, 7, 0), (81, 8, 0)]]
    with viewing(sketch.save(weft, 100)) as client:
        assert [(row["title"], row["depth"], row["count"]) for row in client.ask("tracks")["rows"]
                if row["layer"] == "spans"] == [("get", 1, 3), ("put", 0, 1)]
        assert client.cells(0, 100, 100, spans="1-0-9", fibers="1-0-1-2-0-1", flows="2-0-1") == {
            ("spans", 1, 0): [(10, 50, 1, 50), (50, 90, 1, 90)], ("spans", 1, 1): [(20, 70, 1, 70)],
            ("fibers", main, 0): [(30, 38, 1, fiber)], ("fibers", fiber, 0): [(30, 38, 1, main)],
            ("flows", fiber, 0): [(32, 32, 1, 1)]}

        def hops(most, **chosen):
            return client.ask("cells", **{"from": 40, "to": 50}, hops=most, **chosen)["hops"]
        assert hops(2) == [[1, fiber, 32, main, 80], [2, main, 6, main, 81]]
        assert hops(1) == []
        assert hops(1, step_track=main, step_time=6) == [[2, main, 6, main, 81]]


def test_search_orders_ties_and_messages(weft):
    sketch = Sketch()
    first, second = sketch.thread("a"), sketch.thread("b")
    for thread, name, start, end in [(first, "hit", 5, 50), (first, "hit too", 5, 20),
                                     (second, "hit", 5, 9), (second, "miss", 10, 20)]:
        sketch.zone(thread, name, start, end)
    sketch.add("messages", thread=second, time_ns=7, text="a HIT")
    sketch.add("calls", thread=first, site=sketch.site("hit"), time_ns=5, dur_ns=1)
    sketch.add("gpu_zones", thread=first, context=4, site=sketch.site("hit"), time_ns=6, dur_ns=1)
    for name, end in ("miss", 9), ("hit", 9), ("hit", 10):
        sketch.add("spans", thread=second, site=sketch.site(name), time_ns=8, dur_ns=end - 8)
    sketch.add("flow_steps", thread=second, site=sketch.site("hit"), time_ns=9)
    places = [(5, 1, "zones", 0), (5, 1, "zones", 1), (5, 1, "calls", 0), (5, 2, "zones", 0),
              (6, 4, "gpu", 0), (7, 2, "messages", 0), (8, 2, "spans", 0), (8, 2, "spans", 1),
              (9, 2, "flows", 0)]
    with viewing(sketch.save(weft)) as client:
        for rank, (start, owner, layer, depth) in enumerate(places):
            for backwards, next in (0, (rank + 1) % 9), (1, (rank - 1) % 9):
                reply = client.ask("search", text="hit", start=start, owner=owner, layer=layer,
                                   depth=depth, backwards=backwards)
                assert places[next] == tuple(reply["found"][key]
                                             for key in ("start_ns", "owner", "layer", "depth"))
                assert (reply["rank"], reply["matches"]) == (next + 1, 9)
        assert client.ask("search", text="hit", threads=second)["matches"] == 5


def test_each_pool_has_its_report_and_flame_graph(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    sketch.allocate(thread, "main>parse", 100, 1)
    sketch.allocate(thread, "main>upload", 7000, 2, pool="textures")
    with viewing(sketch.save(weft)) as client:
        assert client.ask("plots")["usual_pool"] == 1
        for pool, name, size in (0, "malloc", 100), (2, "textures", 7000):
            report = client.ask("report", kind="heap", pool=pool)["report"]
            assert (report["pool"], report["peak"][0]["bytes"]) == (name, size)
            assert client.ask("flame", profile="peak", pool=pool)["total"] == size
        assert "pool" in client.refusal("report", kind="heap", pool=3)[1]


def test_recursion_counts_once(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    for time, path in enumerate(["main>f>g>f>leaf", "main>f>f", "main>g>f>leaf", "main>g"]):
        sketch.sample(thread, path, time)
    (weft.folder / "src").mkdir()
    (weft.folder / "src" / "app.c").touch()
    with viewing(sketch.save(weft)) as client:
        reply = client.ask("functions", name="f", module="/bin/app")
        assert (reply["chosen"]["self"], reply["chosen"]["total"]) == (MS, 3 * MS)
        assert [[(row["name"], row["weight"]) for row in reply[key]]
                for key in ("callers", "callees")] == [[("main", 2 * MS), ("g", MS)],
                                                       [("leaf", 2 * MS)]]
        assert client.ask("flame", match="F")["matched"] == 3 * MS
        lines = client.ask("source", file="src/app.c")["lines"]
        assert sorted(tuple(line.values()) for line in lines) == [
            (1, 0, 4 * MS), (2, MS, 3 * MS), (3, MS, 3 * MS), (4, 2 * MS, 2 * MS)]


def test_flame_detail_follows_the_focus(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    for path, weight in [("main>big", 10**9), ("main>small>a", 20), ("main>small>b", 10)]:
        sketch.sample(thread, path, 0, weight_ns=weight)
    ids = {}
    with viewing(sketch.save(weft)) as client:
        def names(focus="", **parameters):
            path = "-".join(str(ids[name]) for name in focus.split())
            reply = client.ask("flame", pixels=100, focus=path, **parameters)
            ids.update((function["name"], function["id"]) for function in reply["functions"])
            return [reply["functions"][box[1]]["name"] for box in reply["boxes"]]
        assert names() == ["main", "big"]
        assert names(focus="main big") == ["main", "big"]
        assert names(focus="big", direction="bottom-up") == ["big", "main"]
        sketch.rows["samples"][0]["weight_ns"] = 2500
    with viewing(sketch.save(weft)) as client:
        assert names() == ["main", "big", "small"]
        assert names(focus="main small") == ["main", "small", "a", "b"]


def test_a_function_leads_to_its_hottest_line(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    for path, weight in [("main:3 set_up:10", 5), ("main:4", 9), ("main:5 work:20", 700),
                         ("main:5 work:21 helper:30", 800)]:
        stack = 0
        for function, line in (call.split(":") for call in path.split()):
            location = sketch.define("locations", offset=int(line))
            sketch.define("symbols", location=location, function=function, file="a.c",
                          line=int(line))
            stack = sketch.define("stacks", caller=stack, location=location)
        sketch.add("samples", thread=thread, stack=stack, weight_ns=weight, complete=1)
    with viewing(sketch.save(weft)) as client:
        lines = {row["name"]: row["line"] for row in client.ask("functions")["functions"]}
    assert lines == {"main": 5, "set_up": 10, "work": 20, "helper": 30}


def test_a_flame_graph_against_a_base_matches_paths_by_name(weft):
    def run_of(weights):
        sketch = Sketch()
        thread = sketch.thread("main")
        for path, weight in weights.items():
            sketch.sample(thread, path, 0, weight_ns=weight)
        return sketch.save(weft)
    before = run_of({"main>gone>copy": 5, "main>parse.isra.0>copy": 10, "main>draw": 30})
    after = run_of({"main>draw": 20, "main>parse>copy": 40, "main>added": 7})
    with viewing(after, "--base", before.path) as client:
        def boxes(**parameters):
            reply = client.ask("flame", **parameters)
            return [(box[0], reply["functions"][box[1]]["name"], box[2], box[4])
                    for box in reply["boxes"]]
        assert boxes(widths="after") == [(0, "main", 67, 45), (1, "parse", 40, 10),
                                         (2, "copy", 40, 10), (1, "draw", 20, 30),
                                         (1, "added", 7, 0)]
        assert (1, "gone", 5, 0) in boxes(widths="before")
        assert boxes(widths="after", direction="bottom-up")[:2] == [(0, "copy", 40, 15),
                                                                    (1, "parse", 40, 10)]
        before.path.unlink()
        assert client.refusal("flame", widths="after")[0] == 404
    with viewing(after) as client:
        assert "--base" in client.refusal("flame", widths="after")[1]


def test_a_selection_narrows_the_base_too(weft):
    def run_of(names):
        sketch = Sketch()
        for name, weight in names:
            thread = sketch.thread(name)
            for time in 10, 20, 30:
                sketch.sample(thread, "main>work", time * MS, weight_ns=weight)
        return sketch.save(weft, 40 * MS)
    before = run_of([("old", 1), ("worker", 10), ("worker", 100), ("audio", 1000)])
    after = run_of([("new", 1), ("audio", 1000), ("worker", 10), ("worker", 100)])
    with viewing(after, "--base", before.path) as client:
        for scope, total in [({"threads": 1}, 3), ({"threads": 2}, 3000), ({"threads": 4}, 300),
                             ({"from": 15 * MS, "to": 25 * MS}, 1111)]:
            reply = client.ask("flame", widths="after", **scope)
            assert (reply["total"], reply["count"]) == (total, total)


def test_cpu_use_has_the_kernels_time_and_fits_on_the_cpus(weft):
    """Eight threads take turns on two CPUs, so their samples all fall due at once."""
    sketch = Sketch()
    sketch.add("info", key="cpus", value="2")
    sketch.add("info", key="sample_hz", value="1000")
    for _ in range(8):
        thread = sketch.thread("worker")
        for time in range(4, 101, 4):
            sketch.sample(thread, "main>work", time * MS)
        sketch.add("unsampled_time", thread=thread, time_ns=100 * MS, kernel_ns=0)
        sketch.add("unsampled_time", thread=thread, time_ns=200 * MS, kernel_ns=100 * MS // 8)
    with viewing(sketch.save(weft, 200 * MS)) as client:
        activity = client.ask("tracks")["activity"]
    assert max(activity) == 2 and activity[-1] == 1
    assert sum(activity) / len(activity) == pytest.approx(1.5, abs=0.03)


def test_the_page_and_the_report_give_one_explanation(weft):
    sketch = Sketch()
    main, worker = sketch.thread("main"), sketch.thread("worker")
    for time in 0, 9, 19, 59:
        sketch.add("frame_marks", thread=main, site=sketch.site("game"), time_ns=time * MS)
    for thread, name, start, end in [(main, "draw", 9, 19), (main, "draw", 19, 59),
                                     (main, "load", 24, 54), (worker, "decode", 25, 45)]:
        sketch.zone(thread, name, start * MS, end * MS)
    sketch.add("waits", thread=main, time_ns=25 * MS, dur_ns=21 * MS, ended=1)
    sketch.add("lock_waits", thread=main, time_ns=25 * MS, dur_ns=20 * MS, acquired=1,
               site=sketch.site("cache"))
    for name, start, length, inner in [("fsync", 10, 1, 0), ("fsync", 48, 2, 0),
                                       ("qsort", 47, 6, 2)]:
        sketch.add("calls", thread=main, site=sketch.site(name), time_ns=start * MS,
                   dur_ns=length * MS, inner_ns=inner * MS, ended=1)
    sketch.sample(worker, "main>inflate", 30 * MS)
    trace = sketch.save(weft)
    expected = [("zone", "load", 30 * MS, 0), ("zone", "draw", 10 * MS, 10 * MS),
                ("other_zone", "decode", 20 * MS, 0), ("wait", "blocked", 21 * MS, 0),
                ("lock", "cache", 20 * MS, 0), ("call", "qsort", 4 * MS, 0),
                ("call", "fsync", 2 * MS, MS), ("function", "inflate", MS, 0)]
    slowest = trace.report_json("frames")["slowest"][0]
    assert [tuple(row.values())[:4] for row in slowest["differences"]] == expected
    assert "30.0 ms more than the median, frame 2:" in trace.report("frames")
    assert "+21.0 ms  off the CPU: blocked" in trace.report("frames")
    with viewing(trace) as client:
        why = client.ask("explain", layer="frames", owner=1, depth=1, start=19 * MS)
        assert [{key: row[key] for key in slowest["differences"][0]}
                for row in why["differences"]] == slowest["differences"]
        assert why["differences"][0]["event"] == dict(layer="zones", owner=1, depth=1,
                                                      start_ns=24 * MS, dur_ns=30 * MS)
        assert why["median"]["number"] == slowest["median_number"] == 2


def test_damage_never_breaks_an_answer(weft):
    trace = weft.record(weft.compile("scenes.c"), "game")
    whole, chance = trace.path.read_bytes(), random.Random(1)
    with viewing(trace) as client:
        for _ in range(12):
            data = bytearray(whole[:chance.randrange(len(whole) // 2, len(whole))])
            data[chance.randrange(16, len(data))] ^= 0xff
            trace.path.write_bytes(data)
            client.ask("version")
            assert client.ask("trace")["warnings"]
            for route in "tracks", "plots", "zones", "flame", "functions", "search":
                client.ask(route)
            client.ask("flame", profile="zones")
            client.ask("cells", **dict.fromkeys(["zones", "waits", "frames"], "1-0-9"))


def test_a_kept_profile_answers_only_its_own_question(weft):
    sketch = Sketch()
    first, second = sketch.thread("a"), sketch.thread("b")
    sketch.zone(first, "early", 0, 10)
    sketch.zone(second, "late", 20, 120)
    with viewing(sketch.save(weft)) as client:
        for scope, total in [({}, 110), ({}, 110), ({"to": 15}, 10), ({"from": 15}, 100),
                             ({"threads": first}, 10), ({"profile": "cpu"}, 0), ({}, 110)]:
            for route in "flame", "functions":
                assert client.ask(route, **{"profile": "zones", **scope})["total"] == total
        for _ in range(2):
            assert client.refusal("flame", profile="none")[0] == 400
