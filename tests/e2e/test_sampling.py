"""CPU samples: who is sampled, how often, and how whole the stacks are."""
import os
import signal
import subprocess

import pytest

from harness import AS_ORDINARY_USER, WORKLOADS, finish, needs, needs_root, start, wait_until
from sampling import (MS, as_root_and_user, assert_sampled_for, in_order, needs_perf,
                      needs_usual_paranoia, notes_of, samples_of, within)

pytestmark = needs_perf


@as_root_and_user
def test_threads_and_children_are_each_charged_their_own_work(weft, user):
    trace = weft.record_unchanged(weft.compile("cpu_family.c", link=None), prefix=user)
    samples = samples_of(trace)
    owners = {}
    for function, ms in dict(in_main_thread=60, in_worker=180, in_child=61, after_exec=62).items():
        own = within(samples, function)
        assert_sampled_for(trace, own, ms)
        assert all(sample.complete for sample in own)
        [owners[function]] = {sample.thread for sample in own}
    assert len(set(owners.values())) == 4
    assert trace.value(f"SELECT name FROM threads WHERE thread = {owners['in_worker']}") == "worker"


def test_the_rate_can_be_chosen(weft):
    trace = weft.record(weft.compile("cpu_family.c", link=None), options=["--sample", "250"])
    assert trace.rows("SELECT DISTINCT weight_ns FROM samples") == [(4 * MS,)]
    assert_sampled_for(trace, within(samples_of(trace), "in_worker"), 180 / 4)


def test_no_sample_uses_no_kernel_source(weft):
    trace = weft.record(weft.compile("named_work.c", link=None), options=["--no-sample"])
    assert trace.value("SELECT count(*) FROM samples") == 0
    assert trace.value("SELECT count(*) FROM waits") == 0


def test_a_sleeping_program_has_next_to_no_samples(weft):
    assert weft.record("sleep", "0.3").value("SELECT count(*) FROM samples") < 50


def test_threads_too_brief_to_be_sampled_are_pointed_out(weft):
    options = ["--sample", "200"]
    brief = weft.record(weft.compile("cpu_brief_threads.c", link=None), options=options)
    assert "too brief" in notes_of(brief)
    assert brief.report_json("waits")["running_ns"] > 150 * MS
    lasting = weft.record(weft.compile("named_work.c", link=None), options=options)
    assert "too brief" not in notes_of(lasting)


@needs_root
def test_root_sees_kernel_frames_above_the_programs(weft):
    trace = weft.record(weft.compile("cpu_in_kernel.c", link=None))
    in_kernel = [sample for sample in within(samples_of(trace), "read_zeroes") if sample.in_kernel]
    assert_sampled_for(trace, in_kernel, 200)
    assert all(sample.modules[0] == "[kernel]" and sample.complete for sample in in_kernel)
    assert sum(in_order(sample.functions, "vfs_read", "read", "read_zeroes")
               for sample in in_kernel) > len(in_kernel) / 2
    assert trace.value("SELECT count(*) FROM unsampled_time") == 0


@needs_usual_paranoia
def test_kernel_time_that_a_user_may_not_sample_is_counted_for_its_thread(weft):
    trace = weft.record(weft.compile("cpu_in_kernel.c", link=None), prefix=AS_ORDINARY_USER)
    unsampled = dict(trace.rows("SELECT name, sum(kernel_ns) FROM unsampled_time "
                                "JOIN threads USING (thread) GROUP BY name"))
    [running_ns] = [thread["running_ns"] for thread in trace.report_json("waits")["threads"]
                    if thread["name"] == "reader"]
    assert 170 * MS < unsampled["reader"] <= running_ns
    assert unsampled.get("cpu_in_kernel", 0) < unsampled["reader"] * 0.8
    assert trace.value("SELECT count(*) FROM samples WHERE in_kernel") == 0
    assert "kernel" in trace.report("cpu")


def odd_samples(weft, *arguments, function="work", flags=()):
    program = weft.compile("cpu_odd_frames.c", "-fomit-frame-pointer", *flags, link=None)
    trace = weft.record_unchanged(program, *arguments)
    samples = within(samples_of(trace), function)
    assert_sampled_for(trace, samples, 80)
    return samples


@pytest.mark.parametrize("arguments, callers", [
    (["signal"], ["handler", "interrupted"]),
    (["bytes", 50_000], ["with_frame_of"]),
    (["generated"], ["through_generated_code"]),
    (["depth", 1000], ["recurse"] * 1000),
], ids=["signal", "large", "generated", "deep"])
def test_stacks_are_whole_without_frame_pointers(weft, arguments, callers):
    for sample in odd_samples(weft, *arguments):
        assert sample.complete and in_order(sample.functions, "work", *callers, "main", "_start")
        assert sample.functions.count("recurse") == callers.count("recurse")


@pytest.mark.parametrize("flag", ["-static", "-static-pie", "-no-pie", "-fuse-ld=gold"])
def test_stacks_are_whole_however_the_program_is_linked(weft, flag):
    for sample in odd_samples(weft, "signal", flags=[flag]):
        assert sample.complete and in_order(sample.functions, "work", "interrupted", "main")


def test_stacks_go_through_the_vdso(weft):
    samples = odd_samples(weft, "vdso", function="read_clock")
    in_vdso = [sample for sample in samples if sample.modules[0] == "[vdso]"]
    assert len(in_vdso) > len(samples) / 10
    assert all(sample.complete and "main" in sample.functions for sample in in_vdso)


def test_a_stack_beyond_the_copy_is_read_or_flagged(weft):
    samples = odd_samples(weft, "bytes", 200_000)
    assert sum(sample.complete for sample in samples) > len(samples) / 2
    for sample in samples:
        assert in_order(sample.functions, "work", "with_frame_of")
        assert ("main" in sample.functions) == bool(sample.complete)


def test_a_handlers_own_stack_is_complete_and_mostly_goes_on_to_its_thread(weft):
    samples = odd_samples(weft, "signal-stack")
    assert all(sample.complete and in_order(sample.functions, "work", "handler")
               for sample in samples)
    assert sum("main" in sample.functions for sample in samples) > len(samples) / 2


def test_a_32_bit_program_gets_its_innermost_frames(weft):
    program = weft.compile("cpu_32_bit.c", "-m32", "-nostdlib", "-static", link=None)
    try:
        finish(start([program]))
    except OSError:
        pytest.skip("this kernel does not run 32-bit programs")
    samples = within(samples_of(weft.record_unchanged(program)), "_start")
    assert len(samples) > 10 and not any(sample.complete for sample in samples)


@pytest.mark.parametrize("link, flag", [("static", "-O2"), ("static", "-O0"), ("static", "-s"),
                                        ("shared", "-O2"), ("shared", "-O0")])
def test_time_inside_weft_is_charged_to_the_caller(weft, link, flag):
    trace = weft.record(weft.compile("cpu_in_zones.c", flag, link=link))
    # The kernel's frames stay, and it has a printf of its own.
    assert trace.rows("SELECT DISTINCT function, module FROM stacks WHERE module != '[kernel]' AND "
                      "(function GLOB 'weft_*' OR function GLOB '*printf*' "
                      "OR module GLOB '*libweft*')") == []
    samples = samples_of(trace)
    assert_sampled_for(trace, samples, 100)
    if flag != "-s":
        charged = [sample for sample in within(samples, "emit")
                   if sample.in_kernel or sample.functions[0] == "emit"]
        assert len(charged) > 0.7 * len(samples)


@pytest.mark.parametrize("command, script", [
    pytest.param(["sqlite3", ":memory:"], "queries.sql", marks=needs("sqlite3")),
    pytest.param(["lua5.4", "-"], "trees.lua", marks=needs("lua5.4")),
    (["/usr/bin/python3", "-"], "objects.py")], ids=["sqlite3", "lua", "python"])
def test_real_programs_have_whole_stacks_in_a_small_file(weft, command, script):
    trace = weft.record(*command, input=(WORKLOADS / script).read_text())
    [(count, complete)] = trace.rows("SELECT count(*), sum(complete) FROM samples")
    assert count > 50 and complete >= 0.97 * count
    # The code of Python's interpreter loop, with its lines, is stored whatever the count.
    assert trace.path.stat().st_size < (50_000 if script.endswith(".py") else 10_000) + 100 * count


@as_root_and_user
def test_samples_that_a_stopped_recorder_misses_are_counted(weft, user):
    program = weft.compile("named_work.c", "-DMS=400", link=None)
    trace = weft.new_trace()
    done = weft.folder / "done"
    recorder = start([*user, weft.binary, "record", "-o", trace.path, "--", "sh", "-c",
                      f"{program} && touch {done}"], stdin=subprocess.PIPE)
    assert recorder.stdout.readline() == "running\n"
    os.kill(recorder.pid, signal.SIGSTOP)
    recorder.stdin.close()
    recorder.stdin = None
    try:
        wait_until(done.exists)
    finally:
        os.kill(recorder.pid, signal.SIGCONT)
    assert finish(recorder).returncode == 0
    lost = trace.losses()["samples"]
    assert lost > 100 and 240 <= lost + trace.value("SELECT count(*) FROM samples") <= 640
    assert trace.value("SELECT total(kernel_ns) FROM unsampled_time") < 250 * MS
