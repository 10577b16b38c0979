"""What the program records of itself where perf events are denied, as in most containers."""
from sampling import MS, frames_by_stack, in_order, samples_of, within


def cpu_ms_in(trace, function):
    return trace.value("SELECT total(weight_ns) FROM samples WHERE stack IN "
                       f"(SELECT stack FROM stacks WHERE function = '{function}')") / MS


def test_timers_sample_threads_and_children_by_their_cpu_time(weft, container):
    trace = weft.record_unchanged(weft.compile("cpu_family.c", link=None), prefix=container)
    samples, threads = samples_of(trace), set()
    for function, ms in dict(in_main_thread=60, in_worker=180, in_child=61, after_exec=62).items():
        assert 0.3 * ms < cpu_ms_in(trace, function) < 1.3 * ms + 20
        own = within(samples, function)
        assert all(sample.complete for sample in own)
        assert sum(sample.functions[0] == "spin" for sample in own) > len(own) / 2
        threads |= {sample.thread for sample in own}
    assert len(threads) == 4
    assert trace.rows("SELECT DISTINCT by_timer FROM samples") == [(1,)]
    assert trace.value("SELECT count(*) FROM stacks WHERE module GLOB '*libweft*'") == 0


def test_timers_leave_the_programs_signals_and_calls_alone(weft, container):
    trace = weft.record_unchanged(weft.compile("own_signals.c", link=None), prefix=container,
                                  timeout=30)
    assert trace.result.stdout == "interrupted 0, pending -1\nsetuid gave 0\n0 timers left behind\n"
    assert cpu_ms_in(trace, "work_unreachably") > 20


def test_timers_may_interrupt_the_runtime(weft, container):
    trace = weft.record(weft.compile("cpu_in_zones.c"), prefix=container, options=["--stacks"])
    assert trace.losses() == {} and cpu_ms_in(trace, "main") > 30
    assert trace.zone_counts()["zone"] % 10000 == 0


def test_slow_blocking_calls_stand_in_for_context_switches(weft, container):
    trace = weft.record(weft.compile("wait_kinds.c"), prefix=container, options=["--waits"])
    stacks = frames_by_stack(trace)
    naps = [wait for wait in trace.query("SELECT * FROM waits") if in_order(
        [frame["function"] for frame in stacks[wait["stack"]]], "usleep", "nap", "main")]
    assert [(nap["origin"], nap["dur_ns"] >= 20 * MS) for nap in naps] == [("call", True)] * 3
    zones = {zone["name"]: zone for zone in trace.report_json("zones")["zones"]}
    assert zones["nap"]["blocked_ns"] >= 60 * MS and zones["compute"]["blocked_ns"] == 0
