"""Recording within the limits that a user, a container or a large machine sets."""
import errno
import os
import subprocess
import time
from pathlib import Path

import pytest

from harness import AS_ORDINARY_USER, finish, needs_root, run, start, wait_until
from sampling import (as_root_and_user, needs_command, needs_perf, needs_usual_paranoia, notes_of,
                      samples_of, within)

pytestmark = needs_perf


def user_with_locked_memory(kib):
    """The kernel keeps one account for each user, so these tests take a user of their own."""
    uid = 50_000 + os.getpid() % 10_000
    return ["prlimit", f"--memlock={kib * 1024}", "setpriv", f"--reuid={uid}", f"--regid={uid}",
            "--clear-groups"]


def assert_work_is_sampled(trace):
    """Small rings may overrun on a busy machine, but then they say so."""
    samples = within(samples_of(trace), "main")
    assert samples and all(sample.complete for sample in samples)
    assert len(samples) + trace.losses().get("samples", 0) >= 36


@needs_root
@needs_usual_paranoia
@pytest.mark.parametrize("kib", [8192, 64, 0])
def test_two_recordings_at_once_fit_any_limit_on_locked_memory(weft, kib):
    program, traces, recorders = weft.compile("named_work.c", link=None), [], []
    for _ in range(2):
        traces.append(weft.new_trace())
        recorders.append(start([*user_with_locked_memory(kib), weft.binary, "record", "-o",
                                traces[-1].path, "--", program], stdin=subprocess.PIPE))
        assert recorders[-1].stdout.readline() == "running\n"
    for trace, recorder in zip(traces, recorders):
        assert finish(recorder, "").returncode == 0
        assert_work_is_sampled(trace)
    assert ("ulimit -l" in notes_of(traces[1])) == (kib < 8192) or os.cpu_count() > 8


@needs_root
@needs_usual_paranoia
@pytest.mark.parametrize("kib", [8192, 512 * os.cpu_count()])
def test_the_program_can_still_lock_half_of_its_limit(weft, kib):
    command = [weft.compile("locks_memory.c", link=None), kib // 2 - 64]
    if run(command, status=None).returncode == 77:
        pytest.skip("no io_uring here")
    trace = weft.record(*command, prefix=user_with_locked_memory(kib))
    assert_work_is_sampled(trace)
    assert "io_uring" not in notes_of(trace)


@as_root_and_user
@pytest.mark.parametrize("cause", ["EPERM", "EACCES", "ENOSYS"])
def test_without_perf_events_the_rest_is_recorded_and_one_line_says_why(weft, user, cause):
    container = [*user, weft.compile("deny_syscall.c", link=None), "perf_event_open",
                 getattr(errno, cause)]
    trace = weft.record(weft.compile("wait_kinds.c"), prefix=container)
    assert trace.zone_counts() == {"compute": 1, "nap": 3, "await": 1}
    [line] = [line for line in trace.result.stderr.splitlines() if "perf_event_open" in line]
    assert "--cap-add PERFMON" in line and "--cap-add PERFMON" in notes_of(trace)
    assert "--cap-add PERFMON" in weft.run("doctor", prefix=container).stdout


def with_cpu_list(weft, cpus):
    (weft.folder / "online").write_text(cpus + "\n")
    return ["unshare", "-m", "sh", "-c",
            'mount --bind online /sys/devices/system/cpu/online && exec "$@"', "sh"]


@needs_command("unshare", "-m", "true")
@as_root_and_user
def test_cpus_that_are_listed_but_missing_are_passed_over(weft, user):
    prefix = with_cpu_list(weft, f"0-{max(os.cpu_count(), 99)},120-200,255")
    trace = weft.record(weft.compile("named_work.c", link=None),
                        prefix=[*prefix, "prlimit", "--nofile=32:4096", *user])
    assert_work_is_sampled(trace)


@needs_command("unshare", "-m", "true")
@as_root_and_user
def test_too_few_descriptors_for_256_cpus_name_the_limit(weft, user):
    """Only a CPU that exists takes descriptors, so the list repeats one."""
    prefix = with_cpu_list(weft, ",".join(["0"] * 256))
    trace = weft.record(weft.compile("wait_kinds.c"),
                        prefix=[*prefix, "prlimit", "--nofile=40", *user])
    assert "ulimit -n" in trace.result.stderr
    assert trace.zone_counts()["nap"] == 3


def findings(weft, prefix):
    lines = weft.run("doctor", prefix=prefix).stdout.splitlines()
    return {line[5:22].strip(): line[:3].strip() for line in lines if line[0] != " "}, lines


@needs_root
def test_doctor_finds_that_root_has_kernel_frames_and_wait_stacks(weft):
    found, _ = findings(weft, [])
    assert found["CPU samples"] == found["kernel frames"] == found["wait stacks"] == "yes"


@needs_usual_paranoia
def test_doctor_tells_a_user_the_command_that_unlocks_the_rest(weft):
    found, lines = findings(weft, AS_ORDINARY_USER)
    assert (found["CPU samples"], found["context switches"]) == ("yes", "yes")
    assert (found["kernel frames"], found["wait stacks"], found["wakers"]) == ("no", "no", "no")
    assert any(line.endswith("sudo sysctl kernel.perf_event_paranoid=1") for line in lines)


@needs_root
@pytest.mark.parametrize("threads, policy", [(100, os.SCHED_OTHER), (600, os.SCHED_FIFO)])
def test_the_sampler_goes_ahead_of_many_threads(weft, threads, policy):
    """Else a burst of their waits would overrun its rings before its turn came."""
    if run(["chrt", "--fifo", "1", "true"], status=None).returncode:
        pytest.skip("real-time priority is not allowed here")
    _, recorder = weft.start_recording(weft.compile("parked_threads.c", link=None), threads)
    recorder.stdout.readline()
    time.sleep(0.1)

    def policies():
        return {(task / "comm").read_text().strip():
                os.sched_getscheduler(int(task.name)) & ~os.SCHED_RESET_ON_FORK
                for task in Path(f"/proc/{recorder.pid}/task").iterdir()}

    wait_until(lambda: policies()["weft-sampler"] == policy)
    assert {found for name, found in policies().items() if name != "weft-sampler"} == {
        os.SCHED_OTHER}
    assert finish(recorder).returncode == 0
