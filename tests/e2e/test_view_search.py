"""The viewer's search, and the neighbours that its arrow keys go to."""
import random

from trace_format import Sketch
from viewing import needs_page, viewing

pytestmark = needs_page


def place_of(found):
    return dict(start=found["start_ns"], dur=found["dur_ns"], nth=found["nth"])


def walk(client, backwards, **row):
    place, seen = dict(start=2**50 if backwards else -1), []
    while found := client.ask("neighbour", backwards=backwards, **row, **place).get("found"):
        seen.append((found["start_ns"], found["dur_ns"]))
        place = place_of(found)
    return seen[::-1] if backwards else seen


def matches(client, text, **limits):
    """Steps through all of them, and checks that each knows its rank."""
    place, seen = dict(start=-1), []
    while True:
        reply = client.ask("search", text=text, **limits, **place)
        assert reply["own_rank"] == len(seen)
        if reply["started_over"] or not reply["rank"]:
            assert reply["matches"] == len(seen)
            return seen
        found = reply["found"]
        seen.append((found["layer"], found["start_ns"]))
        assert reply["rank"] == len(seen)
        place = dict(place_of(found), layer=found["layer"], owner=found["owner"],
                     depth=found["depth"])


def test_neighbours_skip_nothing_at_any_scale(weft):
    sketch, chance, events, now = Sketch(), random.Random(1), [], 0
    thread, other = sketch.thread("main"), sketch.thread("other")
    for _ in range(150):
        now += chance.choice([0, 0, 1, 3, 1000, 10**6, 10**10])
        events.append((now, chance.choice([0, 0, 2, 3, 500, 10**5, 10**9])))
        now = sum(events[-1])
    sketch.add("messages", thread=other, time_ns=5, text="elsewhere")
    for start, dur in events:
        sketch.add("calls", thread=thread, site=sketch.site("call"), time_ns=start, dur_ns=dur)
        sketch.add("messages", thread=thread, time_ns=start, text="hello")
    with viewing(sketch.save(weft, now + 1)) as client:
        for backwards in 0, 1:
            assert walk(client, backwards, layer="calls", owner=thread) == events
            assert walk(client, backwards, layer="messages", owner=thread) == [
                (start, 0) for start, _ in events]
        assert client.ask("neighbour", layer="calls", owner=99) == {}
        assert client.refusal("neighbour", layer="nothing")[0] == 400


def test_neighbours_among_a_million_zones(weft):
    trace = weft.record(weft.compile("scenes.c"), "crowd", options=["--no-sample"])
    with viewing(trace) as client:
        for offset in 0, 123_456, 999_950:
            zones = trace.rows("SELECT start_ns, dur_ns FROM zones WHERE depth = 1 "
                               f"LIMIT 50 OFFSET {offset}")
            for one, two in zip(zones, zones[1:]):
                for backwards, (start, dur), expected in (0, one, two), (1, two, one):
                    found = client.ask("neighbour", layer="zones", owner=1, depth=1, start=start,
                                       dur=dur, backwards=backwards)["found"]
                    assert (found["start_ns"], found["dur_ns"]) == expected
        assert len(walk(client, 0, layer="zones", owner=1)) == 1


def test_search_finds_texts_and_locks_within_its_limits(weft):
    sketch = Sketch()
    first, second = sketch.thread("a"), sketch.thread("b")
    sketch.zone(first, "load", 10, 20, text="Über.png")
    sketch.zone(first, "über", 30, 40, text="über")
    sketch.zone(first, "load", 50, 60, text="other")
    sketch.add("spans", thread=second, site=sketch.site("get"), time_ns=70, dur_ns=5, text="/ÜBER")
    sketch.add("lock_waits", thread=second, site=sketch.site("Überlock"), time_ns=80, dur_ns=5,
               lock=0xabc0)
    for text in "über one", "miss", "über two":
        sketch.add("messages", thread=second, time_ns=90, text=text)
    everything = [("zones", 10), ("zones", 30), ("spans", 70), ("locks", 80), ("messages", 90),
                  ("messages", 90)]
    with viewing(sketch.save(weft, 100)) as client:
        assert matches(client, "ÜBER") == everything
        assert matches(client, "über", **{"from": 25, "to": 75}) == everything[1:3]
        assert matches(client, "über", only=1, only_threads=first, only_spans=1) == everything[:3]
        assert matches(client, "über", only=1) == []
        assert matches(client, "0xABC") == [("locks", 80)]
        assert client.ask("search", text="two")["found"]["nth"] == 2


def test_search_finds_functions_and_arguments(weft):
    trace = weft.record("sqlite3", "needle.db", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT "
                        "i + 1 FROM n LIMIT 1000000) SELECT sum(i) FROM n",
                        options=["--calls", "open*"])
    with viewing(trace) as client:
        assert {layer for layer, _ in matches(client, "NEEDLE.db")} == {"calls"}
        if trace.rows("SELECT 1 FROM samples LIMIT 1"):
            found = client.ask("search", text="SQLITE3vdbeexec")["found"]
            [box] = client.ask("box", thread=found["owner"], depth=found["depth"], takes="first",
                               **{"from": found["start_ns"]})["events"]
            assert (box["name"], box["at"], box["dur_ns"]) == (
                "sqlite3VdbeExec", found["start_ns"], found["dur_ns"])
            assert client.ask("search", text="__libc_start_main")["found"]["layer"] == "samples"
