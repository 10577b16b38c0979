"""weft.exe record -p."""
import signal
import subprocess

import pytest

import harness
from harness import finish, release_only
from sampling import MS, samples_of, within

pytestmark = release_only


class Server:
    def __init__(self, windows, *flags, **options):
        self.windows = windows
        program = windows.compile("windows/server.c", *flags, **options)
        self.process = harness.start(["wine", program], **windows.options(stdin=subprocess.PIPE))
        self.pid = self.process.stdout.readline().strip()

    def ask(self):
        self.process.stdin.write("\n")
        self.process.stdin.flush()
        return self.process.stdout.readline().strip()

    def attach(self, *options):
        trace, recorder = self.windows.start_recording(options=["-p", self.pid, *options])
        line = recorder.stderr.readline()
        assert "attached to process" in line, line + finish(recorder).stderr
        return trace, recorder

    def record(self, requests, *options):
        trace, recorder = self.attach(*options)
        answers = {self.ask() for _ in range(requests)}
        recorder.send_signal(signal.SIGINT)
        trace.result = finish(recorder)
        assert trace.result.returncode == 0, trace.result.stderr
        return trace, answers


@pytest.mark.parametrize("link", ["static", "shared"])
def test_each_recording_has_its_own_zones_and_samples(windows, link):
    server = Server(windows, link=link)
    for requests in 2, 1:
        server.ask()
        trace, _ = server.record(requests)
        assert trace.zone_counts() == {"request": requests} and trace.losses() == {}
        assert len(within(samples_of(trace), "compute")) > 5
        assert trace.value("SELECT sum(weight_ns) FROM samples") < (requests * 200 + 90) * MS
        assert trace.value("SELECT command FROM processes").endswith("server.exe")
    assert finish(server.process).returncode == 0


def test_the_runtimes_own_pages_are_not_the_programs(windows):
    server = Server(windows)
    trace, _ = server.record(2, "--heap")
    assert trace.rows("SELECT DISTINCT pool FROM allocations") == [("malloc",)]
    assert finish(server.process).returncode == 0


def test_hooks_come_and_go_also_after_a_killed_recorder(windows):
    server = Server(windows, "-DWEFT_DISABLE", link=None)
    _, recorder = server.attach("--heap", "--locks", "--no-sample")
    assert server.ask() == "hooked"
    recorder.kill()
    finish(recorder)
    server.ask()

    trace, answers = server.record(2, "--heap")
    assert answers == {"hooked"} and server.ask() == "plain"
    assert trace.value("SELECT count(*) FROM allocations WHERE size = 1234") == 20
    assert "serve" in trace.report("heap") and not trace.rows("SELECT * FROM lock_waits")

    trace, answers = server.record(1, "--locks")
    assert answers == {"plain"} and not trace.rows("SELECT * FROM allocations")
    assert trace.rows("SELECT name FROM lock_waits WHERE name = 'ledger'") == [("ledger",)]
    assert finish(server.process).returncode == 0


def test_the_recording_ends_with_the_process(windows):
    server = Server(windows)
    trace, recorder = server.attach()
    second = windows.run("record", "-p", server.pid, "--duration", "0.1s", "-o", "second.weft")
    assert "another recorder has them" in second.stderr
    server.ask()
    assert finish(server.process).returncode == 0 and finish(recorder).returncode == 0
    assert trace.zone_counts() == {"request": 1}
    assert "there is no process" in windows.run("record", "-p", 999996, status=125).stderr
