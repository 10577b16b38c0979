"""weft export, read back by pprof, protoc, flamegraph.pl and Python's json."""
import json
import re
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

import pytest
from harness import BUILD, Trace, needs, run
from trace_format import Sketch

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
ODD_NAME = 'a "b";\x1b\udcff'


@pytest.fixture
def trace(weft):
    sketch = Sketch()
    main, worker = sketch.thread("main"), sketch.thread("worker")
    sketch.zone(main, "frame", 1000, 9001, text="first\nsecond")
    sketch.zone(main, "draw", 1000, 4000)
    sketch.zone(main, "draw", 4000, 9001)
    sketch.zone(worker, ODD_NAME, 2000, 10000, ended=False)
    for index, path in enumerate(["main>work>inner"] * 3 + ["main>work", "main>other"]):
        sketch.sample(main, path, 1000 * index)
    sketch.add("waits", thread=worker, time_ns=2500, dur_ns=700, ended=1, waker=main,
               stack=sketch.stack("main>read"))
    sketch.add("waits", thread=worker, time_ns=5000, dur_ns=300, ended=1, preempted=1)
    sketch.add("counters", thread=main, time_ns=3000, site=sketch.site("depth"), value=2.5)
    sketch.add("messages", thread=main, time_ns=3500, text="hello")
    sketch.add("frame_marks", thread=main, time_ns=1000, site=sketch.site("tick"))
    sketch.add("losses", time_ns=6000, count=7, kind="samples")
    sketch.allocate(main, "main>load", 1000, 100, freed_ns=300)
    sketch.allocate(main, "main>keep", 30, 200)
    sketch.allocate(main, "main>keep", 30, 400)
    sketch.allocate(main, "main>carve", 8, 400, pool="arena")
    return sketch.save(weft, 10000)


def export(trace, format, *options):
    path = trace.path.with_suffix("." + format)
    trace.result = trace.weft.run("export", trace.path, "--format", format, "-o", path, *options)
    return path


def pprof_top(path, *options):
    """Flat and cumulative values by function."""
    text = run(["go", "tool", "pprof", "-top", "-nodefraction=0", *options, path],
               env={"HOME": str(path.parent)}).stdout
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text, re.M)
    return {name: (int(flat), int(total)) for flat, total, name in rows}


def decode_packets(path):
    """The packets as protoc sees them: for each message, lists of values by field number."""
    with open(path, "rb") as source:
        lines = run(["protoc", "--decode_raw"], stdin=source).stdout.splitlines()
    messages = [defaultdict(list)]
    for line in map(str.strip, lines):
        if line == "}":
            messages.pop()
        elif line.endswith("{"):
            messages.append(defaultdict(list))
            messages[-2][int(line[:-2])].append(messages[-1])
        else:
            field, value = line.split(": ", 1)
            messages[-1][int(field)].append(value[1:-1] if value[0] == '"' else int(value, 0))
    return messages[0][1]


def interned(packets, field):
    return {entry[1][0]: entry for packet in packets for data in packet[12]
            for entry in data[field]}


def perfetto_slices(packets):
    """(name, start, duration, depth) of each pair of a beginning and an end."""
    names, begun, slices = interned(packets, 2), defaultdict(list), []
    for packet in packets:
        for event in packet[11]:
            stack = begun[event[11][0]]
            if event[9] == [1]:
                stack.append(((event[23] or names[event[10][0]][2])[0], packet[8][0]))
            elif event[9] == [2]:
                name, start = stack.pop()
                slices.append((name, start, packet[8][0] - start, len(stack)))
    assert not any(begun.values())
    return slices


@needs("protoc")
def test_perfetto_has_zones_waits_counters_and_samples(trace):
    packets = decode_packets(export(trace, "perfetto"))
    slices = perfetto_slices(packets)
    assert slices[:3] == [("draw", 1000, 3000, 1), ("draw", 4000, 5001, 1),
                          ("frame", 1000, 8001, 0)]
    assert slices[3][1:] == (2000, 8000, 0)
    assert slices[4:] == [("blocked", 2500, 700, 0), ("preempted", 5000, 300, 0)]
    tracks = {track[1][0]: track for packet in packets for track in packet[60]}
    events = [event for packet in packets for event in packet[11]]
    assert {event[11][0] for event in events} <= set(tracks)
    assert [(thread[1], thread[2]) for track in tracks.values() for thread in track[4]] == \
        [([101], [1001]), ([101], [1002])]
    [counter] = [event for event in events if event[9] == [4]]
    assert counter[44] == [0x4004000000000000] and tracks[counter[11][0]][2] == ["depth"]
    functions, frames, stacks = (interned(packets, field) for field in (5, 6, 7))
    paths = Counter(">".join(functions[frames[frame][2][0]][2][0]
                             for frame in stacks[sample[4][0]][2])
                    for packet in packets for sample in packet[66])
    assert paths == {"main>work>inner": 3, "main>work": 1, "main>other": 1}
    assert "left out 4 allocations" in trace.result.stderr


def test_perfetto_has_build_ids_as_bytes(weft):
    sketch, build_id = Sketch(), "00ff0a80" * 5
    sketch.sample(sketch.thread("main"), "main", 0)
    sketch.rows["modules"][0]["build_id"] = build_id
    content = export(sketch.save(weft, 1000), "perfetto").read_bytes()
    assert b"\x12\x14" + bytes.fromhex(build_id) in content and build_id.encode() not in content


def test_chrome_json_has_every_kind_of_event(trace):
    document = json.loads(export(trace, "chrome").read_bytes(), parse_float=Decimal)
    by_phase = defaultdict(list)
    for event in document["traceEvents"]:
        by_phase[event["ph"]].append(event)
    assert [(e["name"], e["ts"] * 1000, e["dur"] * 1000, e.get("args")) for e in by_phase["X"]] == [
        ("draw", 1000, 3000, None), ("draw", 4000, 5001, None),
        ("frame", 1000, 8001, {"text": "first\nsecond"}),
        ('a "b";\x1b\ufffd', 2000, 8000, {"ended": False})]
    assert [e["args"]["name"] for e in by_phase["M"]] == ["app", "main", "worker"]
    assert [(e["name"], e["args"]) for e in by_phase["C"]] == [("depth", {"value": 2.5})]
    assert [e["name"] for e in by_phase["i"]] == ["tick", "hello", "losses"]
    assert by_phase["i"][2]["args"] == {"count": 7, "kind": "samples"}
    assert [(b["args"].get("waker"), (e["ts"] - b["ts"]) * 1000)
            for b, e in zip(by_phase["b"], by_phase["e"])] == [(1001, 700), (None, 300)]
    frames = document["stackFrames"]
    leaves = [frames[str(sample["sf"])] for sample in by_phase["P"]]
    assert Counter((frames[str(leaf["parent"])]["name"], leaf["name"]) for leaf in leaves) == \
        {("work", "inner"): 3, ("main", "work"): 1, ("main", "other"): 1}


def test_a_reused_tid_gets_a_track_of_its_own(weft):
    sketch = Sketch()
    for name in "ab":
        sketch.zone(sketch.thread(name), name, 0, 5)
        sketch.rows["threads"][-1]["tid"] = 7
    events = json.loads(export(sketch.save(weft), "chrome").read_text())["traceEvents"]
    first, second = (event["tid"] for event in events if event["ph"] == "X")
    assert first == 7 != second


def test_a_message_keeps_its_function(weft):
    sketch = Sketch()
    sketch.add("messages", thread=sketch.thread("main"), text="hi", stack=sketch.stack("main>log"))
    events = json.loads(export(sketch.save(weft), "chrome").read_text())["traceEvents"]
    assert [event["args"] for event in events if event["ph"] == "i"] == [{"stack": "log"}]


def test_frames_with_pauses_come_back_from_chrome_json(weft):
    sketch = Sketch()
    thread = sketch.thread("audio")
    for time_ns, step in (0, 1), (10, 2), (100, 1), (130, 2):
        sketch.add("frame_marks", thread=thread, time_ns=time_ns, step=step,
                   site=sketch.site("mix"))
    back = Trace(weft, export(sketch.save(weft, 130), "chrome"))
    assert back.rows("SELECT start_ns, dur_ns FROM frames") == [(0, 10), (100, 30)]


@needs("go")
def test_pprof_names_the_program_and_not_a_library(weft):
    sketch = Sketch()
    sketch.sample(sketch.thread("main"), "start in /lib/ld.so.2>run in [vdso]>main", 0)
    path = export(sketch.save(weft), "pprof")
    assert "File: app\n" in run(["go", "tool", "pprof", "-top", path],
                                env={"HOME": str(path.parent)}).stdout


@needs("go")
@pytest.mark.parametrize("options, view, expected", [
    ([], "-unit=ms", {"inner": (3, 3), "work": (1, 4), "other": (1, 1), "main": (0, 5)}),
    (["--profile", "waits"], "-unit=ns",
     {"read": (700, 700), "main": (0, 700), "[preempted]": (300, 300)}),
    (["--profile", "heap"], "-unit=B", {"load": (1000, 1000), "keep": (60, 60), "main": (0, 1060)}),
    (["--profile", "heap"], "-inuse_objects", {"keep": (2, 2), "main": (0, 2)}),
    (["--profile", "heap", "--value", "peak_space"], "-unit=B",
     {"load": (1000, 1000), "keep": (30, 30), "main": (0, 1030)}),
    (["--profile", "heap", "--pool", "arena"], "-unit=B", {"carve": (8, 8), "main": (0, 8)}),
], ids=["cpu", "waits", "allocated", "live", "peak", "pool"])
def test_pprof_reads_the_profiles(trace, options, view, expected):
    assert pprof_top(export(trace, "pprof", *options), view) == expected


def test_folded_stacks_merge_by_name(trace):
    assert sorted(export(trace, "folded").read_text().splitlines()) == \
        ["main;other 1", "main;work 1", "main;work;inner 3"]
    assert sorted(export(trace, "folded", "--profile", "zones").read_text().splitlines()) == \
        ['a "b":\\x1b\\xff 8000', "frame;draw 8001"]


@needs("go", "protoc", "perl")
@pytest.mark.skipif(not FLAMEGRAPH.exists(), reason="not installed: flamegraph.pl")
def test_the_totals_of_a_recording_agree_in_every_reader(weft):
    trace = weft.record(weft.compile("tunable.c"), 20, 100, 0, 0)
    zones = sorted(trace.rows("SELECT start_ns, dur_ns, depth FROM zones"))
    names = set(trace.zone_counts())
    assert zones and zones == sorted(
        found[1:] for found in perfetto_slices(decode_packets(export(trace, "perfetto")))
        if found[0] in names)
    samples = trace.value("SELECT count(*) FROM samples")
    if not samples:
        pytest.skip("this machine gives no samples")
    top = pprof_top(export(trace, "pprof"), "-sample_index=samples")
    assert sum(flat for flat, _ in top.values()) == samples
    assert f"all ({samples:,} samples" in run(["perl", FLAMEGRAPH, export(trace, "folded")]).stdout


@pytest.mark.parametrize("arguments, status, cause", [
    (["-o", "out"], 2, "give --format"),
    (["--format", "chrome"], 2, "with -o"),
    (["--format", "chrome", "--profile", "cpu", "-o", "out"], 2, "for pprof and folded"),
    (["--format", "chrome", "-o", "1.weft"], 2, "would replace the input"),
    (["--format", "pprof", "--value", "bytes", "-o", "out"], 1, "only samples, cpu"),
    (["--format", "chrome", "-o", "missing/out"], 1, "No such file"),
    (["--format", "chrome", "-o", "/dev/full"], 1, "No space left"),
])
def test_a_failed_export_names_the_cause_and_leaves_the_old_file(trace, arguments, status, cause):
    (trace.weft.folder / "out").write_text("old")
    assert cause in trace.weft.run("export", trace.path, *arguments, status=status).stderr
    assert {path.name for path in trace.weft.folder.iterdir()} == {"out", "1.weft"}
    assert (trace.weft.folder / "out").read_text() == "old"


def firefox_threads(trace, *options):
    """By name: each thread's stacks, outermost frame first, and its markers."""
    def rows(table):
        return [dict(zip(sorted(table["schema"], key=table["schema"].get), row))
                for row in table["data"]]

    threads = {}
    for thread in json.loads(export(trace, "firefox", *options).read_text())["threads"]:
        texts, frames, paths = thread["stringTable"], rows(thread["frameTable"]), []
        for stack in rows(thread["stackTable"]):
            name = texts[frames[stack["frame"]]["location"]].partition(" (in ")[0]
            paths.append(name if stack["prefix"] is None else f"{paths[stack['prefix']]}>{name}")
        threads[thread["name"]] = (
            Counter(paths[sample["stack"]] for sample in rows(thread["samples"])),
            [(texts[marker["name"]], marker["startTime"], marker["endTime"])
             for marker in rows(thread["markers"])])
    return threads


def test_firefox_has_stacks_and_zones(trace):
    stacks, markers = firefox_threads(trace)["main"]
    assert stacks == {"main>work>inner": 3, "main>work": 1, "main>other": 1}
    assert {("frame", 0.001, 0.009001), ("draw", 0.004, 0.009001)} < set(markers)


def test_an_export_takes_a_range_threads_and_processes(trace):
    assert set(firefox_threads(trace, "--thread", "work*")) == {"worker", "weft"}  # for losses
    assert export(trace, "folded", "--from", "2500ns", "--to", "3500ns").read_text() == \
        "main;work 1\n"
    lines = export(trace, "folded", "--by-thread", "--process", "app").read_text().splitlines()
    assert len(lines) == 3 and all(re.match(r"app[^;]*;main[^;]*;main;", line) for line in lines)
    names = {event["name"] for event in json.loads(
        export(trace, "chrome", "--thread", "main").read_text())["traceEvents"]}
    assert "draw" in names and not any(name.startswith('a "b"') for name in names)
    assert "no process is named 'other'" in trace.weft.run(
        "export", trace.path, "--format", "chrome", "-o", "out", "--process", "other",
        status=1).stderr


@needs("go")
def test_pprof_has_labels_and_the_time(weft):
    trace = weft.record(BUILD / "examples" / "particles", options=["--label", "version=1.2"])
    raw = run(["go", "tool", "pprof", "-raw", export(trace, "pprof")]).stdout
    for part in [r"^Time: 2", r"^Duration: \d", r"^PeriodType: cpu nanoseconds", r"version:\[1.2\]",
                 r"thread\w*:\[", r"process\w*:\[particles",
                 rf"zone:\[({'|'.join(map(re.escape, trace.zone_counts()))})\]"]:
        assert re.search(part, raw, re.MULTILINE), part


@needs("go")
def test_pprof_gives_each_sample_of_a_merge_its_own_labels(weft):
    parts = [weft.record("sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done",
                         options=["--label", f"host={name}"]).path for name in "ab"]
    merged = weft.new_trace()
    weft.run("merge", *parts, "-o", merged.path)
    raw = run(["go", "tool", "pprof", "-raw", export(merged, "pprof")]).stdout
    assert set(re.findall(r"host:\[(.*?)\]", raw)) == {"a", "b"}
