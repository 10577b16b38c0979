"""weft merge: nothing is lost, and the traces line up."""
from collections import Counter

import pytest

from explaining import causes, why
from harness import ROOT, Trace, finish, release_only, start
from machines import machines, needs_machines  # noqa: F401
from sampling import MS, needs_perf

S = 1000 * MS
# With no id and no time, which a merge changes.
CONTENT = [
    "SELECT z.name, dur_ns, self_ns, depth, text, tid FROM zones z JOIN threads USING (thread)",
    "SELECT function, line, module, depth, weight_ns FROM samples JOIN stacks USING (stack)",
    "SELECT dur_ns, kind, target, (SELECT tid FROM threads WHERE thread = waker) FROM waits",
    "SELECT pool, size, address, freed_ns - time_ns FROM allocations",
    "SELECT name, dur_ns, args, result FROM calls", "SELECT name, dur_ns, kind FROM gpu_zones",
    "SELECT name, value FROM counters", "SELECT text, severity FROM messages",
    "SELECT name, number, dur_ns FROM frames", "SELECT dur_ns, name FROM lock_waits",
    "SELECT name, dur_ns FROM spans", "SELECT name, count FROM event_counts",
    "SELECT kind, count FROM losses", "SELECT pid, command, ending FROM processes"]


def merge(weft, *traces):
    merged = weft.new_trace()
    merged.result = weft.run("merge", *(trace.path for trace in traces), "-o", merged.path)
    return merged


def test_every_source_is_kept(weft):
    parts = [Trace(weft, ROOT / "tests" / "fixtures" / f"0.1.0{name}.weft") for name in [
        "c-zones", "c-async", "c-calls", "c-locks", "c-windows-heap", "d-gl", "d-heap", "d-script",
        "e-waits", "f-counters", "f-tracy", "f-vulkan"]]
    merged = merge(weft, *parts)
    for sql in CONTENT:
        assert Counter(merged.rows(sql)) == sum((Counter(part.rows(sql)) for part in parts),
                                                Counter()), sql


def test_traces_of_one_boot_line_up_exactly(weft):
    parts = [weft.record("true", options=["--label", f"run={run}", "--label", "os=linux"])
             for run in range(3)]
    sql = "SELECT pid, monotonic_ns + start_ns FROM processes, hosts"
    merged = merge(weft, *reversed(parts))
    assert sorted(merged.rows(sql)) == sorted(row for part in parts for row in part.rows(sql))
    assert "labelled os=linux" in merged.report("summary")
    assert set(merged.rows("SELECT key, value, pid FROM labels LEFT JOIN processes USING (process)")
               ) == {("os", "linux", None), *(("run", str(run), part.rows(sql)[0][0])
                                              for run, part in enumerate(parts))}


def test_what_cannot_be_merged_is_refused(weft):
    first, second = weft.record("true"), weft.record("true")
    merged = merge(weft, first, second)
    weft.run("cut", first.path, "--from", "1us", "-o", "part.weft")
    for paths, status, cause in [([first.path], 2, "two or more"),
                                 ([first.path, first.path], 1, "the same recording"),
                                 (["part.weft", first.path], 1, "the same recording"),
                                 ([first.path, merged.path], 1, "is a merge"),
                                 ([first.path, "missing"], 1, "missing")]:
        assert cause in weft.run("merge", *paths, "-o", "out", status=status).stderr
        assert not (weft.folder / "out").exists()


@release_only
@needs_machines[0]
@needs_machines[1]
@pytest.mark.parametrize("skew_s", [-3, 3600])
@pytest.mark.parametrize("options", [
    pytest.param(["--no-sample"], id="flows"),
    pytest.param(["--waits"], id="both", marks=needs_perf),
    pytest.param(["--waits", "-DNO_FLOWS"], id="connections", marks=needs_perf)])
def test_a_wrong_clock_is_corrected(weft, machines, skew_s, options):  # noqa: F811
    desk, rack = machines
    program = weft.compile("remote_call.c", *options[1:])
    skewed = {"SKEW_S": str(skew_s),
              "LD_PRELOAD": str(weft.compile("wrong_clock.c", "-shared", "-fPIC", link=None))}
    served = weft.new_trace()
    server = start([*rack.prefix, weft.binary, "record", "-o", served.path, options[0], program,
                    "serve", rack.address], env=skewed)
    assert server.stdout.readline() == "ready\n"
    called = weft.record(program, "call", rack.address, options=options[:1], prefix=desk.prefix)
    assert finish(server).returncode == 0
    merged = merge(weft, called, served)

    [(correction_ns, uncertainty_ns)] = merged.rows(
        "SELECT correction_ns, uncertainty_ns FROM hosts WHERE name = 'rack'")
    assert abs(correction_ns + skew_s * S) < uncertainty_ns + 5 * MS < 20 * MS
    assert "give or take" in merged.result.stderr and "rack" in merged.report("summary")
    starts = {name: [start for start, in merged.rows(
        f"SELECT start_ns FROM zones WHERE name = '{name}' ORDER BY 1")]
        for name in ("request", "handle")}
    assert len(starts["handle"]) == 20
    assert all(sent < handled for sent, handled in zip(starts["request"], starts["handle"]))
    if len(options) == 1:
        assert merged.rows("SELECT count(*), count(DISTINCT thread) FROM flows GROUP BY id") == [
            (4, 2)] * 20
    if options[0] == "--waits":
        answer = why(merged, "--zone", "request")
        assert causes(answer)["sleep", "handle"] > 190 * MS and "on rack" in answer["story"]
