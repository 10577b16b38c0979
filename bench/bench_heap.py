"""What --heap costs, beside heaptrack."""
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from bench_zones import thread_ns
from measure import MB, WORKLOADS, Bench, Command, Run, interleave, ratios, run


@dataclass
class Workload:
    name: str
    command: Command
    stdin: Optional[Path] = None
    env: dict[str, str] = field(default_factory=dict)

    def plain(self) -> Run:
        return run(self.command, self.stdin, self.env)

    def under_weft(self, bench: Bench, options: Command) -> Run:
        return bench.record(options, self.command, self.stdin, self.env)

    def under_heaptrack(self, bench: Bench) -> Run:
        return run(["heaptrack", "-o", bench.scratch / "heaptrack", *self.command], self.stdin,
                   self.env)


REAL = [Workload("sqlite3", ["sqlite3", ":memory:"], WORKLOADS / "queries.sql"),
        Workload("lua", ["lua5.4", WORKLOADS / "trees.lua"]),
        Workload("python", ["/usr/bin/python3", WORKLOADS / "objects.py"],
                 env={"PYTHONMALLOC": "malloc"})]


def added(values: list[float], plain: list[float]) -> list[float]:
    return [value - base for value, base in zip(values, plain)]


def wall(runs: list[Run]) -> list[float]:
    return [result.wall_s for result in runs]


def printed_ns(runs: list[Run]) -> list[float]:
    """heaptrack prints lines of its own around the program's."""
    return [float(next(line for line in result.stdout.splitlines() if line[:1].isdigit()))
            for result in runs]


def run_three_ways(bench: Bench, workload: Workload) -> dict[str, list[Run]]:
    """With native stacks alone, as those are all that heaptrack takes."""
    return interleave({"plain": workload.plain,
                       "weft": lambda: workload.under_weft(bench, ["--heap", "--no-scripts"]),
                       "heaptrack": lambda: workload.under_heaptrack(bench)})


def measure_file_and_report(bench: Bench, name: str, most_bytes: float) -> None:
    events = bench.query("SELECT count(*) + count(freed_ns) FROM allocations")
    bench.show(f"{name}: file", [bench.trace.stat().st_size / events], "B/event",
               at_most=most_bytes)
    [peers_file] = bench.scratch.glob("heaptrack.*")
    runs = interleave({"weft": lambda: run([bench.weft, "report", "heap", bench.trace]),
                       "heaptrack": lambda: run(["heaptrack_print", peers_file])})
    bench.show(f"{name}: report heap", ratios(wall(runs["weft"]), wall(runs["heaptrack"])),
               "x peer", at_most=1)
    bench.show(f"{name}: its memory", [result.peak_bytes / MB for result in runs["weft"]], "MB")


def measure_synthetic(bench: Bench, workload: Workload) -> None:
    runs = run_three_ways(bench, workload)
    plain = thread_ns(runs["plain"])
    ours = added(thread_ns(runs["weft"]), plain)
    bench.show(f"{workload.name}: added to a malloc and free", ours, "ns")
    bench.show(f"{workload.name}: time added on the thread",
               ratios(ours, added(printed_ns(runs["heaptrack"]), plain)), "x peer", at_most=1 / 6)
    measure_file_and_report(bench, workload.name, 4)


def measure_real(bench: Bench, workload: Workload) -> None:
    runs = run_three_ways(bench, workload)
    plain = wall(runs["plain"])
    bench.show(f"{workload.name}: wall time added",
               ratios(added(wall(runs["weft"]), plain), added(wall(runs["heaptrack"]), plain)),
               "x peer", at_most=1 / 8)
    measure_file_and_report(bench, workload.name, 2)
    if workload.name != "sqlite3":
        mixed = interleave({"weft": lambda: workload.under_weft(bench, ["--heap"])})["weft"]
        bench.show(f"{workload.name}: wall time added with script frames",
                   ratios(added(wall(mixed), plain), added(wall(runs["heaptrack"]), plain)),
                   "x peer", at_most=1)


def measure(bench: Bench) -> None:
    if not shutil.which("heaptrack"):
        bench.skip("everything", "heaptrack is not installed")
        return
    program = bench.compile("heap", WORKLOADS / "heap.c", "-fomit-frame-pointer")
    measure_synthetic(bench, Workload("heap.c", [program, "2000000"]))
    measure_synthetic(bench, Workload("heap.c varied", [program, "2000000", "varied"]))
    for workload in REAL:
        measure_real(bench, workload)
