"""weft import of perf script, perf.data and folded stacks, and of what real tools write."""
import gzip
import json
import subprocess
from collections import Counter

import pytest
from harness import BUILD, PROGRAMS, needs, run
from importing import ZONES, folded, import_file, import_path, places, weights

PERF = """# captured on: today
Web Content 2  10/11 [003] 100.000200:     250000 cpu-clock:u:
\tffffffff81000010 schedule+0x10 ([kernel.kallsyms])
\t            1234 std::map<int, int>::at(int const&)+0x1f (inlined)
\t            1234 main+0x4 (/opt/my app (deleted))

Web Content 2  10/11 [003] 100.000100:     500000 cpu-clock:u:
\t            beef [unknown] (/lib/libz.so)
\t            1240 main (/opt/my app (deleted))

        helper    12 100.000300:     250000 cpu-clock:u:      4010 spin+0x1 (/bin/helper)
        helper    12 100.000400:          1 page-faults:      4010 spin+0x1 (/bin/helper)
Warning: lost 3 chunks!
"""


def test_perf_script_in_its_several_layouts(weft):
    trace = import_file(weft, PERF)
    assert folded(trace, "--value", "cpu") == {
        "main;std::map<int, int>::at(int const&);schedule": 250000,
        "main;libz.so+0xbeef": 500000, "spin": 250000}
    assert trace.rows("SELECT name, tid, time_ns, in_kernel FROM samples JOIN threads "
                      "USING (thread) ORDER BY time_ns") == \
        [("Web Content 2", 11, 0, 0), ("Web Content 2", 11, 100000, 1), ("helper", 12, 200000, 0)]
    assert trace.rows("SELECT DISTINCT module FROM stacks WHERE function = 'main'") == \
        [("/opt/my app (deleted)",)]
    assert trace.losses() == {"samples of other events": 1, "unreadable lines": 1}
    assert "line 13 is the first" in trace.result.stderr


@pytest.mark.parametrize("header, frame", [
    ("cc1\t100 [001] {}:\t\t1000000 task-clock:u:", "        {:x}\t{} (/bin/cc1)"),
    ("\tcc1 100 {}: 1000000 task-clock:", "\t\t{:x}   {}\t(/bin/cc1)"),
    ("    cc1 100/100 {}: 1000000 cpu-clock:", "  0x{:016X} {}+0x10  (/bin/cc1)"),
    ("cc1 100 {}: 1000000 cpu-clock:", "{:x} {} (/bin/cc1)"),
    ("cc1 100 {}: 1000000 cpu-clock:", "\t{:x} {} (/bin/cc1)\n  a.c:12"),
], ids=["tabs", "indented", "prefixed", "flush", "srcline"])
@pytest.mark.parametrize("between", ["\n\n", "\n"])
def test_perf_script_as_other_tools_write_it(weft, header, frame, between):
    stack = f"\n{frame.format(0x4012ab, 'work')}\n{frame.format(0x401100, 'main')}"
    trace = import_file(weft, between.join(header.format(time) + stack for time in (10.1, 10.2)))
    assert folded(trace) == {"main;work": 2} and trace.losses() == {}
    assert trace.rows("SELECT DISTINCT module FROM stacks") == [("/bin/cc1",)]
    assert trace.rows("SELECT name, tid FROM threads") == [("cc1", 100)]


@pytest.mark.parametrize("events", [
    ("cpu_core/cycles/P", "cpu_atom/cycles/P", "cpu_core/instructions/P"),
    ("cpu_atom/cycles:ppu/", "cpu_core/cycles:pppu/", "cpu_core/cycles:k/"),
    ("armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/", "page-faults")])
def test_the_cores_of_a_hybrid_processor_count_one_event(weft, events):
    trace = import_file(weft, "".join(f"app 7 1.{index}: 100 {event}:\n\t10 f{index} (/app)\n\n"
                                      for index, event in enumerate(events)))
    assert folded(trace) == {"f0": 100, "f1": 100}
    assert trace.report_json("cpu")["unit"].startswith("cycles")
    assert trace.losses() == {"samples of other events": 1}


def test_perf_script_without_times(weft):
    trace = import_file(weft, "java 25607 cycles:\n\t7f01 run (/a.so)\n\t7f02 main (/a.so)\n\n" * 2)
    assert folded(trace) == {"main;run": 2}
    assert "no times" in trace.result.stderr and "no periods" in trace.result.stderr


@pytest.mark.parametrize("encoding, ending", [("utf-8", "\r"), ("utf-8-sig", "\r\n"),
                                              ("utf-16", "\r\n")])
def test_folded_stacks_become_samples(weft, encoding, ending):
    text = "[unknown];f(int, int) 3\n# note\n\nmain;g\t2\nno count\nmain;g 4"
    trace = import_file(weft, text.replace("\n", ending).encode(encoding))
    assert folded(trace) == {"[unknown];f(int, int)": 3, "main;g": 6}
    assert trace.value("SELECT count(*) FROM samples") == 9
    assert trace.losses() == {"unreadable lines": 1}


def test_huge_counts_are_weights(weft):
    trace = import_file(weft, "a;b 7000000000000\na 5\n")
    assert folded(trace, "--value", "cpu") == {"a;b": 7000000000000, "a": 5}


def test_an_export_comes_back_the_same(weft):
    recorded = weft.record(weft.compile("api.c"), options=["--no-sample"])
    weft.run("export", recorded.path, "--format", "chrome", "-o", "out.json")
    imported = import_path(weft, "out.json")
    for sql in ("SELECT name, dur_ns, self_ns, depth, text, value FROM zones "
                "ORDER BY start_ns, depth",
                "SELECT name, value FROM counters ORDER BY time_ns",
                "SELECT name, dur_ns FROM frames", "SELECT text FROM messages ORDER BY time_ns"):
        assert imported.rows(sql) == recorded.rows(sql) != []


def test_exported_flows_come_back_the_same(weft):
    recorded = weft.record(BUILD / "examples" / "jobs", options=["--no-sample"])
    weft.run("export", recorded.path, "--format", "chrome", "-o", "out.json")
    sql = "SELECT name, id, step, role, since_ns, zone FROM flows ORDER BY 1, 2, 3, 5"
    assert import_path(weft, "out.json").rows(sql) == recorded.rows(sql) != []


def write_with_clang(weft):
    run(["clang", "-c", "-ftime-trace", "-ftime-trace-granularity=0", PROGRAMS / "hello.c", "-o",
         "out.o"], cwd=weft.folder)


def write_with_cmake(weft):
    (weft.folder / "CMakeLists.txt").write_text(
        "project(p NONE)\nforeach(i RANGE 9)\nset(x ${i})\nendforeach()\n")
    run(["cmake", "-Wno-dev", ".", "--profiling-format=google-trace",
         "--profiling-output=out.json"], cwd=weft.folder)


def write_with_node(weft):
    run(["node", "--trace-events-enabled", "--trace-event-file-pattern", "out.json", "-e",
         "setTimeout(() => 0, 1)"], cwd=weft.folder)


def write_with_uftrace(weft):
    run(["uftrace", "record", "--no-event", weft.compile("tunable.c", "-pg"), 1, 0, -4, 0],
        cwd=weft.folder)
    dump = run(["uftrace", "dump", "--chrome"], cwd=weft.folder)
    (weft.folder / "out.json").write_text(dump.stdout)


@pytest.mark.parametrize("write", [
    pytest.param(write, marks=needs(write.__name__.removeprefix("write_with_")))
    for write in (write_with_clang, write_with_cmake, write_with_node, write_with_uftrace)])
def test_every_zone_of_a_real_writer_arrives(weft, write):
    write(weft)
    events = json.loads((weft.folder / "out.json").read_text())
    events = events["traceEvents"] if isinstance(events, dict) else events
    trace = import_path(weft, "out.json")
    assert trace.zone_counts() == Counter(e["name"] for e in events if e["ph"] in "BXb") != {}
    assert Counter((e["name"], e["dur"] * 1000) for e in events if e["ph"] == "X") <= \
        Counter((name, duration) for name, _, duration, *_ in trace.rows(ZONES))
    assert set(trace.losses()) <= {"missing ends", "overlapping zones"}


def test_source_lines_of_perf_script_are_kept(weft):
    trace = import_file(weft, "app 1 1.0: 5 cpu-clock:\n\t10 copy\n  /src/a.h:3 (inlined)\n"
                        "\t10 work (/app)\n  /src/a b.c:12\n\t20 main (/app)\n  ??:0\n"
                        "\t30 start (/app)\n  app[30]\n")
    assert {place for place in places(trace) if place[2]} == \
        {("copy", "/src/a.h", 3), ("work", "/src/a b.c", 12)}
    assert trace.rows("SELECT DISTINCT module FROM stacks") == [("/app",)]
    assert trace.losses() == {}


def record_with_perf(weft, *options, into_pipe=False):
    """Returns the environment in which to run perf."""
    env = {"HOME": str(weft.folder), "DEBUGINFOD_URLS": ""}
    with open(weft.folder / ("perf.data" if into_pipe else "output"), "wb") as output:
        recording = run(["perf", "record", "-o", "-" if into_pipe else "perf.data", "-N", "-B",
                         "--no-bpf-event", *options, weft.compile("tunable.c"), 30, 100, 0, 0],
                        cwd=weft.folder, status=None, env=env, stdout=output)
    if recording.returncode:
        pytest.skip("perf cannot record here")
    return env


@needs("perf")
def test_every_sample_of_perf_arrives(weft):
    env = record_with_perf(weft, "-g", "-e", "cpu-clock:u")
    text = run(["perf", "script", "-i", "perf.data"], cwd=weft.folder, env=env).stdout
    trace = import_path(weft, "-", input=text)
    assert trace.value("SELECT count(*) FROM samples") == text.count("cpu-clock") > 0
    assert trace.losses() == {}
    packed = gzip.compress((weft.folder / "perf.data").read_bytes())
    assert weights(import_file(weft, packed, env=env)) == weights(trace)


@needs("perf")
@pytest.mark.parametrize("options, into_pipe, unit", [
    (["-e", "cpu-clock:u", "-F", 500, "--call-graph", "dwarf"], False, "ns"),
    (["-e", "cpu-clock:u", "--per-thread"], False, "ns"),
    (["-e", "task-clock:u", "-g"], True, "ns"),
    (["-e", "page-faults:u", "-c", 3, "-g"], False, "page-faults:u"),
], ids=["dwarf", "per-thread", "pipe", "faults"])
def test_perf_data_adds_up_as_in_perf_report(weft, options, into_pipe, unit):
    env = record_with_perf(weft, *options, into_pipe=into_pipe)
    with open(weft.folder / "perf.data", "rb") as data:
        report = run(["perf", "report", "--stdio", "--no-children", "-g", "none", "-F", "period",
                      "-s", "comm", "-i", "-" if into_pipe else "perf.data"], cwd=weft.folder,
                     env=env, stdin=data if into_pipe else subprocess.DEVNULL).stdout
    total = sum(int(line.split()[0]) for line in report.splitlines() if line[:1] == " ")
    trace = import_path(weft, "perf.data", env=env)
    assert sum(weights(trace).values()) == total > 0
    assert trace.report_json("cpu")["unit"] == unit and trace.losses() == {}
    assert "dwarf" not in options or any(";main;" in stack for stack in weights(trace))


@needs("perf")
def test_perf_data_has_lines_on_request(weft):
    env = record_with_perf(weft, "-e", "cpu-clock:u", "-F", 500, "--call-graph", "dwarf")
    trace = import_path(weft, "perf.data", "--lines", env=env)
    assert ("main", str(PROGRAMS / "tunable.c")) in {place[:2] for place in places(trace)}
    assert trace.losses() == {}


@pytest.mark.parametrize("env, cause", [
    pytest.param({}, "'perf script' failed on foreign: ", marks=needs("perf")),
    ({"PATH": "/nonexistent"}, "install perf")])
def test_perf_data_that_cannot_be_read(weft, env, cause):
    assert cause in import_file(weft, b"PERFILE2" + b"\1" * 200, env=env, status=1).result.stderr
