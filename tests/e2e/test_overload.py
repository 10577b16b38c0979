"""Full buffers, and recorders that stop, die or run out of disk."""
import os
import pty
import signal
import subprocess
import time

import pytest

from harness import finish, needs_root, run, start, wait_until


def trees(count):
    return {"depth 0": count, "depth 1": 3 * count, "depth 2": 6 * count}


def go_ahead(recorder):
    recorder.stdin.write("\n")
    recorder.stdin.flush()


def stop(recorder):
    recorder.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)


def is_in_the_file(weft, trace, name):
    query = f"SELECT name FROM zones WHERE name = '{name}' LIMIT 1"
    return name in weft.run("query", trace.path, query, status=None).stdout


def test_waiting_loses_nothing_and_shows_its_stalls(weft):
    trace = weft.record(weft.compile("overload.c"), "trees", "20000", options=["--buffer", "4k"])
    assert trace.zone_counts() == trees(20000)
    assert trace.losses() == {}
    assert trace.value("SELECT sum(dur_ns) FROM stalls") > 0
    assert "weft's, not the program's" in trace.report("summary")
    assert "for the recorder: for true times" in trace.result.stderr


def test_dropping_counts_exactly_and_keeps_the_nesting(weft):
    count = 200000
    trace = weft.record(weft.compile("overload.c"), "trees", count,
                        options=["--buffer", "4k", "--on-full", "drop"])
    lost = trace.losses()
    assert set(lost) == {"zones", "messages", "zone annotations"}
    assert trace.value("SELECT count(*) FROM zones") + lost["zones"] == 10 * count
    assert trace.value("SELECT count(*) FROM messages") + lost["messages"] == count
    assert trace.value("SELECT count(value) FROM zones") + lost["zone annotations"] == 3 * count
    assert trace.value("SELECT count(*) FROM zones WHERE NOT ended OR 'depth ' || depth > name "
                       "OR (value AND name != 'depth 1')") == 0
    assert trace.value("SELECT count(*) FROM stalls") == 0
    assert f"{lost['zones']:,} zones" in trace.result.stderr
    assert "for the recorder" not in trace.result.stderr


def test_a_thread_is_killed_while_it_drops(weft):
    trace, recorder = weft.start_recording(weft.compile("overload.c"), "dies_in_a_gap",
                                           options=["--buffer", "4k", "--on-full", "drop"])
    recorder.stdout.readline()
    stop(recorder)
    go_ahead(recorder)
    assert recorder.stdout.readline() == "dying\n"
    recorder.send_signal(signal.SIGCONT)
    assert finish(recorder).returncode == 137
    assert trace.rows("SELECT name, ended FROM zones WHERE name != 'flood' ORDER BY 1") == [
        ("ends in the gap", 1), ("stays open", 0)]
    assert trace.zone_counts()["flood"] + trace.losses()["zones"] == 100001


def test_the_buffer_bounds_the_programs_memory(weft):
    def peak_kb(count):
        command = ["time", "-f", "%M", "-o", "peak", weft.compile("overload.c"), "trees", count]
        weft.record(*command, options=["--buffer", "1m"])
        return int((weft.folder / "peak").read_text())
    assert peak_kb(300000) - peak_kb(1) < 1024 + 512


def test_a_seccomp_filter_that_allows_little_more_than_futex(weft):
    trace = weft.record_unchanged(weft.compile("overload.c"), "confined", "20000",
                                  options=["--buffer", "4k"])
    assert trace.zone_counts() == trees(20000)


def test_a_stopped_recorder_holds_the_program_up_only_once(weft):
    trace, recorder = weft.start_recording(weft.compile("overload.c"), "trees_in_two_halves",
                                           "100000", options=["--buffer", "64k", "--no-sample"])
    recorder.stdout.readline()
    stop(recorder)
    go_ahead(recorder)
    assert recorder.stdout.readline().startswith("ready")
    recorder.send_signal(signal.SIGCONT)
    wait_until(lambda: is_in_the_file(weft, trace, "depth 2"))
    assert finish(recorder, "\n").stdout == "done\n"
    counts = trace.zone_counts()
    assert counts["late"] == 10
    assert sum(counts.values()) + trace.losses()["zones"] == 1000 + 1 + 1000000 + 10
    assert trace.value("SELECT sum(dur_ns) FROM stalls") >= 5e9


def test_a_killed_recorder_leaves_a_trace_and_a_running_program(weft):
    trace, recorder = weft.start_recording(weft.compile("overload.c"), "trees_in_two_halves",
                                           "300000")
    recorder.stdout.readline()
    wait_until(lambda: is_in_the_file(weft, trace, "early"))
    recorder.kill()
    assert finish(recorder, "\n\n").stdout.endswith("done\n")
    assert trace.zone_counts() == {"early": 1000, "across the pause": 1}
    assert "warning" in weft.run("report", trace.path).stderr


def test_a_disk_that_stands_still_costs_no_event(weft):
    pipe = weft.folder / "pipe"
    os.mkfifo(pipe)
    recorder = start([weft.binary, "record", "-o", pipe, "--buffer", "1m", "--no-sample", "--",
                      "sh", "-c", '"$0" trees 300000; echo done', weft.compile("overload.c")])
    trace = weft.new_trace()
    with open(pipe, "rb") as output:
        assert recorder.stdout.readline() == "done\n"
        assert trace.path.write_bytes(output.read()) > 4 * 65536  # far more than a pipe holds
    assert finish(recorder).returncode == 0
    assert trace.zone_counts() == trees(300000)
    assert trace.losses() == {}


@needs_root
def test_a_full_disk(weft):
    script = ('mkdir small && mount -t tmpfs -o size=256k none small || exit 77; '
              '"$0" record -o small/t.weft "$1" trees 1000000; status=$?; '
              'cp small/t.weft .; exit $status')
    result = run(["unshare", "-m", "sh", "-c", script, weft.binary, weft.compile("overload.c")],
                 status=None, cwd=weft.folder)
    if result.returncode == 77 or "unshare" in result.stderr:
        pytest.skip("cannot mount a small file system here")
    assert result.returncode == 125 and "No space left on device" in result.stderr
    report = weft.run("report", "zones", "t.weft")
    assert "depth 2" in report.stdout and "warning" in report.stderr


def test_a_limit_on_file_size(weft):
    trace = weft.record("sh", "-c", '"$0" trees 1000000; echo $?', weft.compile("overload.c"),
                        prefix=["prlimit", "--fsize=300000:"], status=125)
    assert trace.result.stdout == "0\n" and "File too large" in trace.result.stderr
    assert trace.zone_counts()["depth 2"] > 0


def check_finished(weft, trace):
    assert trace.rows("SELECT name, ended FROM zones") == [("cleanup", 1), ("running", 1)]
    assert weft.run("report", trace.path).stderr == ""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_the_recorder_reaches_the_program(weft, number):
    trace, recorder = weft.start_recording(weft.compile("overload.c"), "until_interrupted")
    recorder.stdout.readline()
    recorder.send_signal(number)
    result = finish(recorder)
    assert (result.returncode, result.stdout) == (0, "interrupted 1 times\n")
    check_finished(weft, trace)


@pytest.mark.parametrize("number",
                         [signal.SIGTERM, signal.SIGUSR2, signal.SIGALRM, signal.SIGRTMIN])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once_however_it_is_sent(weft, send, number):
    count_signals = (f"import signal; wanted = [{number}]; "
                     "signal.pthread_sigmask(signal.SIG_BLOCK, wanted); print(flush=True); "
                     "signal.sigwait(wanted); print(signal.sigtimedwait(wanted, 0.3))")
    trace, recorder = weft.start_recording("/usr/bin/python3", "-c", count_signals)
    recorder.stdout.readline()
    send(recorder.pid, number)
    result = finish(recorder)
    assert (result.returncode, result.stdout) == (0, "None\n")
    assert trace.losses() == {}


def test_ctrl_c_stops_a_shells_loop(weft):
    loop = 'for i in 1 2; do "$0" record -- sh -c "echo ready; exec sleep 5"; done'
    shell = start(["bash", "-c", loop, weft.binary], cwd=weft.folder)
    shell.stdout.readline()
    os.killpg(shell.pid, signal.SIGINT)
    result = finish(shell)
    assert (result.returncode, result.stdout) == (-signal.SIGINT, "")


def test_ctrl_c_and_the_status_line_on_a_terminal(weft):
    trace, (user, terminal) = weft.new_trace(), pty.openpty()
    recorder = subprocess.Popen(
        ["setsid", "--ctty", weft.binary, "record", "-o", trace.path, weft.compile("overload.c"),
         "until_interrupted"], stdin=terminal, stdout=terminal, stderr=terminal,
        env={**os.environ, "TERM": "xterm"})
    screen, deadline = b"", time.monotonic() + 30
    while not (b"ready" in screen and b"1 zone," in screen):
        assert time.monotonic() < deadline
        screen += os.read(user, 4096)
    os.write(user, b"\x03")
    assert recorder.wait(30) == 0
    while b"weft report" not in screen:
        screen += os.read(user, 4096)
    assert b"interrupted 1 times" in screen
    assert screen.rindex(b"\033[r") > screen.rindex(b"weft: recording")
    check_finished(weft, trace)
