"""Files that are cut, damaged or foreign. tests/unit/test_trace_damage.c tries far more of them."""
import random
import struct

import pytest

import harness
import trace_format
from trace_format import HEADER_BYTES, KILLED, Sketch, block, row_block
from trace_reader import read_allocations, read_blocks, read_rows, read_zones

REPORTS = [["summary"], ["zones"], ["frames"], ["cpu", "--tree", "bottom-up"],
           ["heap"], ["heap", "--tree", "top-down"], ["leaks"], ["waits"]]


@pytest.fixture
def whole():
    sketch = Sketch()
    sketch.process(ending=KILLED, status=9)
    thread = sketch.thread("main")
    for time_ns in range(0, 1000, 100):
        sketch.zone(thread, "work", time_ns, time_ns + 50, "text", ended=time_ns < 900)
        sketch.sample(thread, "main>work", time_ns + 10)
        sketch.add("waits", time_ns=time_ns + 20, thread=thread, dur_ns=9, stack=1, waker=thread)
        sketch.allocate(thread, "main>work", 8, time_ns, time_ns + 150 if time_ns else None)
        for table in "messages", "frame_marks", "counters", "stalls", "losses", "unsampled_time":
            sketch.add(table, time_ns=time_ns, thread=thread, site=1, text="hello", kind="samples",
                       count=1, dur_ns=5, kernel_ns=5)
    return sketch.encode(1000)


def save(weft, data):
    trace = weft.new_trace()
    trace.path.write_bytes(data)
    return trace


def count_rows(weft, data):
    result = weft.run("query", save(weft, data).path, "--format", "csv", """SELECT
        (SELECT count(*) FROM samples), (SELECT count(*) FROM messages) AS m,
        (SELECT count(*) FROM zones)""")
    return result.stdout.splitlines()[-1], result.stderr.splitlines()


def block_of(data, table):
    return next(found for found in read_blocks(data) if found.kind == trace_format.TABLES[table][0])


def test_whole_file_has_no_warning(weft, whole):
    assert count_rows(weft, whole) == ("10,10,10", [])


def test_cut_file_keeps_its_whole_blocks(weft, whole):
    messages = block_of(whole, "messages")
    for length, expected in [(5, "0,0,0"), (messages.offset + 7, "10,0,0"),
                             (messages.end - 1, "10,0,0"), (messages.end, "10,10,0"),
                             (len(whole) - 1, "10,10,10")]:
        counts, [warning] = count_rows(weft, whole[:length])
        assert counts == expected
        assert warning.startswith("weft: warning: the trace is incomplete")
    assert not save(weft, whole[:-1]).report_json("summary")["finished"]


@pytest.mark.parametrize("place", [0, 10, HEADER_BYTES + 5])
def test_damaged_block_is_skipped_and_named(weft, whole, place):
    offset, damaged = block_of(whole, "messages").offset, bytearray(whole)
    damaged[offset + place] ^= 0x40
    counts, [warning] = count_rows(weft, damaged)
    assert counts == "10,0,10"
    assert warning.startswith(f"weft: warning: skipped a damaged block at byte {offset}")


def test_unknown_blocks_and_columns_are_passed_over(weft, whole):
    extended = block(36, [b"\2", b"\2", b"later\0", b"\0", b"\0", b"\0", b"\0",
                          b"a column of the future"], 1, [1])
    data = whole[:16] + block(200, [b"new"]) + block(99, [b"new"]) + extended + whole[16:]
    assert count_rows(weft, data) == ("10,11,10", [])


def test_later_definition_replaces_an_earlier_one(weft, whole):
    renamed = row_block("symbols", [{"location": 2, "function": "better_name"}])
    assert save(weft, whole + renamed).report_json("cpu")["functions"][0]["function"] == \
        "better_name"


@pytest.mark.parametrize("command", [["report"], ["query"]], ids=" ".join)
@pytest.mark.parametrize("data, cause", [
    (b"", "is not a weft trace: it is empty"),
    (b"Some notes.\n", "is not a weft trace"),
    (trace_format.MAGIC + struct.pack("<II", 2, 0), "is from a newer weft"),
], ids=["empty", "foreign", "newer"])
def test_other_files_are_named_as_such(weft, command, data, cause):
    path = save(weft, data).path
    result = weft.run(*command, path, *["SELECT 1"] * (command == ["query"]), status=1)
    assert result.stderr.startswith(f"weft: {path} {cause}") and result.stderr.count("\n") == 1


def test_unreadable_paths_name_the_cause(weft):
    assert "No such file" in weft.run("report", "missing.weft", status=1).stderr
    assert "is a folder" in weft.run("report", weft.folder, status=1).stderr


def test_a_reader_that_follows_the_documentation_agrees(weft):
    program = weft.compile(harness.WORKLOADS / "zones.c")
    trace = weft.record(program, 100000, "varied")
    data = trace.path.read_bytes()
    names = {site["id"]: site["name"] for site in read_rows(data, "sites")}
    zones = [(thread, names[site], *times) for thread, site, *times in read_zones(data)]
    assert len(zones) == 100000
    assert zones == trace.rows("SELECT thread, name, start_ns, end_ns FROM zones")
    threads = {thread["id"]: thread for thread in read_rows(data, "threads")}
    assert harness.columns(threads.values(), "id", "tid", "name") == \
        trace.rows("SELECT thread, tid, name FROM threads")


def test_that_reader_also_agrees_on_the_heap(weft):
    program = weft.compile(harness.WORKLOADS / "heap.c", link=None)
    trace = weft.record(program, 20000, options=["--heap"])
    keys = ["thread", "address", "size", "time_ns", "freed_ns"]
    blocks = harness.columns(read_allocations(trace.path.read_bytes()), *keys)
    assert len(blocks) >= 20000
    assert set(blocks) == set(trace.rows(f"SELECT {', '.join(keys)} FROM allocations"))


def mutated(data, generator):
    """Changes columns and keeps the checksums right, so that the nonsense is believed."""
    parts = [data[:16]]
    for found in read_blocks(data):
        columns = [bytearray(column.data) for column in found.columns]
        for column in (column for column in columns if generator.random() < 0.1):
            place = generator.randrange(len(column) + 1)
            column[place:place + 1] = trace_format.varint(
                generator.getrandbits(generator.choice([2, 7, 32, 63, 64])))
        parts.append(block(found.kind, columns, found.count, [-2**59, 2**59], flags=1,
                           track=found.kind == trace_format.HEAP))
    return b"".join(parts)


@pytest.mark.parametrize("report", REPORTS, ids=" ".join)
def test_reports_survive_nonsense(weft, whole, report):
    for seed in range(20):
        trace = save(weft, mutated(whole, random.Random(f"{report} {seed}")))
        for line in weft.run("report", *report, trace.path).stderr.splitlines():
            assert line.startswith("weft: warning: ")
