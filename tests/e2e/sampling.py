"""What the tests of the kernel's sources share."""
import collections
import ctypes
import os
import platform
import struct
from pathlib import Path

import pytest

from harness import AS_ORDINARY_USER, run

MS = 1_000_000


def perf_events_work():
    """Asks the kernel directly, so that a broken weft cannot make its own tests skip."""
    software, dummy, disabled, exclude_kernel = 1, 9, 1, 1 << 5
    attributes = struct.pack("IIQ24xQ16x", software, 64, dummy, disabled | exclude_kernel)
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    fd = ctypes.CDLL(None).syscall(number, attributes, 0, -1, -1, ctypes.c_ulong(0))
    if fd >= 0:
        os.close(fd)
    return fd >= 0


def paranoia():
    path = Path("/proc/sys/kernel/perf_event_paranoid")
    return int(path.read_text()) if path.exists() else None


def needs_command(*command):
    works = os.geteuid() == 0 and run(command, status=None).returncode == 0
    return pytest.mark.skipif(not works, reason=f"cannot run {' '.join(command)}")


needs_perf = pytest.mark.skipif(not perf_events_work(), reason="perf events are denied here")
needs_usual_paranoia = pytest.mark.skipif(paranoia() != 2, reason="perf_event_paranoid is not 2")

# For a test that takes `user`, a prefix for the command.
as_root_and_user = pytest.mark.parametrize("user", [
    pytest.param([], id="root", marks=pytest.mark.skipif(os.geteuid() != 0, reason="needs root")),
    pytest.param(AS_ORDINARY_USER, id="user", marks=needs_usual_paranoia)])

Sample = collections.namedtuple("Sample", "thread complete in_kernel functions modules")


def frames_by_stack(trace):
    """The rows of each stack, innermost first."""
    stacks = collections.defaultdict(list)
    for row in trace.query("SELECT * FROM stacks WHERE stack IN (SELECT stack FROM samples UNION "
                           "SELECT stack FROM waits) ORDER BY stack, depth"):
        stacks[row["stack"]].append(row)
    return stacks


def samples_of(trace):
    stacks = frames_by_stack(trace)
    return [Sample(thread, complete, in_kernel, [row["function"] for row in stacks[stack]],
                   [row["module"] for row in stacks[stack]])
            for thread, complete, in_kernel, stack
            in trace.rows("SELECT thread, complete, in_kernel, stack FROM samples")]


def within(samples, function):
    return [sample for sample in samples if function in sample.functions]


def in_order(functions, *wanted):
    """Whether the functions include those, in that order."""
    rest = iter(functions)
    return all(function in rest for function in wanted)


def assert_sampled_for(trace, samples, ms):
    """At 999 Hz. The margins are for a virtual machine whose CPU is taken away now and then."""
    lost = trace.losses().get("samples", 0)
    assert samples and 0.6 * ms - lost <= len(samples) <= 1.6 * ms


def notes_of(trace):
    return "\n".join(note for (note,) in trace.rows("SELECT value FROM info WHERE key = 'note'"))
