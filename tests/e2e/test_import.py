"""weft import of Chrome JSON, and of any file however it is packed or broken."""
import gzip
import json
import random
import re
import subprocess
import urllib.request

import pytest
from harness import finish, start
from importing import ZONES, import_file


def event(phase, time, name=None, **members):
    return {"ph": phase, "ts": time, "pid": 1, "tid": 2, **({"name": name} if name else {}),
            **members}


def import_events(weft, *events):
    return import_file(weft, json.dumps(events))


EVENTS = [event("B", 10, "outer é😀"), event("X", 11.5, "inner", dur=2.25), event("E", 20)]
LINES = ",\n".join(json.dumps(each, ensure_ascii=False) for each in EVENTS)
PLAIN = f"[{LINES}]".encode()


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


FORMS = {
    "array": lambda: PLAIN,
    "object": lambda: f'{{"a":{{"ph":[1]}},"traceEvents":[{LINES}],"z":[{{"ph":"X"}}]}}',
    "lines": lambda: LINES.replace(",\n", "\n"),
    "escapes": lambda: json.dumps(EVENTS, indent=2),
    "bom": lambda: b"\xef\xbb\xbf" + PLAIN,
    "comments": lambda: b"// made by hand\n/* [1] */ " + PLAIN,
    "crlf": lambda: PLAIN.replace(b"\n", b"\r\n"),
    "utf-16": lambda: PLAIN.decode().encode("utf-16"),
    "bare utf-16": lambda: PLAIN.decode().encode("utf-16-be"),
    "unclosed": lambda: f"[{LINES}",
    "comma": lambda: f"[{LINES},\n",
    "comma, closed": lambda: f'{{"traceEvents":[{LINES},\n],"more":1}}',
    "commas": lambda: f'{{"traceEvents":[{LINES},],"a":[{{"b":[1,],}},],}}'.replace("2}", "2,}"),
    "empty last": lambda: f"[{LINES},{{}}]",
    "zero-filled": lambda: f"[{LINES}," + "\0" * 3000000,
    "reversed": lambda: json.dumps(EVENTS[::-1]),
    "gzip": lambda: gzip.compress(PLAIN[:50]) + gzip.compress(PLAIN[50:]),
    "cut gzip": lambda: gzip.compress(PLAIN)[:-4],
    "zstd": lambda: zstd(PLAIN.decode().encode("utf-16")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_trace(weft, form):
    trace = import_file(weft, FORMS[form]())
    assert trace.rows(ZONES) == [("outer é😀", 0, 10000, 0, 1), ("inner", 1500, 2250, 1, 1)]
    assert trace.losses() == {}
    is_cut = form in ("unclosed", "comma", "zero-filled", "cut gzip")
    assert ("cut short" in trace.result.stderr) == is_cut


def test_times_since_1970_keep_their_nanoseconds(weft):
    trace = import_file(weft, '[{"ph":"X","name":"a","ts":1700000000000000.001,"dur":"2e-3"},'
                              '{"ph":"X","name":"b","ts":1.700000000000000105E+15,"dur":0.0015}]')
    assert trace.rows(ZONES) == [("a", 0, 2, 0, 1), ("b", 104, 2, 0, 1)]


def test_rounding_makes_no_overlap(weft):
    trace = import_events(weft, event("X", 0, "parent", dur=0.0104),
                          event("X", 0.0046, "child", dur=0.0056))
    assert trace.rows(ZONES) == [("parent", 0, 10, 0, 1), ("child", 5, 5, 1, 1)]


def test_ids_of_any_kind_keep_threads_apart(weft):
    tids = ["render", 2**63, 2**63 + 1, 7, "7"]
    trace = import_events(weft, *[event("X", i, "z", dur=1, tid=tid) for i, tid in enumerate(tids)],
                          event("M", 0, "thread_name", tid=7, args={"name": "seven"}),
                          event("M", 0, "process_name", args={"name": "game"}))
    assert trace.rows("SELECT threads.name, count(*) FROM zones JOIN threads USING (thread) "
                      "GROUP BY thread") == \
        [("render", 1), (str(2**63), 1), (str(2**63 + 1), 1), ("seven", 2)]
    assert trace.rows("SELECT pid, command FROM processes") == [(1, "game")]


@pytest.mark.parametrize("spell", ["{}.0", "{}e0", "{}00E-2", "{}.000e+0"])
def test_a_number_is_the_same_in_any_spelling(weft, spell):
    big = 2**63 + 1
    text = json.dumps([
        event("B", 1, "z", pid=10, tid=20), event("b", 2, "job", id=big, cat="c"),
        event("s", 2, "flow", id=31),
        event("E", "<5>", pid="<10>", tid="<20>", args={"value": "<-42>"}),
        event("M", 0, "thread_name", pid="<10>", tid="<20>", args={"name": "named"}),
        event("e", "<4>", "job", id=f"<{big}>", cat="c"), event("f", 3, "flow", id="<31>")])
    trace = import_file(weft, re.sub(r'"<(.*?)>"', lambda found: spell.format(found[1]), text))
    assert trace.losses() == {}
    assert trace.rows("SELECT threads.name, tid, dur_ns, value FROM zones JOIN threads "
                      "USING (thread) ORDER BY dur_ns") == \
        [("async c", None, 2000, None), ("named", 20, 4000, -42)]
    assert trace.rows("SELECT id, count(*) FROM flows GROUP BY flow") == [(31, 2)]


def test_a_fraction_is_no_whole_number(weft):
    trace = import_file(weft, '[{"ph":"X","ts":0,"dur":1,"tid":0.7e1,"args":{"value":1.5}},'
                              '{"ph":"X","ts":2,"dur":1,"tid":7.5,"args":{"value":-0.0}}]')
    assert trace.rows("SELECT threads.name, text, value FROM zones JOIN threads USING (thread) "
                      "ORDER BY zones.start_ns") == \
        [("thread 7", "value=1.5", None), ("7.5", None, 0)]


@pytest.mark.parametrize("content", [
    "[[1, 2, 3], [4, 5, 6]]", "[]", '{"traceEvents": []}', '[{"name": "row"}]', "a;b 0\n",
    json.dumps([event("E", 1)]), json.dumps([event("M", 0, "thread_name", args={"name": "x"})])])
def test_a_file_with_nothing_usable_is_an_error(weft, content):
    trace = import_file(weft, content, status=1)
    assert "no events that weft can use" in trace.result.stderr and not trace.path.exists()
    weft.run("report", "foreign", status=1)


def test_instants_counters_and_arguments(weft):
    trace = import_events(
        weft, event("B", 0, "z", args={"file": "a.c", "deep": {"list": [1, "x", None], "e": {}}}),
        event("E", 9, args={"value": 5, "ok": True}), event("i", 1, "hit", args={"n": 1}),
        event("C", 2, "memory", args={"used": 3, "free": "4.5", "kind": "odd"}),
        event("O", 5, "object"))
    assert trace.rows("SELECT text, value FROM zones") == \
        [('file=a.c, deep={"list":[1,"x",null],"e":{}}, ok=true', 5)]
    assert trace.rows("SELECT text FROM messages") == [("hit, n=1",)]
    assert trace.rows("SELECT name, value FROM counters") == \
        [("memory.used", 3), ("memory.free", 4.5)]
    assert trace.losses() == {"counter values": 1, "unsupported events": 1}
    assert "these phases: O" in trace.result.stderr


@pytest.mark.parametrize("before_end", [1, 4, 9, 100])
def test_numbers_that_are_not_finite_even_where_a_chunk_ends(weft, before_end):
    start = '[{"ph":"C","name":"n","ts":1,"args":{"value":'.ljust((1 << 20) - before_end)
    trace = import_file(weft, start + '-Infinity}},{"ph":"X","ts":NaN},'
                        '{"ph":"X","args":{"a":[nan,inf],"b":-nan},"ts":2,"dur":1}]')
    assert trace.rows("SELECT value < -1e308 FROM counters") == [(1,)]
    assert trace.rows("SELECT text FROM zones") == [("a=[nan,inf], b=-nan",)]
    assert trace.losses() == {"malformed events": 1}


def test_flows_of_both_forms(weft):
    trace = import_events(
        weft, event("f", 4, "job", id=31, pid=5), event("s", 0, "job", id="0x1f", args={"n": 1}),
        event("t", 1, "job", id="0x1F"), event("s", 2, "job", id="word"),
        event("f", 3, "job", id="word"),
        *[event("s", 5 + pid, "job", id2={"local": 1}, pid=pid) for pid in (0, 1)],
        event("f", 7, "job", id2={"local": 1}, pid=0),
        event("X", 10, "post", dur=1, bind_id="0x9", flow_out=True, flow_in=False),
        event("X", 12, "pass", dur=1, bind_id="0x9", flow_out=True, flow_in=True),
        event("X", 15, "run", dur=1, bind_id="0x9", flow_in=True, tid=3))
    assert trace.rows("SELECT name, group_concat(role || ' ' || (time_ns / 1000), ', ') "
                      "FROM flows GROUP BY flow") == \
        [("job", "begin 0, step 1, end 4"), ("job", "begin 2, end 3"), ("job", "begin 5, end 7"),
         ("job", "begin 6"), ("flow", "begin 10, step 12, end 15")]
    assert trace.rows("SELECT zone FROM flows WHERE id = 9") == [("post",), ("pass",), ("run",)]
    assert trace.rows("SELECT text FROM messages") == [("job (in flow 0x1f), n=1",)]
    assert trace.losses() == {}


def test_asynchronous_events_nest_by_id_alone(weft):
    def span(name, begin, end, **ids):
        return [event("b", begin, name, cat="net", **ids),
                event("e", end, name, cat="net", tid=3, **ids)]
    trace = import_events(weft, *span("first", 0, 4, id=1), *span("second", 1, 9, id=2**63),
                          *span("third", 2, 3, id2={"local": "0x1"}), *span("part", 5, 6, id=2**63))
    assert trace.rows(ZONES) == [("first", 0, 4000, 0, 1), ("second", 1000, 8000, 0, 1),
                                 ("third", 2000, 1000, 0, 1), ("part", 5000, 1000, 1, 1)]
    assert trace.losses() == {}


@pytest.mark.parametrize("events, zones, losses", [
    ([event("X", 0, "a", dur=10), event("X", 5, "b", dur=10)],
     [("a", 0, 10, 0, 1), ("b", 5, 10, 0, 1)], {"overlapping zones": 1}),
    ([event("E", 0), event("E", 1, "x"), event("B", 2, "a"), event("E", 3)],
     [("a", 2, 1, 0, 1)], {"unmatched ends": 2}),
    ([event("B", 0, "a"), event("X", 1, "b", dur=4)],
     [("a", 0, 5, 0, 0), ("b", 1, 4, 1, 1)], {"missing ends": 1}),
    ([event("B", 0, "a"), event("E", 3, "b")], [("a", 0, 3, 0, 1)], {"misnamed ends": 1}),
    ([event("B", 0, "a"), event("E", 2, "b"), event("B", 2, "b"), event("E", 3, "a")],
     [("a", 0, 3, 0, 1), ("b", 2, 0, 1, 1)], {}),
    ([event("B", 2, "b"), event("E", 3, "b"), event("B", 0, "a"), event("E", 2, "a")],
     [("a", 0, 2, 0, 1), ("b", 2, 1, 0, 1)], {}),
    ([event("X", 0, "a"), event("X", 1, "b", dur=1)],
     [("a", 0, 2, 0, 0), ("b", 1, 1, 1, 1)], {"missing durations": 1}),
    ([event("X", "soon", "a", dur=1), event("X", 1e30, "a", dur=1), {"name": "a"}, 5, [[]]],
     [], {"malformed events": 5}),
], ids=["overlap", "unmatched", "unended", "misnamed", "end first", "tie", "endless", "malformed"])
def test_each_fault_is_mended_and_counted(weft, events, zones, losses):
    trace = import_events(weft, event("i", 0, "origin"), *events)
    assert trace.rows(ZONES) == [(name, start * 1000, duration * 1000, *rest)
                                 for name, start, duration, *rest in zones]
    assert trace.losses() == losses
    assert all(f"warning: {count} {kind}: " in trace.result.stderr
               for kind, count in losses.items())


def test_a_file_cut_inside_an_event_counts_it(weft):
    trace = import_file(weft, PLAIN[:-8])
    assert trace.losses() == {"cut events": 1, "missing ends": 1}


def test_more_events_than_memory_holds_are_sorted_on_disk(weft):
    def line(phase, time, name):
        return f'{{"ph":"{phase}","ts":{time},"name":"{name}","args":{{"text":"{padding}"}}}}'
    count, padding = 4500, "x" * 8000
    lines = [line(phase, index * 10 + offset, f"z{index % 7}") for index in range(count)
             for phase, offset in (("B", 0), ("E", 1 + index % 7))]
    random.Random(1).shuffle(lines)
    trace = import_file(weft, "\n".join(lines))
    assert trace.rows("SELECT name, min(dur_ns), max(dur_ns), max(depth), max(length(text)) "
                      "FROM zones GROUP BY name") == \
        [(f"z{n}", (1 + n) * 1000, (1 + n) * 1000, 0, len(padding)) for n in range(7)]
    assert trace.value("SELECT count(*) FROM zones") == count
    failed = weft.run("import", "foreign", "-o", "out", env={"TMPDIR": "missing"}, status=1)
    assert "cannot make a temporary file in missing" in failed.stderr


REFUSALS = {
    "line 2, column 13 (byte 14): lexical error": lambda: '[\n{"ph":"X",  oops}]',
    "column 8 (byte 7): parse error": lambda: '[{"ph":}]',
    "invalid character inside string": lambda: '[{"ph":"X","args":{"a":["]\n}}]',
    "nest more than 256 deep": lambda: "[" * 1000000,
    "longer than 16 MiB": lambda: '[{"name":"' + "x" * (18 << 20),
    "line 2: the line is longer": lambda: "a;b 1\n" + "x" * (18 << 20),
    'has no "traceEvents"': lambda: '{"name": "package"}',
    "cannot decompress it near byte": lambda: gzip.compress(PLAIN)[:10] + b"\xff" * 40,
    "span more than 36 years": lambda: json.dumps([event("i", 0), event("i", 1.7e15)]),
    "nor Chrome JSON": lambda: random.Random(1).randbytes(5000),
    "line 2: a stack has more than 16,384 frames": lambda: "a 1\n" + "f;" * 7000000 + "f 1\n",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_the_cause_and_leaves_no_output(weft, cause):
    assert cause in import_file(weft, REFUSALS[cause](), status=1).result.stderr
    assert [path.name for path in weft.folder.iterdir()] == ["foreign"]


def test_other_commands_take_such_files_directly(weft):
    (weft.folder / "a.gz").write_bytes(gzip.compress(PLAIN))
    assert "inner" in weft.run("report", "zones", "a.gz").stdout
    assert weft.run("query", "-", "SELECT count(*) n FROM zones", "--format", "csv",
                    input=PLAIN.decode()).stdout.split() == ["n", "2"]
    server = start([weft.binary, "view", "a.gz", "--no-open"], cwd=weft.folder)
    try:
        url = server.stdout.readline().strip()
        if not url:
            pytest.skip(finish(server).stderr)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert json.load(direct.open(url + "api/trace"))["path"] == "a.gz"
    finally:
        server.terminate()
        server.wait()
