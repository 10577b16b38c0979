"""The flight recorder: --last, --trigger, SIGUSR1 and WEFT_SNAPSHOT."""
import signal

import pytest
from harness import Trace, finish, wait_until

OPEN_ZONES = "SELECT name, text, start_ns FROM zones WHERE NOT ended ORDER BY name"
FRAME_NUMBERS = "SELECT value FROM zones WHERE name = 'frame' AND ended ORDER BY start_ns"


def saves(trace):
    """The output, and the numbered files beside it."""
    count = len(list(trace.path.parent.glob(trace.path.stem + ".*")))
    paths = [trace.path, *(trace.path.with_suffix(f".{n}.weft") for n in range(2, count + 1))]
    return [Trace(trace.weft, path) for path in paths]


def assert_whole_up_to(trace, last_frame, steps):
    """No frame is missing from the first on, and none but the first lacks a zone."""
    numbers = [number for number, in trace.rows(FRAME_NUMBERS)]
    assert numbers == list(range(numbers[0], last_frame + 1))
    assert 0 <= trace.zone_counts()["step"] - (len(numbers) - 1) * steps <= steps
    assert trace.losses() == {} and trace.weft.run("report", trace.path).stderr == ""
    return numbers[0]


def assert_jobs_have_their_names(trace, last):
    jobs = trace.rows("SELECT threads.name, zones.name FROM zones JOIN threads USING (thread) "
                      "WHERE zones.name LIKE 'job%' ORDER BY zones.start_ns")
    assert jobs == [(f"job {n + 1}",) * 2 for n in range(last - len(jobs), last)] != []


def test_the_newest_events_and_all_that_is_open_survive_many_wraps(weft):
    trace = weft.record(weft.compile("endless.c"), 200, 30000, "30000:kill", status=137,
                        options=["--last", "128k", "--heap", "--buffer", "1m"])
    assert assert_whole_up_to(trace, 30000, 200) > 25000
    assert 32 << 10 < trace.path.stat().st_size < 256 << 10
    assert trace.rows(OPEN_ZONES) == [("parked", None, 0), ("session", "level 1", 0)]
    assert "SIGKILL" in trace.report("summary")
    assert trace.rows("SELECT threads.name FROM threads JOIN zones USING (thread) "
                      "WHERE zones.name = 'parked'") == [("sleeper",)]
    live = trace.rows("SELECT function, size FROM allocations JOIN stacks USING (stack) WHERE "
                      "freed_ns IS NULL AND depth = 0 AND file LIKE '%endless.c'")
    assert sorted(live) == [("keep_for_good", 12345),
                            *sorted(("run_frame", 100 + n % 1000) for n in range(29985, 30001))]


def save_in_the_pause(weft, *arguments, options):
    trace, recorder = weft.start_recording(weft.compile("endless.c"), *arguments, options=options)
    assert recorder.stdout.readline() == "paused\n"
    assert not trace.path.exists()
    recorder.send_signal(signal.SIGUSR1)
    wait_until(trace.path.exists)
    assert finish(recorder, "\n").returncode == 0
    return saves(trace)


def test_a_signal_saves_while_the_program_runs_on(weft):
    first, last = save_in_the_pause(weft, 100, 12000, "1:hitch", "9000:pause",
                                    options=["--last", "64k", "--waits", "--calls", "pause"])
    assert first.rows("SELECT name, start_ns, ended FROM calls") == [("pause", 0, 0)]
    assert assert_whole_up_to(first, 9000, 100) > 1
    assert [name for name, *_ in first.rows(OPEN_ZONES)] == ["parked", "reading", "session"]
    assert first.value("SELECT count(*) FROM waits JOIN stacks USING (stack) "
                       "WHERE function = 'stay_parked' AND start_ns = 0") == 1
    assert_whole_up_to(last, 12000, 100)


def test_fibers_and_names_that_are_gone_are_forgotten_and_open_ones_are_not(weft):
    trace, _ = save_in_the_pause(weft, 1, 30000, "1:fibers", "30000:pause",
                                 options=["--last", "1m"])
    assert ("suspended", None, 0) in trace.rows(OPEN_ZONES)
    assert trace.rows("SELECT name, text, start_ns, ended FROM spans") == \
        [("download", "stalled", 0, 0)]
    assert_jobs_have_their_names(trace, 30000)
    assert trace.value("SELECT count(*) FROM threads") < 25000


def test_the_rows_of_fibers_leave_room_for_the_last_events(weft):
    trace = weft.record(weft.compile("endless.c"), 1, 30000, "1:fibers", options=["--last", "1m"])
    assert_jobs_have_their_names(trace, 30000)


def test_the_program_asks_for_snapshots_up_to_the_limit(weft):
    actions = [f"{frame}:snapshot" for frame in (3000, 6000, 7000)]
    trace = weft.record(weft.compile("endless.c"), 100, 9000, *actions,
                        options=["--last", "64k", "--max-saves", "2"])
    for save, frame in zip(saves(trace), (3000, 6000, 9000), strict=True):
        assert_whole_up_to(save, frame, 100)
    assert saves(trace)[1].rows("SELECT text FROM messages") == [("in frame 6000",)]
    assert "1 more went unsaved" in trace.result.stderr
    plain = weft.record(weft.compile("endless.c"), 1, 1, "1:snapshot")
    assert plain.rows("SELECT text FROM messages") == [("in frame 1",)]


@pytest.mark.parametrize("trigger", ["load>100ms", "main > 350ms"], ids=["zone", "frame"])
def test_each_hitch_gets_a_file_with_what_surrounds_it(weft, trigger):
    actions = ["2000:hitch", "2001:hitch", "5000:nap", "9000:hitch"]
    trace = weft.record(weft.compile("endless.c"), 100, 12000, *actions,
                        options=["--trigger", trigger, "--trigger", "typo>1s", "--last", "128k"])
    first, second, end = saves(trace)
    assert first.rows("SELECT value FROM zones WHERE name = 'load' AND ended") == [(2000,), (2001,)]
    assert second.rows("SELECT value FROM zones WHERE name = 'load' AND ended") == [(9000,)]
    numbers = [number for number, in second.rows(FRAME_NUMBERS)]
    assert 5000 < numbers[0] < 8990 and 9010 < numbers[-1] < 11000
    assert "took" in second.report("summary") and end.rows(FRAME_NUMBERS)[-1] == (12000,)
    assert "no zone, call or frame was named 'typo'" in trace.result.stderr


def test_a_trigger_alone_saves_the_time_around_it_and_nothing_else(weft):
    trace = weft.record(weft.compile("endless.c"), 1, 4, "1:nap", "2:hitch", "3:nap",
                        options=["--trigger", "load>1ms", "--around", "20ms"])
    [save] = saves(trace)
    [(start, duration)] = save.rows("SELECT start_ns, dur_ns FROM zones WHERE name = 'load'")
    assert (start, save.report_json("summary")["dur_ns"]) == (20e6, duration + 40e6 + 1)
    calm = weft.record(weft.compile("endless.c"), 1, 4, options=["--trigger", "frame>1h"])
    assert "never took more" in calm.result.stderr and calm.zone_counts()["frame"] == 4


def test_a_crash_of_a_child_is_saved_at_once(weft):
    trace, recorder = weft.start_recording(
        "sh", "-c", f"ulimit -c 0; {weft.compile('endless.c')} 1 5 5:abort; read line",
        options=["--last", "1m"])
    wait_until(trace.path.exists)
    finish(recorder, "\n")
    assert "SIGABRT" in trace.report("summary") and len(saves(trace)) == 2


def test_ids_of_threads_that_are_gone_are_used_again(weft):
    trace = weft.record(weft.compile("endless.c"), 1, 6000, "1:threads",
                        *[f"{frame}:nap" for frame in range(50, 4600, 50)],
                        options=["--last", "32k"])
    assert_jobs_have_their_names(trace, 6000)
    assert trace.value("SELECT count(*) FROM threads") < 1000


@pytest.mark.parametrize("options, cause", [
    (["--trigger", "frame"], "is not like"), (["--trigger", "frame>soon"], "'soon'"),
    (["--last", "1k"], "between 16k"), (["--around", "1s"], "goes with --trigger"),
    (["--last", "1m", "--view"], "has none"), (["--last", "1m", "-o", "no/t"], "cannot write no/t"),
    (["--last", "1m", "-o", "/dev/null"], "regular files")])
def test_wrong_options_fail_before_the_program_starts(weft, options, cause):
    result = weft.record("echo", "ran", options=options, status=125).result
    assert cause in result.stderr and not result.stdout and not list(weft.folder.iterdir())


def test_a_save_that_fails_is_said_and_fails_the_recording(weft):
    (weft.folder / "gone").mkdir()
    weft.run("record", "--last", "1m", "-o", "gone/t", "rmdir", "gone")
    assert (weft.folder / "gone/t").exists()
    result = weft.run("record", "--last", "1m", "-o", "gone/t", "sh", "-c", "rm -r gone; :> gone",
                      status=125)
    assert "cannot write gone/t" in result.stderr


def test_an_earlier_recordings_files_are_moved_aside_and_never_removed(weft):
    def record(output, *options, snapshots=0):
        events = [f"{frame}:snapshot" for frame in range(10, 10 * snapshots + 1, 10)]
        return weft.run("record", "-o", output, *options, weft.compile("endless.c"), 1, 50, *events)

    record("run.weft", "--last", "1m", snapshots=4)
    assert len(list(weft.folder.iterdir())) == 5
    (weft.folder / "run.2.weft").rename(weft.folder / "kept.2.weft")
    (weft.folder / "run.6.weft").write_text("notes")
    record("run.7.weft", "--last", "1m")
    record("run.8.weft")
    before = {path.name: path.read_bytes() for path in weft.folder.iterdir()}
    assert "moved 4 files of an earlier" in record("run.weft", "--last", "1m").stderr
    assert sorted(path.name for path in weft.folder.iterdir()) == [
        "kept.2.weft", "run.6.weft", "run.7.weft", "run.8.weft", "run.weft", "run.weft.earlier"]
    record("run.weft", "--last", "1m")
    record("run.weft", "--last", "1m", snapshots=5)
    earlier = weft.folder / "run.weft.earlier"
    assert {path.name: path.read_bytes() for path in (earlier / "1").iterdir()} == {
        name: before[name] for name in ("run.weft", "run.3.weft", "run.4.weft", "run.5.weft")}
    assert [len(list(folder.iterdir())) for folder in sorted(earlier.iterdir())] == [4, 1, 1]
    assert (weft.folder / "run.9.weft").exists()
    assert all((weft.folder / name).read_bytes() == before[name]
               for name in ("run.6.weft", "run.7.weft", "run.8.weft"))
