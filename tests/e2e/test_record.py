"""weft record as a command: its statuses, its messages, and what it leaves to the program."""
import os

import pytest

from harness import finish, run
from trace_format import Sketch

FAULTS = [
    (["no-such-program"], 127, "no-such-program: No such file"),
    (["./not-executable"], 126, "Permission denied"),
    (["."], 126, "Permission denied"),
    ([], 125, "no command"),
    (["--frobnicate", "touch", "ran"], 125, "--frobnicate"),
    (["--sample", "fast", "touch", "ran"], 125, "fast"),
    (["--sample", "0", "touch", "ran"], 125, "--sample"),
    (["--buffer", "1", "touch", "ran"], 125, "between 4k and 4g"),
    (["--on-full", "panic", "touch", "ran"], 125, "panic"),
    (["--no-sample", "--waits", "touch", "ran"], 125, "contradicts"),
    (["-o", "missing/t.weft", "touch", "ran"], 125, "missing/t.weft: No such file"),
    (["-o", ".", "touch", "ran"], 125, "Is a directory"),
]


@pytest.mark.parametrize("arguments, status, cause", FAULTS)
def test_a_failed_start_says_why_and_touches_nothing(weft, arguments, status, cause):
    (weft.folder / "not-executable").write_text("")
    previous = Sketch().encode()
    (weft.folder / "trace.weft").write_bytes(previous)
    result = weft.run("record", *arguments, status=status)
    [line] = result.stderr.splitlines()
    assert cause in line and result.stdout == ""
    assert (weft.folder / "trace.weft").read_bytes() == previous
    assert sorted(os.listdir(weft.folder)) == ["not-executable", "trace.weft"]


def test_a_failed_start_leaves_no_new_file(weft):
    weft.run("record", "no-such-program", status=127)
    assert os.listdir(weft.folder) == []


def test_a_longer_old_trace_is_replaced_whole(weft):
    (weft.folder / "trace.weft").write_bytes(weft.record("true").path.read_bytes() * 100)
    lines = weft.run("record", "true").stderr.splitlines()
    assert lines[0].startswith("weft: recorded") and "trace.weft" in lines[0]
    assert lines[1:] == ["weft: nothing was lost", "weft: next: weft report trace.weft"]
    assert weft.run("report", "trace.weft").stderr == ""


def test_two_recordings_do_not_share_a_file(weft):
    trace, recorder = weft.start_recording("sh", "-c", "echo; read -r _")
    recorder.stdout.readline()
    assert "another recording" in weft.run("record", "-o", trace.path, "true", status=125).stderr
    assert finish(recorder, "\n").returncode == 0


def test_input_output_and_descriptors_are_the_programs(weft):
    weft.record_unchanged("sh", "-c", "cat; ls /proc/self/fd; ulimit -a; umask; exit 42",
                          input="typed\n")


def test_closed_standard_descriptors(weft):
    run(["sh", "-c", '"$0" record sh -c "! test -e /proc/self/fd/2" <&- >&- 2>&-', weft.binary],
        cwd=weft.folder)
    assert weft.run("report", "trace.weft").stderr == ""


def test_a_trace_can_go_to_a_pipe(weft):
    run(["sh", "-c", '"$0" record -o /dev/fd/3 true 3>&1 | cat > piped.weft', weft.binary],
        cwd=weft.folder)
    assert "exited with 0" in weft.run("report", "piped.weft").stdout
