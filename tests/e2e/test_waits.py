"""Context switches, and with --waits the stack at which a thread blocked and who woke it."""
import errno
import os
import signal

import pytest

from harness import AS_ORDINARY_USER, needs_root
from sampling import (MS, as_root_and_user, frames_by_stack, in_order, needs_command, needs_perf,
                      needs_usual_paranoia, notes_of, samples_of, within)

pytestmark = needs_perf

BLOCKING_IN_ZONE = """
    SELECT waits.* FROM zones JOIN waits USING (thread)
    WHERE name = '{}' AND NOT preempted AND waits.dur_ns > 10000000
      AND waits.start_ns BETWEEN zones.start_ns AND zones.start_ns + zones.dur_ns"""

needs_tracepoints = needs_command(
    "unshare", "-m", "sh", "-c", "mount -t tracefs nodev /mnt && test -d /mnt/events/sched")


@as_root_and_user
def test_every_recording_tells_running_from_blocked(weft, user):
    trace = weft.record(weft.compile("wait_kinds.c"), prefix=user)
    cpu_ns, cpu = map(int, trace.result.stdout.split())
    zones = {zone["name"]: zone for zone in trace.report_json("zones")["zones"]}
    assert zones["compute"]["running_ns"] >= 48 * MS > zones["compute"]["blocked_ns"]
    assert zones["nap"]["blocked_ns"] >= 55 * MS > zones["nap"]["running_ns"]
    assert zones["await"]["blocked_ns"] >= 50 * MS > zones["await"]["running_ns"]
    [frame] = trace.report_json("frames")["frames"]
    assert 0.95 * cpu_ns < frame["running_ns"] < cpu_ns + 150 * MS  # a hypervisor may steal some
    naps = trace.query(BLOCKING_IN_ZONE.format("nap"))
    assert [(nap["cpu"], nap["stack"], nap["waker"]) for nap in naps] == [(cpu, None, None)] * 3


@as_root_and_user
def test_threads_that_share_a_cpu_are_preempted_and_not_blocked(weft, user):
    trace = weft.record(weft.compile("wait_for_cpu.c"), prefix=user)
    [zone] = trace.report_json("zones")["zones"]
    assert zone["running_ns"] >= 195 * MS and zone["preempted_ns"] >= 100 * MS
    assert zone["blocked_ns"] < 50 * MS


def test_waits_lie_within_their_threads_and_never_overlap(weft):
    trace = weft.record(weft.compile("cpu_family.c", link=None))
    assert trace.value("SELECT count(DISTINCT thread) FROM waits") == 4
    assert trace.rows("""
        SELECT * FROM threads JOIN (
            SELECT thread, start_ns AS begins, start_ns + dur_ns AS ends,
                   lag(start_ns + dur_ns) OVER (PARTITION BY thread ORDER BY start_ns, dur_ns)
                       AS last
            FROM waits) USING (thread)
        WHERE begins < start_ns OR ends > end_ns OR begins < last""") == []


def functions_of(trace, wait):
    return [frame["function"] for frame in frames_by_stack(trace)[wait["stack"]]]


def assert_stacks_are_at_the_blocking_calls(trace, in_kernel=("schedule",)):
    naps = trace.query(BLOCKING_IN_ZONE.format("nap"))
    assert len(naps) == 3
    for nap in naps:
        assert nap["complete"]
        assert in_order(functions_of(trace, nap), *in_kernel, "usleep", "nap", "main")
    [wait] = trace.query(BLOCKING_IN_ZONE.format("await"))
    assert in_order(functions_of(trace, wait), "await_delivery", "main")
    assert trace.value("SELECT count(*) FROM waits WHERE preempted AND stack") == 0
    return naps, wait


@needs_tracepoints
@pytest.mark.parametrize("prefix", [
    pytest.param([], id="plain"),
    pytest.param(["unshare", "-pf", "--mount-proc"], id="in a pid namespace",
                 marks=needs_command("unshare", "-pf", "--mount-proc", "true"))])
def test_a_wait_has_its_stack_and_its_waker(weft, prefix):
    trace = weft.record(weft.compile("wait_kinds.c"), options=["--waits"], prefix=prefix)
    naps, wait = assert_stacks_are_at_the_blocking_calls(trace)
    assert wait["waker"] == trace.value("SELECT thread FROM threads WHERE name = 'courier'")
    assert [nap["waker"] for nap in naps] == [None] * 3  # timers, whichever thread they interrupt
    report = trace.report_json("waits")
    places = [(row["function"], row["count"], row["waker"]) for row in report["blocked"]]
    assert ("await_delivery", 1, wait["waker"]) in places and ("nap", 3, None) in places
    assert report["idle"][0]["function"] == "deliver"


@needs_command("unshare", "-m", "true")
def test_without_tracepoints_waits_still_have_stacks(weft):
    hidden = ["unshare", "-m", "sh", "-c",
              '[ -d /sys/kernel/tracing ] && mount -t tmpfs none /sys/kernel/tracing; exec "$@"',
              "sh", weft.compile("deny_syscall.c", link=None), "fsopen", errno.EPERM]
    trace = weft.record(weft.compile("wait_kinds.c"), options=["--waits"], prefix=hidden)
    _, wait = assert_stacks_are_at_the_blocking_calls(trace)
    assert wait["waker"] is None and "no wakers" in notes_of(trace)


@needs_usual_paranoia
def test_an_ordinary_user_gets_the_stacks_from_libcs_calls(weft):
    trace = weft.record(weft.compile("wait_kinds.c"), options=["--waits"], prefix=AS_ORDINARY_USER)
    naps, wait = assert_stacks_are_at_the_blocking_calls(trace, in_kernel=[])
    assert {row["origin"] for row in [*naps, wait]} == {"switch in call"}
    assert trace.report_json("waits")["idle"][0]["calls"].startswith("sem_wait < deliver")
    assert "weft doctor" in notes_of(trace) and "weft doctor" in trace.result.stderr
    assert trace.losses().keys() <= {"samples"}


@needs_usual_paranoia
def test_fortified_and_c11_calls_have_stacks_too(weft):
    program = weft.compile("wait_other_calls.c", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2",
                           link=None)
    trace = weft.record_unchanged(program, options=["--waits"], prefix=AS_ORDINARY_USER)
    report = trace.report_json("waits")
    assert {row["call"] for row in report["blocked"] + report["idle"]} >= {
        "__read_chk", "__poll_chk", "thrd_sleep"}


@as_root_and_user
def test_a_flood_of_switches_is_counted_and_spares_the_samples(weft, user):
    rounds = 30_000
    trace = weft.record(weft.compile("ping_pong.c", link=None), rounds, options=["--waits"],
                        prefix=user)
    seconds, switches = map(float, trace.result.stdout.split())
    losses = trace.losses()
    [(waits, blocked, stacks)] = trace.rows(
        "SELECT count(*), sum(NOT preempted), count(stack) FROM waits "
        "WHERE NOT preempted OR woken_ns IS NULL")
    # A lost record costs one wait at most. Starting and ending add a few switches.
    assert switches - losses.get("scheduler records", 0) <= waits <= switches + 500
    assert "samples" not in losses
    if not user:
        assert 0 < stacks and blocked - losses.get("wait stacks", 0) <= stacks
    samples = samples_of(trace)
    assert len(samples) < 1100 * seconds + 200  # and so none of them is a switch's stack
    assert user or within(samples, "ping") and within(samples, "pong")


@needs_root
def test_what_a_stopped_recorder_misses_of_the_switches_is_counted(weft):
    program = weft.compile("ping_pong.c", link=None)
    trace = weft.record("sh", "-c", f"kill -STOP $PPID; env -u LD_PRELOAD {program} 30000; "
                        "kill -CONT $PPID; sleep 0.1", options=["--waits"])
    switches = int(trace.result.stdout.split()[1])
    losses = trace.losses()
    assert losses["wait stacks"] > 10_000
    assert trace.value("SELECT count(*) FROM waits") + losses["scheduler records"] >= switches
    assert "scheduler records" in trace.report("waits")


def test_a_wait_that_outlasts_the_recording_is_there(weft):
    script = """sleep 60 >/dev/null 2>&1 &
                until grep -q '(sleep) S' /proc/$!/stat; do sleep 0.02; done; sleep 0.2; echo $!"""
    trace = weft.record("sh", "-c", script, options=["--leave-children"])
    sleeper = int(trace.result.stdout)
    os.kill(sleeper, signal.SIGKILL)
    assert trace.rows("SELECT tid, cpu FROM waits JOIN threads USING (thread) "
                      "WHERE NOT waits.ended") == [(sleeper, None)]
