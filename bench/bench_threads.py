"""Many short threads, and two busy ones."""
import shutil
from typing import Callable

from bench_zones import thread_ns
from measure import MB, PROGRAMS, Bench, Run, interleave, ratios, run

SOURCE = PROGRAMS / "threads.c"
SHORT = ["short", "100000"]
BUSY = ["busy", "10000000"]
# What weft asks of the kernel by default.
PERF = ["perf", "record", "-q", "-e", "cpu-clock", "-F", "999", "--call-graph", "dwarf,65528",
        "--switch-events", "--no-buildid", "--no-bpf-event"]


def seconds(runs: list[Run]) -> list[float]:
    return [result.wall_s for result in runs]


def measure_short(bench: Bench) -> None:
    program = bench.compile("threads", SOURCE, bench.static_library)
    cases: dict[str, Callable[[], Run]] = {
        "plain": lambda: run([program, *SHORT]),
        "unsampled": lambda: bench.record(["--no-sample"], [program, *SHORT]),
        "default": lambda: bench.record([], [program, *SHORT])}
    if shutil.which("perf"):
        cases["perf"] = lambda: run([*PERF, "-o", bench.scratch / "perf.data", program, *SHORT])
    runs = interleave(cases)
    bench.show("100,000 short threads, --no-sample",
               ratios(seconds(runs["unsampled"]), seconds(runs["plain"])), "x plain", at_most=1.5)
    if "perf" in runs:
        bench.show("100,000 short threads, by default",
                   ratios(seconds(runs["default"]), seconds(runs["perf"])), "x perf", at_most=1.15)
    else:
        bench.skip("100,000 short threads, by default", "perf is not installed")
    bench.show("memory of the recorder", [result.peak_bytes / MB for result in runs["default"]],
               "MB", at_most=256)
    cases["default"]()
    reports = interleave({"": lambda: run([bench.weft, "report", bench.trace])})[""]
    bench.show("their report", seconds(reports), "s", at_most=2)


def measure_busy(bench: Bench) -> None:
    program = bench.compile("threads", SOURCE, bench.static_library)
    floor = bench.compile("threads-floor", SOURCE, "-DFLOOR")
    runs = interleave({"floor": lambda: run([floor, *BUSY]),
                       "weft": lambda: bench.record([], [program, *BUSY])})
    bench.show("a zone on each of two threads",
               ratios(thread_ns(runs["weft"]), thread_ns(runs["floor"])), "x floor", at_most=1.3)


def measure(bench: Bench) -> None:
    measure_short(bench)
    measure_busy(bench)
