"""Samples add up to the CPU time that the kernel counts, and keep their callers."""
import os

import pytest

from harness import AS_ORDINARY_USER, needs_root, release_only
from sampling import MS, as_root_and_user, needs_command, needs_perf


def ms_under(trace, function):
    return trace.value(f"""SELECT ifnull(sum(weight_ns), 0) FROM samples WHERE stack IN
                           (SELECT stack FROM stacks WHERE function = '{function}')""") / MS


def kernels_figure(trace):
    return int(trace.value("SELECT value FROM info WHERE key = 'cpu_ns'"))


def check_sum(trace):
    """A hypervisor's time is in the samples and not in the kernel's figure, so they may be more."""
    report = trace.report_json("cpu")
    assert 0.985 * kernels_figure(trace) <= report["cpu_ns"] <= 1.3 * kernels_figure(trace)
    assert report["unrecorded_ns"] <= 0.25 * report["cpu_ns"]


@pytest.mark.parametrize("microseconds", [300, 1900, 5000])
@pytest.mark.parametrize("how", [pytest.param("root", marks=needs_perf),
                                 pytest.param("user", marks=needs_perf), "timer"])
def test_brief_threads_keep_their_time(weft, container, how, microseconds):
    trace = weft.record(weft.compile("cpu_books.c", link=None), "threads", microseconds,
                        prefix={"root": [], "user": AS_ORDINARY_USER, "timer": container}[how])
    # A thread overshoots its time, and starting it costs some.
    assert 250 < ms_under(trace, "worker") < max(420, 0.8 * kernels_figure(trace) / MS)
    assert 65 < ms_under(trace, "other_worker") < max(160, 0.3 * kernels_figure(trace) / MS)
    check_sum(trace)


@pytest.mark.parametrize("by_timer", [pytest.param(False, marks=needs_perf), True])
def test_brief_processes_keep_their_time(weft, container, by_timer):
    trace = weft.record(weft.compile("cpu_books.c", link=None), "processes", 1900,
                        prefix=container if by_timer else [])
    check_sum(trace)
    assert ms_under(trace, "worker") + ms_under(trace, "[not sampled]") > 350


@needs_perf
@needs_root
def test_the_time_of_a_setuid_program_is_a_row(weft):
    program = weft.compile("cpu_books.c", link=None, name="setuid")
    program.chmod(0o4755)
    trace = weft.record(program, "buffer", 8, prefix=AS_ORDINARY_USER)
    first = trace.report_json("cpu")["functions"][0]
    assert first["function"] == "[not recorded]" and 290 * MS < first["self_ns"] < 400 * MS
    assert "setuid" in trace.result.stderr and "nothing was lost" not in trace.result.stderr
    assert trace.report_json("cpu", "--from", "10ms")["unrecorded_ns"] == 0
    part = weft.new_trace()
    weft.run("cut", trace.path, "--from", "10ms", "-o", part.path)
    assert part.report_json("cpu")["unrecorded_ns"] == 0


@needs_perf
@needs_root
def test_an_unrelated_loss_is_not_blamed_for_missing_time(weft):
    program = weft.compile("cpu_books.c", link=None, name="setuid")
    program.chmod(0o4755)
    trace = weft.record("sh", "-c", '"$1" unbalanced; "$2" buffer 8', "sh",
                        weft.compile("oddities.c"), program, prefix=AS_ORDINARY_USER)
    assert "unmatched ends" in trace.losses()
    assert "has no samples: the kernel hides a setuid program" in trace.result.stderr


@needs_perf
@needs_root
@needs_command("unshare", "-m", "true")
def test_cpus_that_are_not_listed_as_online(weft):
    (weft.folder / "online").write_text("0\n")
    faked = ["unshare", "-m", "sh", "-c",
             'mount --bind online /sys/devices/system/cpu/online && exec "$@"', "sh"]
    last = max(os.sched_getaffinity(0))
    trace = weft.record("taskset", "-c", last, weft.compile("cpu_books.c", link=None), "buffer", 8,
                        prefix=faked)
    assert ms_under(trace, "spin_for") > 250


@needs_perf
@needs_command("unshare", "--time", "true")
@pytest.mark.parametrize("seconds", [-10, 1000])
def test_a_time_namespace(weft, seconds):
    trace = weft.record(weft.compile("cpu_books.c", link=None), "buffer", 8,
                        prefix=["unshare", "--time", "--fork", f"--monotonic={seconds}"])
    assert ms_under(trace, "spin_for") > 250
    assert trace.value("SELECT max(time_ns) - min(time_ns) FROM samples") > 250 * MS


@needs_perf
@release_only
@as_root_and_user
@pytest.mark.parametrize("kind, size", [("buffer", 8192), ("buffer", 200000), ("recursion", 3000)])
def test_callers_beyond_the_kernels_copy(weft, user, kind, size):
    trace = weft.record(weft.compile("cpu_books.c", link=None), kind, size, prefix=user)
    # The callers are read late, so a phase's last samples may go to the next, or to none.
    assert 100 < ms_under(trace, "first_phase") < 200
    assert 100 < ms_under(trace, "second_phase") < 220


@pytest.mark.parametrize("by_timer", [pytest.param(False, marks=needs_perf), True])
def test_the_hooks_time_is_wefts_own(weft, container, by_timer):
    trace = weft.record(weft.compile("cpu_in_new.cpp", link=None), options=["--heap"],
                        prefix=container if by_timer else [])
    share = {row["function"].split("(")[0]: row["self_share"]
             for row in trace.report_json("cpu")["functions"]}
    assert share["[weft]"] > 0.3 and share.get("operator new", 0) < 0.15


@pytest.mark.parametrize("options, cause", [
    (["--functions", "main"], "-finstrument-functions"), (["--heap"], "--heap saw no allocation"),
    (["--locks"], "--locks saw no wait"), (["--gl"], "--gl saw no GL call"),
    (["--calls", "nothing_*"], "matched no function"), (["--stacks"], "--stacks took no stack")])
def test_a_source_that_gave_nothing_says_why(weft, options, cause):
    trace = weft.record("true", options=options)
    assert cause in trace.result.stderr and cause in trace.report("summary")
    assert "nothing was lost" not in trace.result.stderr
