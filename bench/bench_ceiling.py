"""How many events a second each part of the recorder can take, by a profile of the recorder itself.

A part that every core can share sets no ceiling. The others do, at one core's worth of time.
"""
import os

from measure import PROGRAMS, ROOT, WORKLOADS, Bench, Command

CORES, SAMPLE_HZ = 64, 999
# What runs under these is shared out among threads, by recorded thread or by process.
SHARED = "('stream_read', 'merge_heap')"


def seconds_of(bench: Bench, threads: str, functions: str = "") -> float:
    beneath = f"AND stack IN (SELECT stack FROM stacks WHERE function IN {functions})"
    return bench.query(f"SELECT total(weight_ns) / 1e9 FROM samples JOIN threads USING (thread) "
                       f"WHERE name IN {threads} {beneath if functions else ''}")


def profile(bench: Bench, options: Command, command: Command, count: str) -> float:
    """Leaves the profile in `bench.trace`, and returns the millions of events recorded."""
    inner = bench.scratch / "inner.weft"
    inner.unlink(missing_ok=True)
    bench.record(["--sample", "4001"],
                 [bench.weft, "record", "-o", inner, *options, "--", *command])
    return bench.query(count, inner) / 1e6


def measure_drained(bench: Bench, kind: str, options: Command, command: Command,
                    count: str) -> None:
    millions = profile(bench, options, command, count)
    drain = "('weft-drain', 'weft-encode')"
    shared_s = seconds_of(bench, drain, SHARED)
    alone_s = {"the drain's own work": seconds_of(bench, drain) - shared_s,
               "the thread that writes": seconds_of(bench, "('weft-write')"),
               "the file's lock": seconds_of(bench, drain, "('write_blocks')")}
    bench.show(f"{kind}: each thread that encodes", [millions / shared_s], "M/s")
    for part, seconds in alone_s.items():
        bench.show(f"{kind}: ceiling of {part}", [millions / max(seconds, 1e-3)], "M/s")
    if kind == "heap events":
        bench.show(f"{kind}: ceiling for one process",
                   [millions / seconds_of(bench, drain, "('merge_heap')")], "M/s")


def measure_sampler(bench: Bench) -> None:
    sampler = "('weft-sampler')"
    rate = profile(bench, ["--sample", "10007"],
                   ["sqlite3", ":memory:", *[f".read {WORKLOADS}/queries.sql", ".open"] * 3],
                   "SELECT count(*) FROM samples") * 1e6 / seconds_of(bench, sampler)
    bench.show(f"samples: busy cores at {SAMPLE_HZ} Hz that the sampler serves", [rate / SAMPLE_HZ],
               "cores", at_least=CORES)
    program = bench.compile("ping_pong", ROOT / "tests/programs/ping_pong.c", "-D_GNU_SOURCE")
    choices: list[list[str]] = [[], ["--waits"]] if os.geteuid() == 0 else [[]]
    for options in choices:
        millions = profile(bench, options, [program, "200000"],
                           "SELECT count(*) FROM waits WHERE NOT preempted")
        bench.show(f"blocking waits: ceiling under {' '.join(['record', *options])}",
                   [millions / seconds_of(bench, sampler)], "M/s")


def measure(bench: Bench) -> None:
    zones = bench.compile("zones", WORKLOADS / "zones.c", bench.static_library)
    measure_drained(bench, "zones", ["--no-sample"], [zones, "50000000", "varied"],
                    "SELECT count(*) FROM zones")
    library = bench.compile("libcalled.so", PROGRAMS / "calls.c", "-DLIBRARY", "-shared", "-fPIC")
    measure_drained(bench, "calls", ["--no-sample", "--calls", "called()"],
                    [bench.compile("caller", PROGRAMS / "calls.c", library), "30000000"],
                    "SELECT count(*) FROM calls")
    measure_drained(bench, "heap events", ["--no-sample", "--heap"],
                    [bench.compile("heap", WORKLOADS / "heap.c"), "10000000", "varied"],
                    "SELECT count(*) + count(freed_ns) FROM allocations")
    measure_sampler(bench)
