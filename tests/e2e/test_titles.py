"""Processes go by their present titles, and an exec is no new process."""
import subprocess
import time

import test_attach
from harness import finish, start
from sampling import needs_perf

pytestmark = needs_perf
ROOM = "x" * 40
TITLES = [("'service: worker 0'",), ("'service: worker 1'",)]


def titles(trace):
    return trace.rows("SELECT command FROM processes WHERE parent IS NOT NULL ORDER BY 1")


def test_workers_that_weft_has_started(weft):
    trace, recorder = weft.start_recording(weft.compile("service.c"), "workers", ROOM)
    time.sleep(1.2)
    finish(recorder, "")
    assert titles(trace) == TITLES


@test_attach.pytestmark
def test_programs_that_start_after_an_attach_have_their_arguments(weft):
    shell = start(["sh", "-c", "read line; sleep 0.3; exec sleep 0.25"], stdin=subprocess.PIPE)
    trace = weft.new_trace()
    recorder = start([weft.binary, "record", "-o", trace.path, "-p", shell.pid])
    assert "attached" in recorder.stderr.readline()
    finish(shell, "\n")
    finish(recorder)
    assert trace.rows("SELECT command FROM processes WHERE ending != 'replaced' ORDER BY 1") == [
        ("sleep 0.25",), ("sleep 0.3",)]


def test_an_exec_adds_nothing_to_the_totals(weft):
    trace = weft.record("sh", "-c", "/bin/true; exec env /bin/true")
    assert "2 threads, 2 processes" in trace.result.stderr
    assert "Processes  2, with 2 threads" in trace.report("summary")
    assert "By thread  2 threads" in trace.report("waits")
    assert trace.value("SELECT count(*) FROM processes") == 5
