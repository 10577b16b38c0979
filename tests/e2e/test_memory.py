"""report memory: the parts of the resident size, and the stacks of page faults."""
import json
import re

import pytest

from harness import AS_ORDINARY_USER, run
from sampling import needs_perf
from test_attach_hooks import pytestmark as may_attach, serving

MIB = 1 << 20
PARTS = "blocks allocator mappings stacks variables files shared weft other".split()


def record(weft, *options, **run_options):
    return weft.record(weft.compile("residents.c", link=None), options=options, **run_options)


def last_parts(trace):
    """In MiB."""
    assert trace.value("SELECT count(*) FROM memory WHERE resident_bytes != " +
                       " + ".join(f"{part}_bytes" for part in PARTS)) == 0
    parts = {row["part"]: row["last_bytes"] / MIB for row in trace.report_json("memory")["parts"]}
    assert list(parts) == PARTS and min(parts.values()) >= 0
    return parts


@pytest.mark.parametrize("options, user", [
    (["--heap"], []), (["--heap", "--no-sample"], AS_ORDINARY_USER), (["--heap-sample", "8k"], [])])
def test_each_part_is_what_the_program_made_it(weft, options, user):
    trace = record(weft, *options, prefix=user)
    parts = last_parts(trace)
    counted = int(re.search(r"VmRSS:\s+(\d+)", trace.result.stdout)[1]) / 1024
    assert sum(parts.values()) == pytest.approx(counted, abs=1)
    in_tmpfs = run(["stat", "-f", "-c", "%T", weft.folder]).stdout == "tmpfs\n"
    expected = dict(blocks=30.5, allocator=41, mappings=32, stacks=15, variables=6, other=0,
                    files=2 if in_tmpfs else 20, shared=30 if in_tmpfs else 12)
    assert {part: parts[part] for part in expected} == pytest.approx(expected, abs=2.2)
    assert "The largest part: allocator, beyond those. That is freed" in trace.report("memory")


def test_without_the_hooks_the_heap_is_one_part(weft):
    trace = record(weft, "--memory")
    parts = last_parts(trace)
    assert [parts[part] for part in PARTS[:4]] == pytest.approx([0, 61, 42, 15], abs=2.2)
    assert "The largest part: malloc's heap. Record with --heap" in trace.report("summary")
    assert trace.value("SELECT count(*) FROM allocations") == 0


@needs_perf
@pytest.mark.parametrize("user", [[], AS_ORDINARY_USER], ids=["self", "ordinary"])
def test_page_faults_have_their_stacks(weft, user):
    trace = record(weft, "--memory", prefix=user)
    [row] = [row for row in trace.report_json("memory")["faults"] if "fill_mapping" in row["calls"]]
    assert row["calls"] == "fill < fill_mapping < main"
    assert row["faults"] == pytest.approx(32 * MIB / 4096, rel=0.07)
    assert "fill_mapping" in trace.report("memory", "--tree", "top-down")
    folded = weft.run("export", trace.path, "--format", "folded", "--profile", "faults", "-o", "-")
    assert f"fill_mapping;fill {row['faults']}\n" in folded.stdout
    assert trace.losses() == {}


def test_a_cut_and_an_export_have_the_parts(weft):
    trace, cut = record(weft, "--heap"), weft.new_trace()
    last_ns, mappings = trace.rows("SELECT max(time_ns), mappings_bytes FROM memory")[0]
    weft.run("cut", trace.path, "--from", f"{last_ns - 1}ns", "-o", cut.path)
    assert last_parts(cut) == last_parts(trace)
    events = json.loads(weft.run("export", trace.path, "--format", "chrome", "-o", "-").stdout)
    *_, last = [event for event in events["traceEvents"] if event["name"] == "resident: mappings"]
    assert list(last["args"].values()) == [mappings]


@may_attach
def test_growth_of_a_running_process(weft):
    with serving(weft) as program:
        with program.recorded("--heap") as trace:
            for _ in range(20):
                program.tell("grow")
    assert last_parts(trace)["blocks"] == pytest.approx(20e6 / MIB, abs=0.1)
    assert "The largest part: new live blocks" in trace.report("memory")


def test_each_process_has_a_row(weft):
    program = weft.compile("residents.c", link=None)
    trace = weft.record("sh", "-c", f"sleep 0.3 & {program}; wait", options=["--memory"])
    rows = trace.report_json("memory")["processes"]
    assert rows[0]["command"] == "residents"
    [sleeper] = [row for row in rows if row["command"] == "sleep 0.3"]
    assert trace.report_json("memory", "--thread", sleeper["pid"])["peak_bytes"] < 10 * MIB


def test_a_trace_without_them_says_how_to_get_them(weft):
    assert "Record with --memory or --heap" in weft.record("true").report("memory")
