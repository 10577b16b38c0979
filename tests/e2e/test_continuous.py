"""weft record --every, and the commands that read its folder."""
import datetime
import json
import os
import signal
import subprocess

import pytest

from harness import Trace, finish, needs, needs_root, run, start, wait_until
from sampling import MS, needs_perf

S = 1000 * MS


def periods(weft, folder="periods"):
    return [Trace(weft, path) for path in sorted((weft.folder / folder).glob("2*.weft"))]


def record(weft, *command, options=()):
    weft.run("record", "--every", "1s", "-o", "periods", *options, "--", *command)
    return Trace(weft, weft.folder / "periods")


def wall_ns(trace):
    return trace.value("SELECT wall_ns FROM hosts LIMIT 1")


def dur_ns(trace):
    return trace.report_json("summary")["dur_ns"]


def as_typed(ns, zone=datetime.timezone.utc):
    moment = datetime.datetime.fromtimestamp(ns // S, zone)
    return f"{moment:%Y-%m-%d %H:%M:%S}.{ns % S:09}"


@needs_perf
def test_periods_have_no_gap_and_join_into_the_whole_run(weft):
    whole = record(weft, weft.compile("service.c"), "requests",
                   options=["--sample", "999", "--waits", "--heap"])
    parts = periods(weft)
    assert len(parts) >= 3
    for earlier, later in zip(parts, parts[1:]):
        assert dur_ns(earlier) == S == wall_ns(later) - wall_ns(earlier)
    assert dur_ns(parts[-1]) <= S + MS
    assert all(part.zone_counts()["session"] == 1 for part in parts[:3])

    assert whole.zone_counts() == {"session": 1, "request": 280, "nap": 1}
    assert whole.rows("SELECT DISTINCT ended FROM zones") == [(1,)]
    assert whole.value("SELECT dur_ns FROM zones WHERE name = 'nap'") >= 1300 * MS
    assert whole.rows("SELECT count(*), ended FROM spans WHERE dur_ns > 2e9") == [(1, 1)]
    assert whole.rows("SELECT (SELECT count(*) FROM processes), (SELECT count(*) FROM threads), "
                      "(SELECT count(*) FROM frames), (SELECT count(*) FROM hosts)") == [
        (1, 2, 279, 1)]
    assert whole.value("SELECT count(*) FROM counters WHERE name = 'served'") == 280
    assert whole.rows("""SELECT dur_ns > 1.29e9, ended FROM waits JOIN stacks USING (stack)
                         WHERE function = 'take_a_nap' AND NOT preempted""") == [(1, 1)]
    assert whole.rows("SELECT freed_ns - time_ns > 2e9 FROM allocations WHERE size = 123457") == [
        (1,)]
    samples = "SELECT count(*) FROM samples"
    assert whole.value(samples) == sum(part.value(samples) for part in parts) > 150
    assert whole.losses() == {}

    # Any way to say when gives the same range.
    start_ns = wall_ns(parts[0])
    ends = start_ns + 500 * MS, start_ns + 1500 * MS
    expected = whole.value(f"{samples} WHERE time_ns >= 500e6 AND time_ns < 1500e6")
    east = datetime.timezone(datetime.timedelta(hours=9))
    for since, until in [("500ms", "1.5s"), [as_typed(ns, east) for ns in ends],
                         [as_typed(ns).replace(" ", "T") + "Z" for ns in ends],
                         [as_typed(ns, east)[11:] for ns in ends]]:
        answer = weft.run("query", whole.path, f"{samples}", "--format=json", "--from", since,
                          "--to", until, env={"TZ": "EAST-9"}).stdout
        assert json.loads(answer) == [{"count(*)": expected}], (since, until)
    cut = weft.new_trace()
    weft.run("cut", whole.path, "--from", "500ms", "--to", "1.5s", "-o", cut.path)
    assert (wall_ns(cut), dur_ns(cut), cut.value(samples)) == (ends[0], S, expected)
    assert whole.report_json("summary", "--from", "-1h")["dur_ns"] == dur_ns(whole)
    assert "nothing in that range" in weft.run("report", whole.path, "--to", "-1h", status=1).stderr


def test_two_recordings_in_one_folder_are_joined_with_their_gap(weft):
    record(weft, "sleep", "0.1")
    whole = record(weft, "sleep", "0.2")
    assert whole.rows("SELECT command, ending FROM processes") == [
        ("sleep 0.1", "exited"), ("sleep 0.2", "exited")]
    first, second = periods(weft)
    assert dur_ns(whole) == wall_ns(second) + dur_ns(second) - wall_ns(first)
    assert "nothing was recorded for" in whole.report("summary")
    first.path.write_bytes(b"damaged")
    result = weft.run("report", whole.path)
    assert "warning" in result.stderr and "sleep 0.2" in result.stdout


@pytest.mark.parametrize("limit, kept", [("1k", 1), ("1.5s", 2)])
def test_only_its_own_oldest_periods_are_removed(weft, limit, kept):
    record(weft, "true")
    [earlier] = periods(weft)
    folder = earlier.path.parent
    foreign = [folder / name for name in (
        "2001-01-01T00-00-00.000Z.weft", "2001-01-02T00-00-00.000Z.weft", "notes.txt", "a.weft")]
    for path in foreign:
        path.write_bytes(earlier.path.read_bytes() if path.name == "a.weft" else b"mine")
    weft.record("true").path.rename(foreign[0])
    record(weft, "sleep", "2.7", options=["--keep", limit])
    left = set(folder.iterdir())
    assert set(foreign) <= left and earlier.path not in left
    assert len(left) - len(foreign) == kept


def test_a_signal_ends_the_period_and_a_second_recorder_is_refused(weft):
    recorder = start([weft.binary, "record", "--every", "1h", "-o", "periods", "cat"],
                     cwd=weft.folder, stdin=subprocess.PIPE)
    print("started", file=recorder.stdin, flush=True)
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGUSR1)
    wait_until(lambda: periods(weft))
    assert "another recording is writing to periods" in weft.run(
        "record", "--every", "1h", "-o", "periods", "true", status=125).stderr
    os.kill(recorder.pid, signal.SIGKILL)
    finish(recorder, "")
    record(weft, "true")
    assert len(periods(weft)) == 2


@needs_root
@needs("unshare")
def test_a_full_disk_is_said_once_and_recording_goes_on(weft):
    script = f"""mkdir small && mount -t tmpfs -o size=64k none small &&
        head -c 64k /dev/zero > small/filler
        {weft.binary} record --every 1s -o small/periods sh -c 'sleep 2.9; rm small/filler'
        echo $?; ls small/periods"""
    result = run(["unshare", "--mount", "sh", "-c", script], cwd=weft.folder)
    assert result.stderr.count("periods are lost") == 1 and "No space left" in result.stderr
    assert result.stdout.startswith("125\n2")


@pytest.mark.parametrize("arguments, words", [
    (["record", "--every", "1s", "true"], "give -o DIR"),
    (["record", "--every", "10ms", "-o", "periods", "true"], "between 1s and 24h"),
    (["record", "--keep", "1h", "true"], "--keep goes with --every"),
    (["record", "--every", "1s", "--keep", "10", "-o", "periods", "true"], "neither a time"),
    (["record", "--every", "1s", "--last", "1m", "-o", "periods", "true"], "no --last"),
    (["record", "--every", "1s", "-o", "/dev/null", "true"], "cannot write to the folder"),
    (["report", "."], "has no trace of `weft record --every`"),
    (["report", ".", "--from", "25:00"], "not a time of day")])
def test_what_is_refused(weft, arguments, words):
    result = weft.run(*arguments, status=None)
    assert result.returncode and words in result.stderr
    assert not (weft.folder / "periods").exists()
