"""Sampling real programs at 999 Hz: whole stacks, slowdown, and size beside perf's."""
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from measure import PROGRAMS, ROUNDS, WORKLOADS, Bench, Command, Run, interleave, ratios, run

CASES: dict[str, tuple[Command, Optional[Path]]] = {
    "sqlite3": (["sqlite3", ":memory:"], WORKLOADS / "queries.sql"),
    "lua5.4": (["lua5.4", WORKLOADS / "trees.lua"], None),
    "python3": (["/usr/bin/python3", WORKLOADS / "objects.py"], None),
}


@dataclass
class Timing:
    own_s: float    # from the program's start to its end
    other_s: float  # before and after that
    complete: float = 0
    size: int = 0


def timing_of(result: Run) -> Timing:
    own_s = float(re.findall(r"^took (\S+)", result.stderr, re.MULTILINE)[0])
    return Timing(own_s, result.wall_s - own_s)


def perf_record(bench: Bench, command: Command, stdin: Optional[Path] = None) -> Run:
    data = bench.scratch / "perf.data"
    data.unlink(missing_ok=True)
    return run(["perf", "record", "-q", "-N", "-B", "-F", "999", "--call-graph", "dwarf", "-o",
                data, "--", *command], stdin)


def under_perf(bench: Bench, command: Command, stdin: Optional[Path]) -> Timing:
    timing = timing_of(perf_record(bench, command, stdin))
    timing.size = (bench.scratch / "perf.data").stat().st_size
    return timing


def slowdowns(timings: list[Timing], plain: list[Timing]) -> list[float]:
    return ratios([each.own_s for each in timings], [each.own_s for each in plain])


def measure_program(bench: Bench, name: str, command: Command, stdin: Optional[Path]) -> None:
    def sampled() -> Timing:
        timing = timing_of(bench.record([], command, stdin))
        timing.complete = bench.query("SELECT 100.0 * sum(complete) / count(*) FROM samples")
        timing.size = bench.trace.stat().st_size
        return timing

    cases = {"weft": sampled, "plain": lambda: timing_of(run(command, stdin))}
    if shutil.which("perf"):
        cases["perf"] = lambda: under_perf(bench, command, stdin)
    # Runs differ by more than the effect, so this takes more of them than usual.
    runs = interleave(cases, rounds=2 * ROUNDS + 1)
    plain, weft = runs["plain"], runs["weft"]
    bench.show(f"{name}: complete stacks", [each.complete for each in weft], "%", at_least=99)
    bench.show(f"{name}: the program's time, against unprofiled", slowdowns(weft, plain), "x",
               at_most=1.03)
    bench.show(f"{name}: starting and finishing the recording",
               [1000 * (ours.other_s - base.other_s) for ours, base in zip(weft, plain)], "ms")
    if "perf" not in runs:
        bench.skip(f"{name}: perf record --call-graph dwarf", "perf is not installed")
        return
    bench.show(f"{name}: the program's time under perf record", slowdowns(runs["perf"], plain), "x")
    bench.show(f"{name}: size of perf's file, against ours",
               [perf.size / ours.size for perf, ours in zip(runs["perf"], weft)], "x", at_least=50)


def measure_interruptions(bench: Bench) -> None:
    command = [bench.compile("interruptions", PROGRAMS / "interruptions.c")]
    cases = {"weft": lambda: bench.record([], command), "plain": lambda: run(command)}
    if shutil.which("perf"):
        cases["perf"] = lambda: perf_record(bench, command)
    runs = interleave(cases)
    plain = runs.pop("plain")
    for name, results in runs.items():
        bench.show(f"time that the ticks of {name} take from a spinning thread",
                   [float(ours.stdout) - float(base.stdout) for ours, base in zip(results, plain)],
                   "%")


def measure(bench: Bench) -> None:
    measure_interruptions(bench)
    timed = bench.compile("timed", PROGRAMS / "timed.c")
    for name, (command, stdin) in CASES.items():
        measure_program(bench, name, [timed, *command], stdin)
