"""What weft takes of a program's stack and address space."""
import pytest

from harness import AS_ORDINARY_USER, SANITIZED, WORKLOADS, needs, release_only, run

EVERY_HOOK = ["--heap", "--locks", "--waits", "--calls", "*"]
LIMITED = ["prlimit", "--as=204800000"]


def stack_use(output):
    return {name: int(size) for name, size in map(str.split, output.splitlines())}


@pytest.mark.skipif(SANITIZED, reason="the checks beside AddressSanitizer take stack too")
@pytest.mark.parametrize("options, usual, message", [
    (["--heap", "--locks", "--waits"], 1280, 1792),
    ([*EVERY_HOOK, "--call-stacks", "--stacks"], 1664, 2816)], ids=["hooks", "all"])
@pytest.mark.parametrize("has_perf", [True, False])
def test_events_take_little_stack(weft, container, has_perf, options, usual, message):
    program = weft.compile("stack_use.c", "-Wl,-z,now")
    plain = stack_use(run([program]).stdout)
    trace = weft.record(program, options=options, prefix=[] if has_perf else container)
    added = {name: size - plain[name] for name, size in stack_use(trace.result.stdout).items()}
    assert added.pop("computing") == 0
    assert max(added.pop("message"), added.pop("exotic_message")) <= message
    assert max(added.values()) <= usual, added
    assert trace.value("SELECT count(*) FROM samples JOIN stacks USING (stack) "
                       "WHERE function = 'computing'") > 10
    assert trace.value("SELECT count(*) FROM allocations WHERE size = 20") == 3
    assert trace.value("SELECT count(*) FROM messages") == 6


def test_the_timers_signal_stack_is_not_the_programs(weft, container):
    trace = weft.record_unchanged(weft.compile("limits.c"), "signal-stack", prefix=container)
    assert "then: 0 1 0 2048" in trace.result.stdout
    assert trace.value("SELECT count(*) FROM samples WHERE by_timer") > 10


@pytest.mark.parametrize("mebibytes, result", [(1, 0), (20, -1)])
@pytest.mark.parametrize("options", [[], EVERY_HOOK], ids=["plain", "hooks"])
def test_mlockall_locks_the_programs_memory_alone(weft, options, mebibytes, result):
    trace = weft.record_unchanged(
        weft.compile("limits.c"), "lock", mebibytes, options=options,
        prefix=["prlimit", "--memlock=8388608", *AS_ORDINARY_USER])
    assert f"mlockall: {result}" in trace.result.stdout
    assert trace.zone_counts() == {"work": 100000}


@release_only
@pytest.mark.parametrize("prefix, command", [
    (LIMITED, ["map", 165]), ([], [*LIMITED, "map", 165]), ([], ["limit-and-map", 140])],
    ids=["recorder too", "program", "by itself"])
def test_a_limit_on_address_space_stays_the_programs(weft, prefix, command):
    command = [*command[:-2], weft.compile("limits.c"), *command[-2:]]
    trace = weft.record_unchanged(*command, prefix=prefix)
    assert trace.result.stdout == "mapped: 1\n"
    assert (trace.zone_counts(), trace.losses()) == ({"work": 100000}, {})


@release_only
@needs("sqlite3")
def test_every_source_under_a_limit_on_address_space(weft):
    trace = weft.record_unchanged("sqlite3", ":memory:", options=EVERY_HOOK, prefix=LIMITED,
                                  input=(WORKLOADS / "queries.sql").read_text())
    assert trace.value("SELECT count(*) FROM allocations") > 1000
    assert trace.value("SELECT count(*) FROM samples JOIN stacks USING (stack) "
                       "WHERE function = 'sqlite3_step'") > 10
