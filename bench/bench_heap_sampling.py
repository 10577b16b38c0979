"""What --heap-sample costs, and how near its estimates come."""
import statistics

from bench_heap import REAL, Workload
from bench_sampling import timing_of
from measure import PROGRAMS, Bench, Run, interleave, ratios

SAMPLED = ["--heap-sample", "512k"]
SEEDS = 20


def own_seconds(runs: list[Run]) -> list[float]:
    return [timing_of(result).own_s for result in runs]


def totals(bench: Bench, workload: Workload, options: list[str]) -> tuple[float, float]:
    workload.under_weft(bench, [*options, "--no-sample"])
    count, size = (bench.query(f"SELECT sum({term}) FROM allocations WHERE pool = 'malloc'")
                   for term in ("weight", "weight * size"))
    return count, size


def measure(bench: Bench) -> None:
    timer = bench.compile("timed", PROGRAMS / "timed.c")
    for workload in REAL:
        timed = Workload(workload.name, [timer, *workload.command], workload.stdin, workload.env)
        runs = interleave({"plain": timed.plain, "weft": lambda: timed.under_weft(bench, SAMPLED)})
        bench.show(f"{workload.name}: the program's wall time",
                   ratios(own_seconds(runs["weft"]), own_seconds(runs["plain"])), "x plain",
                   at_most=1.05)
        exact = totals(bench, workload, ["--heap"])
        estimates = zip(*(totals(bench, workload, SAMPLED) for _ in range(SEEDS)))
        for what, truth, values in zip(("count", "bytes"), exact, estimates):
            bench.show(f"{workload.name}: error of the mean {what}, {SEEDS} runs",
                       [abs(statistics.mean(values) / truth - 1) * 100], "%", at_most=5)
