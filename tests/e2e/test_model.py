"""A trace says where and when it was made, whose code was generated, and what a sample counts."""
import os
import socket
import time
from pathlib import Path

import pytest

from sampling import needs_perf
from trace_format import Sketch

MS = 1000000


def monotonic_ns():
    return time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)


def test_an_event_has_its_time_of_day_also_in_a_cut(weft):
    before_ns, before_monotonic_ns = time.time_ns(), monotonic_ns()
    trace = weft.record("sh", "-c", "sleep 0.05; date +%s%N; sleep 0.05")
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    assert trace.rows("SELECT name, boot_id FROM hosts") == [(socket.gethostname(), boot_id)]
    assert trace.rows("SELECT DISTINCT host FROM processes") == [(socket.gethostname(),)]
    assert before_ns < trace.value("SELECT wall_ns FROM hosts") < time.time_ns()
    assert before_monotonic_ns < trace.value("SELECT monotonic_ns FROM hosts") < monotonic_ns()

    life = ("SELECT wall_ns + start_ns, wall_ns + end_ns, monotonic_ns + start_ns "
            "FROM processes, hosts WHERE command LIKE 'date%'")
    [(start_ns, end_ns, _)] = trace.rows(life)
    assert start_ns <= int(trace.result.stdout) <= end_ns
    cut = weft.new_trace()
    weft.run("cut", trace.path, "--from", "20ms", "-o", cut.path)
    assert cut.rows(life) == trace.rows(life)


@pytest.mark.parametrize("by_timer", [pytest.param(False, marks=needs_perf), True])
def test_each_process_has_generated_code_of_its_own_in_one_row(weft, container, by_timer):
    trace = weft.record("sh", "-c", '"$0" generated; "$0" generated; true',
                        weft.compile("cpu_assembly.c", link=None),
                        prefix=container if by_timer else [])
    makers = trace.rows("SELECT generated_by FROM modules WHERE module = '[generated]' ORDER BY 1")
    assert len(makers) == 2
    assert makers == trace.rows("SELECT pid FROM processes WHERE command LIKE "
                                "'%cpu_assembly generated' ORDER BY 1")
    functions = [row["function"] for row in trace.report_json("cpu")["functions"]]
    assert (functions[0], functions.count("[generated]")) == ("[generated]", 1)


@needs_perf
def test_a_sample_has_its_cpu(weft):
    cpu = max(os.sched_getaffinity(0))
    trace = weft.record("taskset", "-c", cpu, weft.compile("cpu_assembly.c", link=None), "pushes")
    assert trace.rows("SELECT DISTINCT cpu, event FROM samples JOIN threads USING (thread) "
                      "WHERE name = 'cpu_assembly' AND time_ns > start_ns + 1e7") == [(cpu, None)]


def test_a_sample_of_an_event_need_not_be_cpu_time(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    sketch.sample(thread, "main>compute", 1 * MS)
    sketch.sample(thread, "main>touch", 2 * MS, weight_ns=0, event=sketch.site("page-faults"),
                  event_count=16)
    trace = sketch.save(weft, end_ns=3 * MS)
    assert trace.rows("SELECT event, event_count, cpu FROM samples") == [
        (None, None, None), ("page-faults", 16, None)]
    report = trace.report_json("cpu")
    assert report["samples"] == 1
    assert [row["function"] for row in report["functions"]] == ["compute", "main"]


def test_imported_samples_say_what_they_count(weft):
    path, trace = weft.folder / "perf.txt", weft.new_trace()
    path.write_text("app 7 1.5: 2500 cache-misses:\n\t7f01 run (/a.so)\n\n")
    weft.run("import", path, "-o", trace.path)
    assert trace.rows("SELECT event, event_count FROM samples") == [("cache-misses", 2500)]
    assert trace.rows("SELECT ending, host FROM processes") == [("unknown", None)]
    assert "running" not in weft.run("report", trace.path).stdout


def test_a_gl_frame_has_the_gpu_time_of_opengl_alone(weft):
    sketch = Sketch()
    thread = sketch.thread("main")
    for time_ns in MS, 10 * MS:
        sketch.add("frame_marks", thread=thread, site=sketch.site("GL"), time_ns=time_ns)
    sketch.add("calls", thread=thread, site=sketch.site("glClear"), time_ns=2 * MS, ended=1)
    for api in 0, 1:
        sketch.add("gpu_zones", thread=thread, time_ns=2 * MS, context=1 + api, api=api,
                   site=sketch.site("frame"), dur_ns=(1 + api) * MS)
    trace = sketch.save(weft, end_ns=11 * MS)
    assert trace.rows("SELECT api FROM gpu_zones") == [("OpenGL",), ("Vulkan",)]
    assert trace.rows("SELECT gpu_ns FROM gl_frames") == [(None,), (MS,)]
