"""weft import of the profiles in JSON: V8's, Chrome's samples, and speedscope's."""
import json
import sys
from collections import Counter

import pytest
from harness import BUILD, needs, run
from importing import ZONES, folded, import_file, import_path, places, weights

PY_SPY = BUILD.parent / "engines/bin/py-spy"


def reverse_keys(value):
    if isinstance(value, dict):
        return {key: reverse_keys(value[key]) for key in reversed(value)}
    return [reverse_keys(item) for item in value] if isinstance(value, list) else value


@pytest.fixture(params=[lambda value: value, reverse_keys], ids=["usual", "reversed"])
def load(weft, request):
    return lambda value: import_file(weft, json.dumps(request.param(value)))


def node(id, name, line=-1, url="", **links):
    return {"id": id, "callFrame": {"functionName": name, "url": url, "lineNumber": line}, **links}


def test_a_cpuprofile(load):
    url = "file:///my%20app/a.js"
    trace = load({"nodes": [node(3, "work", 9, url), node(1, "(root)", children=[2, 4]),
                            node(2, "", 0, url, children=[3]), node(4, "(idle)")],
                  "startTime": 1000, "endTime": 2000, "samples": [3, 4, 2, 3, 77, 3],
                  "timeDeltas": [50, 30, -20, 120, 10]})
    main = "(anonymous a.js:1)"
    assert trace.rows("SELECT time_ns, weight_ns FROM samples ORDER BY 1") == \
        [(0, 10000), (10000, 20000), (130000, 10000), (140000, 35000)]
    assert {f"{main};work": 20000, main: 20000}.items() <= weights(trace).items()
    assert places(trace) >= {(main, "/my app/a.js", 1), ("work", "/my app/a.js", 10)}
    assert trace.losses() == {"unknown frames": 1, "malformed events": 1}
    assert "1 sample of (idle)" in trace.result.stderr


def test_the_oldest_cpuprofile_nests_its_nodes(load):
    inner = {"functionName": "b", "id": 3, "children": []}
    trace = load({"head": {"functionName": "(root)", "id": 1, "children": [
        {"functionName": "a", "id": 2, "children": [inner]}]},
        "startTime": 5, "samples": [2, 3], "timestamps": [5000100, 5000300]})
    assert weights(trace) == {"a": 200000, "a;b": 200000}


def chunk(name, ts, pid, tid, **data):
    return {"ph": "P", "name": name, "id": "0x1", "ts": ts, "pid": pid, "tid": tid,
            "args": {"data": data}}


def test_chunks_are_joined_by_process_and_id_in_any_order(load):
    def profile(pid, name):
        return [chunk("ProfileChunk", 300, pid, 9, timeDeltas=[10], lines=[7], cpuProfile={
                    "nodes": [node(3, "leaf", 4, "a.js", parent=2)], "samples": [3]}),
                chunk("ProfileChunk", 200, pid, 9, timeDeltas=[5, 10], cpuProfile={
                    "nodes": [node(1, "(root)"), node(2, name, parent=1)], "samples": [2, 2]}),
                chunk("Profile", 101, pid, pid, startTime=100)]
    other = {"ph": "X", "name": "z", "ts": 0, "dur": 1, "args": {"data": {"timeDeltas": [999]}}}
    trace = load({"traceEvents": [other, *profile(1, "a"), *profile(2, "b")]})
    assert weights(trace) == {"a": 20000, "a;leaf": 10000, "b": 20000, "b;leaf": 10000}
    assert trace.rows("SELECT tid, min(time_ns) FROM samples JOIN threads USING (thread) "
                      "GROUP BY tid") == [(1, 105000), (2, 105000)]
    assert ("leaf", "a.js", 7) in places(trace) and trace.losses() == {}


FRAMES = {"1": {"name": "main", "category": "app"}, "x": {"name": "work", "parent": 1.0}}


def test_samples_of_the_trace_event_format(load):
    trace = load({
        "traceEvents": [{"ph": "P", "pid": 5, "tid": 6, "ts": 0, "sf": "x"},
                        {"ph": "P", "pid": 5, "tid": 6, "ts": 250, "stack": ["0x1", "0x2"]}],
        "samples": [{"tid": "6", "ts": ts, "sf": 1, "weight": "1"} for ts in (500, 9000)],
        "stackFrames": FRAMES})
    assert weights(trace) == {"main;work": 250000, "0x1;0x2": 250000, "main": 500000}
    assert trace.rows("SELECT tid FROM threads") == [(6,)] and trace.losses() == {}


def test_listed_samples_with_weights_count_their_event(load):
    trace = load({"stackFrames": FRAMES, "samples": [
        {"ts": 1, "sf": "x", "name": name, "weight": 300} for name in ("cycles", "faults")]})
    assert weights(trace) == {"main;work": 300} and trace.report_json("cpu")["unit"] == "cycles"
    assert trace.losses() == {"samples of other events": 1}


def test_exported_samples_come_back_the_same(weft):
    first = import_file(weft, "main;a;b 3\nmain;c 2\n")
    weft.run("export", first.path, "--format", "chrome", "-o", "out.json")
    assert weights(import_path(weft, "out.json")) == weights(first)


def speedscope(*profiles, **members):
    frames = [{"name": "a", "file": "a.py", "line": 3}, {"name": "b", "file": None, "line": None}]
    return {"shared": {"frames": frames}, "profiles": profiles, **members}


def sampled(unit, samples, amounts):
    return {"type": "sampled", "name": unit, "unit": unit, "startValue": 0, "samples": samples,
            "weights": amounts}


def evented(unit, end, *events):
    return {"type": "evented", "name": "main", "unit": unit, "startValue": events[0][2],
            "endValue": end,
            "events": [dict(zip(("type", "frame", "at"), event)) for event in events]}


@pytest.mark.parametrize("unit, scale, shown", [
    ("nanoseconds", 1, "ns"), ("microseconds", 10**3, "ns"), ("milliseconds", 10**6, "ns"),
    ("seconds", 10**9, "ns"), ("bytes", 1, "bytes"), ("none", 1, "counts")])
def test_sampled_profiles_in_each_unit(weft, unit, scale, shown):
    trace = import_file(weft, json.dumps(speedscope(sampled(unit, [[0, 1], [], [0]], [2, 9, 3]))))
    assert weights(trace) == {"a;b": 2 * scale, "a": 3 * scale}
    assert trace.report_json("cpu")["unit"] == shown and trace.losses() == {}
    assert ("a", "a.py", 3) in places(trace)


def test_the_active_profile_sets_the_unit_and_faults_are_counted(load):
    trace = load(speedscope(sampled("bytes", [[0]], [1]),
                            sampled("seconds", [[0, 5], [1], [1]], [0.25, -1]),
                            activeProfileIndex=1))
    assert weights(trace) == {"a": 250000000}
    assert trace.losses() == {"samples of other events": 1, "unknown frames": 1,
                              "negative samples": 1, "malformed events": 1}


def test_events_in_time_are_zones(load):
    start = 1700000000000000001
    events = [("O", 0, 0), ("O", 1, 0), ("C", 1, 2), ("O", 1, 2), ("C", 1, 5)]
    trace = load(speedscope(evented("nanoseconds", start + 9,
                                    *[(kind, frame, start + at) for kind, frame, at in events])))
    assert trace.rows(ZONES) == [("a", 0, 9, 0, 0), ("b", 0, 2, 1, 1), ("b", 2, 3, 1, 1)]
    assert trace.rows("SELECT file, line FROM zones WHERE name = 'a'") == [("a.py", 3)]


def test_events_in_bytes_are_samples(load):
    trace = load(speedscope(evented("bytes", 20, ("O", 0, 4), ("O", 1, 5), ("C", 1, 9),
                                    ("C", 0, 11))))
    assert weights(trace) == {"a": 3, "a;b": 4} and trace.losses() == {}


DEEP = {
    "folded": lambda depth: "f;" * (depth - 1) + "f 1",
    "perf script": lambda depth: "app 1 1.0: 1 cpu-clock:\n" + "\t10 f (/app)\n" * depth,
    "cpuprofile": lambda depth: json.dumps({
        "nodes": [node(id, "f", children=[id + 1]) for id in range(1, depth + 1)],
        "samples": [depth], "timeDeltas": [1]}),
    "stack": lambda depth: json.dumps([{"ph": "P", "ts": 0, "stack": ["f"] * depth}]),
    "sampled": lambda depth: json.dumps(speedscope(sampled("none", [[0] * depth], [1]))),
    "evented": lambda depth: json.dumps(speedscope(evented("none", 1, *[("O", 0, 0)] * depth))),
}


@pytest.mark.parametrize("format", DEEP)
def test_the_limit_of_frames_is_exact(weft, format):
    [stack] = folded(import_file(weft, DEEP[format](16384)))
    assert stack.count(";") == 16383
    assert "more than 16,384 frames" in \
        import_file(weft, DEEP[format](16385), status=1).result.stderr


def test_frames_that_call_each_other_are_refused(weft):
    content = {"traceEvents": [{"ph": "P", "ts": 0, "sf": 1}],
               "stackFrames": {"1": {"parent": 2}, "2": {"parent": 1}}}
    assert "16,384 frames" in import_file(weft, json.dumps(content), status=1).result.stderr


def test_too_large_a_profile_is_refused(weft):
    content = '{"nodes":[' + "{}," * 6000000
    assert "more than 256 MiB" in import_file(weft, content, status=1).result.stderr


SCRIPT = "function spin() { for (const end = Date.now() + 150; Date.now() < end;); }\nspin();\n"


def leaves(trace):
    counts = Counter()
    for stack, count in folded(trace).items():
        name = stack.rsplit(";")[-1]
        counts["" if name.startswith("(anonymous") else name] += count
    return counts


def leaves_of_v8(profiles):
    names = {node["id"]: node["callFrame"]["functionName"]
             for profile in profiles for node in profile.get("nodes", [])}
    return Counter(names[id] for profile in profiles for id in profile.get("samples", [])
                   if names[id] != "(idle)")


@needs("node")
def test_every_sample_of_nodes_cpuprofile_arrives(weft):
    (weft.folder / "a.js").write_text(SCRIPT)
    run(["node", "--cpu-prof", "--cpu-prof-name=out", "a.js"], cwd=weft.folder)
    trace = import_path(weft, "out")
    assert leaves(trace) == leaves_of_v8([json.loads((weft.folder / "out").read_text())])
    assert ("spin", str(weft.folder / "a.js"), 1) in places(trace) and trace.losses() == {}


@needs("node")
def test_every_sample_of_nodes_trace_events_arrives(weft):
    (weft.folder / "a.js").write_text(SCRIPT)
    run(["node", "--cpu-prof", "--trace-event-categories", "disabled-by-default-v8.cpu_profiler",
         "--trace-event-file-pattern", "out", "a.js"], cwd=weft.folder)
    chunks = [event for event in json.loads((weft.folder / "out").read_text())["traceEvents"]
              if event["name"] == "ProfileChunk"]
    expected = sum((leaves_of_v8([each["args"]["data"].get("cpuProfile", {}) for each in chunks
                                  if each["id"] == id]) for id in {each["id"] for each in chunks}),
                   Counter())
    trace = import_path(weft, "out")
    assert leaves(trace) == expected and expected["spin"] and trace.losses() == {}


@pytest.mark.skipif(not PY_SPY.exists(), reason="not installed: conda-forge's py-spy")
def test_every_sample_of_py_spy_arrives(weft):
    (weft.folder / "a.py").write_text("def add():\n    return sum(range(10**6))\n"
                                      "for _ in range(60):\n    add()\n")
    run([PY_SPY, "record", "-f", "speedscope", "-o", "out", "--", sys.executable, "a.py"],
        cwd=weft.folder, status=None)
    if not (weft.folder / "out").exists():
        pytest.skip("py-spy cannot record here")
    content = json.loads((weft.folder / "out").read_text())
    expected = Counter()
    for profile in content["profiles"]:
        for stack, seconds in zip(profile["samples"], profile["weights"]):
            names = [content["shared"]["frames"][index]["name"] for index in stack]
            expected[";".join(names)] += round(seconds * 1e9) if names else 0
    trace = import_path(weft, "out")
    assert weights(trace) == +expected
    assert ("add", 2) in {(name, line) for name, _, line in places(trace)}
