"""The reports of the heap and of leaks, on traces whose every allocation is known."""
import math
import random
from collections import Counter

import pytest

from harness import columns
from trace_format import KILLED, REPLACED, Sketch

MS = 1000000
LIBC, LOADER = "/lib/libc.so.6", "/lib/ld-linux-x86-64.so.2"


@pytest.fixture
def server(weft):
    """A table, a buffer that makes the peak at 30 ms, and a cache that grows by the frame."""
    sketch = Sketch()
    main, worker = sketch.thread("main"), sketch.thread("worker")
    sketch.allocate(main, "main>init", 1000, 0, 99 * MS)
    sketch.allocate(worker, "start>decode", 50000, 30 * MS, 40 * MS)
    sketch.allocate(worker, "start>spawn", 7, 31 * MS, pool="arena")
    for frame in range(10):
        now = frame * 10 * MS
        sketch.add("frame_marks", time_ns=now, thread=main, site=sketch.site("tick"))
        sketch.zone(main, "serve", now + MS, now + 5 * MS)
        sketch.zone(main, "format", now + 2 * MS, now + 3 * MS)
        sketch.allocate(main, "main>serve>remember", 100, now + 3 * MS)
        for number in range(20 if frame == 6 else 2):
            time_ns = now + 2 * MS + number * 1000
            sketch.allocate(main, f"main>serve>format>strdup in {LIBC}", 10, time_ns, time_ns + 500)
    return sketch.save(weft, 100 * MS)


def sites(rows):
    return columns(rows, "function", "bytes", "blocks")


def test_peak_and_totals(server):
    report = server.report_json("heap")
    assert columns(report["pools"], "pool", "peak_bytes", "peak_ns", "allocations",
                   "allocated_bytes", "short_lived", "growth_bytes") == [
        ("malloc", 51400, 33 * MS, 50, 52380, 38, 1000), ("arena", 7, 31 * MS, 1, 7, 0, 7)]
    assert sites(report["peak"]) == [("decode", 50000, 1), ("init", 1000, 1), ("remember", 400, 4)]
    assert sites(report["most_often"])[0] == sites(report["short_lived"])[0] == ("format", 380, 38)
    assert report["most_often"][0]["calls"] == "strdup < format < serve < main"
    assert columns(report["sizes"], "up_to_bytes", "blocks") == [
        (16, 38), (128, 10), (1024, 1), (65536, 1)]
    assert report["unreliable"] is None and not report["estimated"]
    assert server.report_json("summary")["pools"] == report["pools"]


def test_growth_between_two_moments(server):
    report = server.report_json("heap", "--from", "35ms", "--to", "60ms")
    assert sites(report["growth"]) == [("decode", -50000, -1), ("remember", 200, 2)]
    assert columns(report["pools"], "peak_bytes", "peak_ns")[0] == (51400, 35 * MS)
    assert "Growth  -48.6 KiB in 1 block" in server.report("heap", "--from", "35ms", "--to", "60ms")


def test_allocations_per_zone_and_frame(server):
    report = server.report_json("heap")
    assert columns(report["zones"], "name", "blocks") == [("format", 38), ("serve", 10), (None, 2)]
    assert columns(report["frames"], "frames", "max_blocks", "max_number") == [(9, 21, 7)]


def test_thread_pool_and_tree(weft, server):
    assert sites(server.report_json("heap", "--thread", "worker")["peak"]) == [("decode", 50000, 1)]
    assert sites(server.report_json("heap", "--pool", "arena")["peak"]) == [("spawn", 7, 1)]
    tree = server.report_json("heap", "--tree", "top-down", "--by", "count", "--depth", "2")["tree"]
    assert columns(tree, "function", "total_count")[:2] == [("main", 49), ("serve", 48)]
    assert "no pool is named 'x'" in weft.run("report", "heap", server.path, "--pool", "x",
                                              status=1).stderr


def test_allocations_table(server):
    assert server.rows("SELECT thread, pool, address, size, time_ns, freed_ns, freed_by "
                       "FROM allocations WHERE thread = 2 ORDER BY time_ns") == [
        (2, "malloc", 0x2000, 50000, 30 * MS, 40 * MS, 2),
        (2, "arena", 0x3000, 7, 31 * MS, None, None)]
    assert server.rows(f"SELECT size FROM allocations WHERE time_ns < {MS}") == [(1000,)]
    assert server.value("""SELECT count(*) FROM zones z JOIN allocations a ON a.thread = z.thread
        AND a.time_ns >= z.start_ns AND a.time_ns < z.end_ns WHERE z.name = 'format'""") == 38


@pytest.mark.parametrize("seed", range(3))
def test_peak_agrees_with_a_plain_count(weft, seed):
    sketch, generator, blocks = Sketch(), random.Random(seed), []
    threads = [sketch.process(end_ns=10**6) and sketch.thread("main") for _ in range(3)]
    times = generator.sample(range(10**6), 2000)
    for start, end in map(sorted, zip(times[::2], times[1::2])):
        blocks.append((f"f{generator.randrange(8)}", generator.randrange(1, 5000), start, end))
        sketch.allocate(generator.choice(threads), *blocks[-1])

    def live_at(time_ns):
        live = Counter()
        for function, size, start, end in blocks:
            live[function] += size * (start <= time_ns < end)
        return +live
    expected = max((live_at(block[2]) for block in blocks), key=lambda live: sum(live.values()))
    peak = sketch.save(weft, 10**6).report_json("heap")["peak"]
    assert dict(columns(peak, "function", "bytes")) == expected


def test_sampled_blocks_are_weighted_without_bias(weft):
    sketch, generator = Sketch(), random.Random(1)
    thread, sizes = sketch.thread("main"), [16, 200, 3000, 100000] * 20000
    for time_ns, size in enumerate(sizes):
        if generator.random() < 1 - math.exp(-size / 512):
            sketch.allocate(thread, f"main>f{size}", size, time_ns, sample_bytes=512)
    trace = sketch.save(weft)
    report = trace.report_json("leaks")
    assert report["estimated"] and len(report["leaks"]) == 4
    for function, size, blocks in sites(report["leaks"]):
        assert blocks == pytest.approx(20000, rel=0.1)
        assert size == pytest.approx(blocks * int(function[1:]), rel=0.01)
    assert trace.value("SELECT sum(weight) FROM allocations") == pytest.approx(80000, rel=0.03)


@pytest.fixture
def leaky():
    sketch = Sketch()
    sketch.process(ending=REPLACED)
    sketch.allocate(sketch.thread("sh"), "main>parse", 5, 0)
    sketch.process()
    thread = sketch.thread("main")
    for time_ns, (path, size) in enumerate([
            ("main>load>read_font", 300), ("main>load>read_font", 300), ("main>draw>read_font", 40),
            (f"main>name>strdup in {LIBC}", 9), ("main>glInit[1] in /lib/libGL.so", 70),
            (f"main>puts in {LIBC}>_IO_file_doallocate in {LIBC}", 4096),
            (f"call_init in {LOADER}>pool in /lib/libstdc++.so.6", 72704),
            (f"call_init in {LOADER}>constructor", 2)]):
        sketch.allocate(thread, path, size, time_ns)
    sketch.allocate(thread, "main>tidy", 999, 20, 30)
    return sketch


def test_leaks_are_grouped_by_stack_and_the_harmless_set_apart(weft, leaky):
    report = leaky.save(weft).report_json("leaks")
    assert sites(report["leaks"]) == [("read_font", 600, 2), ("glInit[1]", 70, 1),
                                      ("read_font", 40, 1), ("name", 9, 1), ("constructor", 2, 1)]
    assert report["total"] == {"bytes": 721, "blocks": 6}
    assert columns(report["runtime"], "bytes") == [(72704,), (4096,)]
    assert report["before_exec"] == {"bytes": 5, "blocks": 1}
    merged = leaky.save(weft).report_json("leaks", "--depth", "1")
    assert sites(merged["leaks"])[0] == ("read_font", 640, 3)


def test_a_stack_starts_at_the_library_function_that_the_program_called(weft):
    sketch = Sketch()
    sketch.allocate(sketch.thread("main"), "main>fill(int, std::string)>void std::push()>"
                    "std::allocate()>operator new(unsigned long)", 8, 0)
    for symbol in sketch.rows["symbols"]:
        symbol["file"] = ""
    assert columns(sketch.save(weft).report_json("leaks")["leaks"], "function", "calls") == [
        ("fill(int, std::string)", "void std::push() < fill(int, std::string) < main")]


@pytest.mark.parametrize("rules, suppressed", [
    ("leak:font", 640), ("leak:^font", 0), ("leak:^read*font$", 640), ("leak:read$", 0),
    ("leak:libGL.so", 70), ("leak:glInit[1]", 70), ("leak:src/app.c", 721), ("leak:dra?", 0),
    ("\ufeff# known\r\n\r\n  leak:draw \r\nleak:^name$", 49),
])
def test_suppressions(weft, leaky, rules, suppressed):
    (weft.folder / "rules").write_bytes(rules.encode())
    report = leaky.save(weft).report_json("leaks", "--suppressions", "rules")
    assert sum(rule["bytes"] for rule in report["suppressed"]) == suppressed
    assert report["total"]["bytes"] == 721 - suppressed


@pytest.mark.parametrize("rules, cause", [
    (None, "cannot open rules"), ("leak:a\nrace:b", "rules:2: 'race:b' is not a rule"),
    ("leak:", "rules:1: 'leak:' is not a rule")])
def test_bad_suppressions_are_named(weft, leaky, rules, cause):
    if rules:
        (weft.folder / "rules").write_text(rules)
    result = weft.run("report", "leaks", leaky.save(weft).path, "--suppressions", "rules", status=1)
    assert cause in result.stderr and not result.stdout


@pytest.mark.parametrize("kind, is_unreliable", [
    ("heap events", True), ("missed frees", True), ("frees of unknown blocks", False)])
def test_a_lost_free_makes_leaks_unreliable(weft, leaky, kind, is_unreliable):
    leaky.add("losses", kind=kind, count=1)
    assert ("unreliable" in leaky.save(weft).report("leaks")) == is_unreliable


def test_an_incomplete_file_makes_leaks_unreliable(weft, leaky):
    trace = weft.new_trace()
    trace.path.write_bytes(leaky.encode()[:-1])
    assert trace.report_json("leaks")["unreliable"] == "the file is incomplete"


def test_a_killed_process_had_no_chance_to_free(weft, leaky):
    leaky.process(ending=KILLED, status=9)
    leaky.allocate(leaky.thread("victim"), "main>work", 11, 0)
    assert "no chance to free 11 B in 1 block" in leaky.save(weft).report("leaks")
