"""The logic of --etw, on the kernel logger's records as made from a real recording on Linux."""
import random

import pytest

from etw_streams import (PROCESS, PROFILE, STACK, STRANGER_PID, Stream, Tables, pid_of, rows_of,
                         tid_of)
from harness import BUILD, run
from sampling import needs_perf, notes_of

pytestmark = needs_perf

ROOMY = 64 << 20
recordings = []


@pytest.fixture
def truth(weft):
    if not recordings:
        programs = [weft.compile("wait_kinds.c"), weft.compile("cpu_family.c", link=None)]
        trace = weft.record("sh", "-c", "{} & {}; wait".format(*programs), options=["--waits"])
        recordings.append(Tables(trace.path))
    return recordings[0]


def replay(weft, stream, records=None, most_held_bytes=ROOMY):
    trace = weft.new_trace()
    run([BUILD / "unit" / "replay_etw", trace.path, pid_of(1), stream.cpus,
         int(stream.switch_stacks), most_held_bytes],
        input=stream.delivered(records), text=False, errors=None)
    return trace


@pytest.mark.parametrize("seed", range(6))
def test_every_stack_finds_its_sample_or_its_wait(weft, truth, seed):
    stream = Stream(truth, random.Random(seed), switch_stacks=seed > 0)
    assert len(stream.samples) > 100 and len(stream.waits) > 10
    trace = replay(weft, stream)
    assert rows_of(trace.path) == [stream.samples, stream.waits]
    assert trace.losses() == {} and notes_of(trace) == ""


def test_only_the_recorded_processes_are_kept_and_their_threads_have_names(weft, truth):
    stream = Stream(truth, random.Random(0))
    trace = replay(weft, stream)
    assert (STRANGER_PID,) not in trace.rows("SELECT pid FROM processes")
    threads = {row["tid"]: row for row in Tables(trace.path).threads.values()}
    for id in stream.turns:
        assert threads[tid_of(id)]["name"] == (f"renamed {id}" if id % 2 else "é𝄞")
        assert threads[tid_of(id)]["end_ns"] == truth.threads[id]["end_ns"] // 100 * 100
    orphans = replay(weft, stream, [each for each in stream.records if each.provider != PROCESS])
    assert orphans.rows("SELECT pid FROM processes") == [(pid_of(1),)]


def test_a_lost_stack_is_counted_and_its_row_gets_no_other(weft, truth):
    chance = random.Random(1)
    stream = Stream(truth, chance, splits_stacks=False)
    trace = replay(weft, stream, [record for record in stream.records
                                  if record.provider != STACK or chance.random() < 0.7])
    samples, waits = rows_of(trace.path)
    short_samples = [(got, true) for got, true in zip(samples, stream.samples, strict=True)
                     if got != true]
    short_waits = [(got, true) for got, true in zip(waits, stream.waits, strict=True)
                   if got != true]
    assert all(got == true._replace(stack=true.stack[:1], complete=0)
               for got, true in short_samples)
    assert all(got == true._replace(stack=(), complete=0) for got, true in short_waits)
    losses = trace.losses()
    with_one_frame = sum(len(sample.stack) == 1 for sample in stream.samples)
    assert 0 <= losses["sample stacks"] - len(short_samples) <= with_one_frame
    assert losses.get("wait stacks", 0) == len(short_waits)


def test_a_stack_whose_sample_is_damaged_goes_to_no_wait(weft, truth):
    stream = Stream(truth, random.Random(2), splits_stacks=False, switch_stacks=False)
    trace = replay(weft, stream, [
        record._replace(payload=record.payload[:11]) if record.provider == PROFILE else record
        for record in stream.records])
    assert rows_of(trace.path) == [[], stream.waits]
    count = len(stream.samples)
    assert trace.losses() == {"kernel records": count, "unmatched stacks": count}
    assert "the kernel logger took no samples" in notes_of(trace)


def test_rows_do_not_wait_for_their_stacks_beyond_the_bound(weft, truth):
    stream = Stream(truth, random.Random(3), splits_stacks=False)
    stream.cpus, in_order = 1, [record._replace(cpu=0) for record in stream.records]
    trace = replay(weft, stream, in_order, most_held_bytes=0)
    assert [sample.stack for sample in rows_of(trace.path)[0]] == \
        [sample.stack[:1] for sample in stream.samples]
    assert trace.losses()["sample stacks"] == len(stream.samples)


# From a rare recording one sample goes missing, so a second run takes a new one.
@pytest.mark.flaky(reruns=2)
def test_records_do_not_wait_for_a_silent_cpu_beyond_the_bound(weft, truth):
    recordings.clear()
    stream = Stream(truth, random.Random(4), splits_stacks=False)
    samples = [record for record in stream.records if record.provider == PROFILE]
    rest = [record._replace(cpu=0) for record in stream.records if record.provider != PROFILE]
    # They come on a CPU of their own, whose buffers end long after all else.
    last = rest[-1]._replace(ticks=rest[-1].ticks + 10**8, cpu=1, opcode=255)
    stream.cpus = 2
    records = rest + [each for sample in samples for each in (sample._replace(cpu=1), last)]
    assert len(rows_of(replay(weft, stream, records).path)[0]) == len(samples)
    trace = replay(weft, stream, records, most_held_bytes=4096)
    written = len(rows_of(trace.path)[0])
    assert written < len(samples) <= written + trace.losses()["late kernel records"]


def test_samples_that_cannot_wait_for_news_of_their_thread_are_counted(weft, truth):
    stream = Stream(truth, random.Random(5))
    samples = [record._replace(cpu=0) for record in stream.records if record.provider == PROFILE]
    trace = replay(weft, stream, samples, most_held_bytes=0)
    assert trace.losses() == {"late kernel records": len(samples)}


def test_linux_has_no_etw(weft):
    for options, fault in ([], "only weft.exe has --etw"), (["--no-sample"], "contradicts"):
        assert fault in weft.run("record", "--etw", *options, "true", status=125).stderr
