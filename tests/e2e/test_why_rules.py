"""weft why, on traces that are drawn by hand, and its errors."""
import pytest

from explaining import causes, why
from trace_format import Sketch

MS = 1_000_000
MUTEX, CONDITION, FILE, SOCKET = 1, 2, 11, 15
RELEASE, DATA = 1, 1 << 60


class Scene(Sketch):
    """A request of 100 ms on `client`, beside a thread `other` that is in the zone `other work`."""

    def __init__(self):
        super().__init__()
        self.add("info", key="waits", value="1")
        self.process(end_ns=200 * MS)
        self.client, self.other = self.thread("client"), self.thread("other")
        self.zone(self.client, "request", 0, 100 * MS)
        self.zone(self.other, "other work", 0, 150 * MS)

    def wait(self, start_ms, end_ms, **row):
        self.add("waits", **{"thread": self.client, "time_ns": start_ms * MS, "ended": 1,
                             "dur_ns": (end_ms - start_ms) * MS, **row})

    def wake(self, time_ms, **row):
        self.add("wakes", thread=self.other, time_ns=time_ms * MS, **row)

    def explain(self, weft, *options):
        return why(self.save(weft, 200 * MS), "--zone", "request", *options)


def in_ms(answer):
    return {cause: dur_ns / MS for cause, dur_ns in causes(answer).items()}


def test_a_signal_hands_the_path_over_and_a_lock_only_lends_it(weft):
    for kind, role, expected in (CONDITION, 0, 99), (MUTEX, RELEASE, 1):
        scene = Scene()
        scene.wait(98, 99, kind=kind, object=8)
        scene.wake(99, object=8, role=role)
        assert in_ms(scene.explain(weft)) == {("running", "other work"): expected,
                                              ("running", "app"): 100 - expected}


@pytest.mark.parametrize("wake_ms, wake_object", [(5, 8), (95, 8), (50, 16)])
def test_a_wake_of_another_time_or_object_is_no_edge(weft, wake_ms, wake_object):
    scene = Scene()
    scene.wait(10, 90, kind=CONDITION, object=8)
    scene.wake(wake_ms, object=wake_object)
    answer = scene.explain(weft)
    assert in_ms(answer)["unknown", "0x8"] == 80 and answer["inferred_ns"] == 0


@pytest.mark.parametrize("kind, row", [("wait stacks", {}), ("scheduler records", {"waker": 2})])
def test_lost_records_give_unknown_and_no_edge(weft, kind, row):
    scene = Scene()
    scene.wait(10, 90, kind=CONDITION, object=8, **row)
    scene.wake(20, object=8)
    scene.add("losses", thread=scene.other, time_ns=60 * MS, count=1, kind=kind)
    answer = scene.explain(weft)
    assert in_ms(answer)["unknown", "lost records"] == 80
    assert any("--on-full drop" in note for note in answer["notes"])
    assert {step["thread"] for step in answer["path"]} == {scene.client}


def test_each_wait_that_no_thread_ends_has_its_state(weft):
    scene = Scene()
    scene.wait(0, 10, kind=FILE, target=scene.site("/data/index"))
    scene.wait(10, 30, kind=SOCKET, target=scene.site("10.0.0.7:5432"), object=DATA + 5)
    scene.wait(30, 60, stack=scene.stack("main>touch>handle_mm_fault in [kernel]"))
    scene.wait(60, 100,
               stack=scene.stack("main>glFinish in /usr/lib/libGL.so.1>ioctl in /lib/libc.so.6"))
    assert in_ms(scene.explain(weft)) == {
        ("file", "/data/index"): 10, ("network", "10.0.0.7:5432"): 20, ("fault", "touch"): 30,
        ("gpu", "the GL driver"): 40}
    answer = scene.explain(weft, "--faster", "index=50%", "--faster", "10.0.0.7:5432=100%")
    assert answer["predicted_dur_ns"] == 75 * MS


def test_waits_on_nameless_objects_are_one_step(weft):
    scene = Scene()
    scene.zones[scene.client].clear()
    for turn in range(3):
        scene.zone(scene.client, "request", 30 * turn * MS, (30 * turn + 20) * MS)
        scene.wait(30 * turn, 30 * turn + 20, kind=CONDITION, object=8 + turn)
        scene.wake(30 * turn + 20, object=8 + turn)
    assert scene.explain(weft, "--slowest", "3")["story"].startswith("20.0 ms waiting for `other`")


def test_two_threads_that_wake_each_other_at_once_end_the_walk(weft):
    scene = Scene()
    scene.wait(0, 100, waker=scene.other)
    scene.wait(0, 100, thread=scene.other, waker=scene.client)
    assert {state for state, _ in causes(scene.explain(weft))} == {"unknown"}


@pytest.mark.parametrize("options, status, words", [
    (["--zone", "nothing"], 1, "no zone is named 'nothing'"),
    (["--zone", "request", "--above", "1s"], 1, "took longer than 1.00 s"),
    (["--faster", "nothing=5%"], 1, "no function, zone, lock, program or file is named 'nothing'"),
    (["--faster", "request"], 2, "give NAME=PERCENT"),
    (["--faster", "request=200%"], 2, "at most 100%"),
    (["--zone", "a", "--frame", "b"], 2, "give one of"),
    (["--slowest", "3"], 2, "go with --zone")])
def test_errors_name_their_cause(weft, options, status, words):
    result = weft.run("why", Scene().save(weft, 200 * MS).path, *options, status=status)
    assert words in result.stderr and not result.stdout


def test_a_child_that_started_after_a_wait_has_not_ended_it(weft):
    """As when ninja starts two commands at once, and waits for the exec of each."""
    sketch, us = Sketch(), 1000

    def image(pid, parent, start_us, end_us):
        times = {"start_ns": start_us * us, "end_ns": end_us * us}
        process = sketch.add("processes", pid=pid, parent=parent, command=f"app{pid}", **times)
        return process, sketch.add("threads", process=process, tid=pid, ended=1, **times)

    parent, waiter = image(100, 0, 0, 9000)
    before_exec = []
    for pid, start_us in (101, 1000), (102, 1500):
        process, thread = image(pid, parent, start_us, start_us + 190)
        image(pid, process, start_us + 190, 8000)
        before_exec.append(thread)
    sketch.add("waits", thread=waiter, time_ns=1010 * us, dur_ns=190 * us, ended=1)
    path = why(sketch.save(weft, 9000 * us))["path"]
    assert {step["thread"] for step in path} == {waiter, before_exec[0]}


def test_a_wait_for_the_recorder_is_called_so(weft):
    scene = Scene()
    scene.wait(10, 40)
    scene.wait(50, 90)
    scene.add("stalls", thread=scene.client, time_ns=49 * MS, dur_ns=42 * MS)
    scene.add("stalls", thread=scene.other, time_ns=9 * MS, dur_ns=32 * MS)
    assert in_ms(scene.explain(weft)) == {
        ("stalled", "the recorder"): 40, ("unknown", "a wait"): 30, ("running", "app"): 30}


def test_the_first_line_leaves_out_the_middle_of_a_long_chain(weft):
    scene = Scene()
    waiter = scene.client
    for step in range(8):
        waker = scene.thread(f"stage {step}")
        scene.wait(0, 99 - step, thread=waiter, waker=waker, kind=CONDITION)
        waiter = waker
    text = weft.run("why", scene.save(weft, 200 * MS).path, "--zone", "request").stdout
    assert ("for `stage 0`, which waited for `stage 1`, and so on through 5 more threads, the last "
            "of which waited for `stage 7`, which was running") in " ".join(text.split())


def test_time_in_functions_without_names_goes_to_their_named_caller(weft):
    scene = Scene()
    for ms in range(100):
        path = f"main>autosave>app+0x10>app+0x{ms % 7}0" if ms < 80 else "main>app+0x500"
        scene.sample(scene.client, path, ms * MS)
    assert in_ms(scene.explain(weft)) == {("running", "autosave"): 80, ("running", "app"): 20}
