"""What --heap-sample costs, and how near its estimates come."""
import statistics

from bench_heap import REAL, Workload
from lockstep import compile_timer, run_in_lockstep, slowdowns
from measure import ROUNDS, Bench

SAMPLED = ["--heap-sample", "512k", "--no-sample"]
SEEDS = 20


def totals(bench: Bench, workload: Workload, options: list[str]) -> tuple[float, float]:
    workload.under_weft(bench, options)
    count, size = (bench.query(f"SELECT sum({term}) FROM allocations WHERE pool = 'malloc'")
                   for term in ("weight", "weight * size"))
    return count, size


def measure(bench: Bench) -> None:
    timer = compile_timer(bench)
    for workload in REAL:
        command = [timer, *workload.command]
        rounds = [run_in_lockstep({"plain": command, "weft": bench.recording(SAMPLED, command)},
                                  workload.stdin, workload.env) for _ in range(2 * ROUNDS + 1)]
        bench.show(f"{workload.name}: the program's wall time", slowdowns(rounds),
                   "x plain", at_most=1.03)
        exact = totals(bench, workload, ["--heap", "--no-sample"])
        estimates = zip(*(totals(bench, workload, SAMPLED) for _ in range(SEEDS)))
        for what, truth, values in zip(("count", "bytes"), exact, estimates):
            bench.show(f"{workload.name}: error of the mean {what}, {SEEDS} runs",
                       [abs(statistics.mean(values) / truth - 1) * 100], "%", at_most=5)
