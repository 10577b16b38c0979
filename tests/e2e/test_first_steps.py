"""The presets of `record`, and the finding with which a summary leads."""
import re
import shlex
import shutil

import pytest

from harness import ROOT, Trace
from sampling import needs_perf
from trace_format import Sketch


@pytest.mark.parametrize("fixture, finding, command", [
    ("0.1.0c-windows-crash", r"process 432 crashed: access violation", "view"),
    ("0.1.0d-deadlock", r"A deadlock holds 2 threads", "report locks"),
    ("0.1.0d-heap", r"The heap lost 2.93 KiB", "report leaks"),
    ("0.1.0e-waits", r"blocked for 60.5 ms in pthread_mutex_lock < contend", "report locks"),
    ("0.1.0c-busy", r"`step` itself takes 71% of the time in zones", "report zones")])
def test_the_summary_leads_with_a_finding(weft, fixture, finding, command):
    trace = Trace(weft, shutil.copy(ROOT / f"tests/fixtures/{fixture}.weft", weft.folder / "a b"))
    title, text, step = weft.run("report", trace.path).stdout.split("\n\n")[1].splitlines()
    assert title == "Finding" and re.search(finding, text)
    assert shlex.split(step) == ["Next:", "weft", *command.split(), str(trace.path)]


def follow(trace):
    step = re.search(r"Next: weft (.*)", trace.weft.run("report", trace.path).stdout)[1]
    return step.split()[0], trace.weft.run(*shlex.split(step)).stdout


def test_the_next_step_shows_the_hot_function(weft):
    command, output = follow(weft.record(weft.compile("named_work.c", "-DMS=200", link=None)))
    assert command == "annotate" and "%" in output


def test_the_next_step_explains_the_slow_frame(weft):
    command, output = follow(weft.record(weft.compile(ROOT / "examples/particles.c", "-lm")))
    assert command == "why" and "the slowest of" in output


def test_the_next_step_finds_what_holds_a_script_up(weft):
    command, output = follow(weft.record("sh", "-c", "seq 12 | xargs -n1 true; sleep 0.3; :"))
    assert command == "why" and "sleep 0.3" in output


@pytest.mark.parametrize("options", [[], ["--no-sample"]], ids=str)
def test_why_names_the_recording_that_would_tell(weft, options):
    text = weft.run("why", weft.record("sleep", "0.1", options=options).path).stdout
    assert text.splitlines()[2] == "  Next: weft record --waits -- sleep 0.1"
    weft.run(*shlex.split(text.splitlines()[2])[2:])
    again = weft.run("why", "trace.weft").stdout
    assert "sleeping" in again.splitlines()[1] and "Next:" not in again


@needs_perf
def test_a_serial_command_is_called_so(weft):
    line = weft.record("sleep", "0.3").report("processes").splitlines()[2]
    peak, rest = re.fullmatch(r".* on average, and ([\d.]+) at the peak\. (.*)", line).groups()
    assert float(peak) < 1 and rest == "Next to nothing ran in parallel."


def test_the_summary_leads_to_locks_that_only_waits_show(weft):
    trace = weft.record(weft.compile("held_up.c", link=None), "futex", options=["--waits"])
    assert "weft report locks" in trace.report("summary").partition("\nMore")[2]


def test_a_brief_peak_of_the_resident_size_is_told(weft):
    script = "import time; b'x' * (300 << 20); time.sleep(0.3)"
    trace = weft.record("/usr/bin/python3", "-c", script, options=["--heap"])
    highest = trace.value("SELECT max(value) FROM counters WHERE name = 'resident memory'")
    told = re.findall(r"([\d.]+) MiB at [\d.]+ m?s", trace.report("memory"))
    assert max(map(float, told)) * 2**20 > 0.8 * highest
    for report in "summary", "heap":
        assert trace.report(report).count("objects of up to 512 bytes") == 1


@pytest.mark.parametrize("presets, tables", [
    (["server"], {"lock_waits", "io_calls"}), (["game"], {"lock_waits", "io_calls"}),
    (["memory"], {"allocations"}),
    (["server", "memory"], {"lock_waits", "io_calls", "allocations"})])
def test_presets(weft, presets, tables):
    trace = weft.record(weft.compile(ROOT / "examples/store.c"),
                        options=[f"--preset={name}" for name in presets])
    assert tables == {table for table in ("lock_waits", "io_calls", "allocations")
                      if trace.value(f"SELECT count(*) FROM {table}")}


def test_a_preset_advises_nothing_that_was_not_asked_for(weft):
    said = weft.record("sleep", "0.01", options=["--preset", "game"]).result.stderr
    assert "Vulkan" not in said and "--waits shows" not in said


def test_a_preset_leaves_out_what_cannot_be_had(weft):
    trace = weft.record(weft.compile(ROOT / "examples/store.c"),
                        options=["--preset", "server", "--no-sample"])
    assert trace.value("SELECT count(*) FROM lock_waits")


def test_the_summary_says_when_recording_is_most_of_the_work(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    for time_ns, path in enumerate(["main>work"] * 10 + ["main>[weft] in [weft]"] * 30):
        sketch.sample(thread, path, time_ns)
    assert "Recording itself takes 75%" in sketch.save(weft).report("summary")


def test_the_summary_leads_with_memory_that_malloc_did_not_give(weft):
    script = ("import mmap, time; memory = mmap.mmap(-1, 200 << 20, mmap.MAP_PRIVATE)\n"
              "for at in range(0, len(memory), 4096): memory[at] = 1\n"
              "time.sleep(0.6)")
    trace = weft.record("/usr/bin/python3", "-c", script, options=["--heap"])
    assert re.search(r"Finding\n.*of which 20\d MiB are mappings", trace.report("summary"))
    assert "anonymous mappings" in follow(trace)[1]


@pytest.mark.parametrize("top", ["clear_page in [kernel]", "app+0x40"])
def test_a_top_function_that_says_little_leads_to_its_callers(weft, top):
    sketch = Sketch()
    thread = sketch.thread("main")
    for time_ns in range(30):
        sketch.sample(thread, f"main>load_level>{top}", time_ns)
    sketch.rows["symbols"][-1].update(file="", line=0)
    command, output = follow(sketch.save(weft))
    assert command == "report" and "load_level" in output.partition(top.split()[0])[2]
