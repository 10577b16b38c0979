"""CPU samples that weft.exe takes by suspending threads, under Wine."""
import pytest

from harness import PROGRAMS, ROOT, finish, release_only
from sampling import MS, frames_by_stack, in_order, notes_of

pytestmark = release_only

ENTRY = "RtlUserThreadStart"
scenes = {}


class Profile:
    def __init__(self, trace):
        stacks = frames_by_stack(trace)
        self.samples = [
            {**row, "functions": [frame["function"] for frame in stacks[row["stack"]]]}
            for row in trace.query("SELECT samples.*, process, name FROM samples "
                                   "JOIN threads USING (thread)")]
        self.threads = {row["name"]: row for row in trace.query("SELECT * FROM threads")}
        self.stdout, self.notes = trace.result.stdout, notes_of(trace)

    def within(self, function):
        return [sample for sample in self.samples if function in sample["functions"]]

    def spent(self, function, ms):
        """The samples in that function. The thread's clock moves in steps of 10 ms."""
        samples = self.within(function)
        assert samples
        assert 0.6 * ms - 30 <= sum(sample["weight_ns"] for sample in samples) / MS <= 1.4 * ms + 30
        return samples


def program(windows, name, *flags):
    return windows.compile(f"windows/{name}", "-fomit-frame-pointer", *flags, link=None)


def is_rerun(request):
    return getattr(request.node, "execution_count", 1) > 1


@pytest.fixture
def family(windows, request):
    if "family" not in scenes or is_rerun(request):
        scenes["family"] = Profile(windows.record(program(windows, "cpu_family.c"), status=3))
    return scenes["family"]


@pytest.fixture
def odd_code(windows, request):
    if "odd" not in scenes or is_rerun(request):
        plugins = [program(windows, "cpu_plugin.c", "-shared", f"-DWORK={name}",
                           "-Wl,--image-base=0x60000000,--disable-dynamicbase")
                   for name in ("first_build", "other_build")]
        scenes["odd"] = Profile(windows.record(program(windows, "cpu_odd_code.c"),
                                               *(f"Z:{plugin}" for plugin in plugins)))
    return scenes["odd"]


def test_each_function_is_charged_its_cpu_time_with_a_whole_stack(family):
    assert family.stdout == "done\n"
    for sample in family.spent("heavy", 300):
        assert in_order(sample["functions"], "heavy", "with_frame_register", "main", ENTRY)
        assert sample["complete"]
    assert all(sample["complete"] for sample in family.spent("light", 100))


def test_a_child_process_is_sampled_too(family):
    [child] = {sample["process"] for sample in family.spent("in_child", 150)}
    assert child != family.within("heavy")[0]["process"]


def test_a_thread_that_naps_is_charged_only_its_work(family):
    samples = family.spent("paced", 150)
    assert {sample["name"] for sample in samples} == {"paced é"}
    assert len(family.within("between_naps")) > 0.8 * len(samples)
    assert family.threads["paced é"]["end_ns"] < family.within("light")[0]["time_ns"]


def test_waiting_threads_are_listed_and_have_no_samples(family):
    for name in ("waiter", "reader"):
        assert name in family.threads
        # One look may catch it on its way into the wait, and one on its way out.
        assert len(family.within(name)) <= 2


def test_builds_that_take_turns_at_one_path_and_address_are_kept_apart(odd_code):
    first_address, other_address = odd_code.stdout.split()
    assert first_address == other_address
    first, other = odd_code.spent("first_build", 100), odd_code.spent("other_build", 100)
    assert max(sample["time_ns"] for sample in first) < min(sample["time_ns"] for sample in other)
    assert all(in_order(sample["functions"], "run", "run_plugin", ENTRY)
               for sample in first + other)


def test_a_stack_deeper_than_the_copy_keeps_its_inner_frames_and_is_flagged(odd_code):
    for sample in odd_code.spent("at_the_bottom", 100):
        assert not sample["complete"] and sample["functions"].count("recurse") > 200


@pytest.mark.parametrize("function", ["probe_often", "run_generated_code"])
def test_code_without_unwind_information_is_crossed(odd_code, function):
    assert all(sample["complete"] for sample in odd_code.spent(function, 100))


def test_a_fiber_has_its_own_stack(odd_code):
    assert all(in_order(sample["functions"], "in_fiber", "fiber") and "main" not in
               sample["functions"] for sample in odd_code.spent("in_fiber", 100))


def test_etw_falls_back_when_no_events_arrive_and_the_rate_can_be_chosen(windows):
    trace = windows.record(program(windows, "cpu_family.c"), "child",
                           options=["--etw", "--waits", "--sample", "100"])
    [line] = [line for line in trace.result.stderr.splitlines() if "suspended" in line]
    assert "the kernel logger delivers no events" in line
    profile = Profile(trace)
    assert line.removeprefix("weft: ") in profile.notes
    assert len(profile.spent("in_child", 150)) <= 25


def test_waits_need_etw(windows):
    result = windows.run("record", "--waits", "cmd", status=125)
    assert "--waits needs --etw" in result.stderr


def test_a_killed_recorder_leaves_no_thread_suspended(windows):
    _, recorder = windows.start_recording(program(windows, "kills_recorder.c", "-lntdll"))
    assert finish(recorder).stdout == "it goes on\n"


def test_the_unwinder_finds_every_caller_at_every_instruction(windows):
    steps = program(windows, "unwind_steps.c", PROGRAMS / "windows" / "unwind_shapes.s",
                    f"-I{ROOT}/src/common", f"-I{ROOT}/src/common/arch/x86_64",
                    ROOT / "src/common/unwind/pdata.c",
                    ROOT / "src/common/unwind/pe.c")
    names, *rows = [line.split() for line in windows.wine(steps).stdout.splitlines()]
    compiled, shapes = [dict(zip(names[1:], map(int, row[1:]))) for row in rows]
    assert compiled["wrong"] == shapes["wrong"] == 0
    assert compiled["right"] >= compiled["system_right"] > 0.9 * compiled["steps"] > 10000
    assert shapes["right"] > 100
