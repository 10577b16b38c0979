"""Sampling real programs at 999 Hz: whole stacks, slowdown, and size beside perf's."""
import shutil
from pathlib import Path
from typing import Optional

from lockstep import compile_timer, run_in_lockstep, slowdowns
from measure import PROGRAMS, ROUNDS, WORKLOADS, Bench, Command, interleave, ratios, run

SHORT_S, TRIAL_ROWS = 0.4, 400_000
CASES: dict[str, tuple[Command, Optional[Path]]] = {
    "sqlite3": (["sqlite3", ":memory:"], WORKLOADS / "queries.sql"),
    "lua5.4": (["lua5.4", WORKLOADS / "trees.lua"], None),
    "python3": (["/usr/bin/python3", WORKLOADS / "objects.py"], None),
}


def perf_recording(bench: Bench, command: Command) -> Command:
    data = bench.scratch / "perf.data"
    data.unlink(missing_ok=True)
    return ["perf", "record", "-q", "-N", "-B", "-F", "999", "--call-graph", "dwarf", "-o", data,
            "--", *command]


def measure_program(bench: Bench, name: str, command: Command, stdin: Optional[Path]) -> None:
    rounds, complete, sizes = [], [], []
    # Runs differ by as much as the effect, so this takes more of them than usual.
    for _ in range(2 * ROUNDS + 1):
        rounds.append(run_in_lockstep({"plain": command, "weft": bench.recording([], command)},
                                      stdin))
        complete.append(bench.query("SELECT 100.0 * sum(complete) / count(*) FROM samples"))
        sizes.append(bench.trace.stat().st_size)
    bench.show(f"{name}: complete stacks", complete, "%", at_least=99)
    bench.show(f"{name}: the program's time, against unprofiled", slowdowns(rounds), "x",
               at_most=1.03)
    bench.show(f"{name}: starting and finishing the recording",
               [1000 * (each["weft"].other_s - each["plain"].other_s) for each in rounds], "ms")
    label = f"{name}: size of perf's file, against ours"
    if not shutil.which("perf"):
        bench.skip(label, "perf is not installed")
        return
    # perf takes a stopped child for one that has ended, so it runs by itself.
    run(perf_recording(bench, command), stdin)
    bench.show(label, [(bench.scratch / "perf.data").stat().st_size / size for size in sizes], "x",
               at_least=50)


def measure_interruptions(bench: Bench) -> None:
    command = [bench.compile("interruptions", PROGRAMS / "interruptions.c")]
    cases = {"weft": lambda: bench.record([], command), "plain": lambda: run(command)}
    if shutil.which("perf"):
        cases["perf"] = lambda: run(perf_recording(bench, command))
    runs = interleave(cases)
    plain = runs.pop("plain")
    for name, results in runs.items():
        bench.show(f"time that the ticks of {name} take from a spinning thread",
                   [float(ours.stdout) - float(base.stdout) for ours, base in zip(results, plain)],
                   "%")


def measure_short_command(bench: Bench) -> None:
    def counting(rows: int) -> Command:
        return ["sqlite3", ":memory:", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 "
                f"FROM n LIMIT {rows}) SELECT count(DISTINCT printf('%x', i * i)) FROM n"]

    command = counting(round(TRIAL_ROWS * SHORT_S / run(counting(TRIAL_ROWS)).cpu_s))
    bench.record([], command)  # fills the cache
    runs = interleave({"plain": lambda: run(command), "weft": lambda: bench.record([], command),
                       "cold": lambda: bench.record([], command, env={"WEFT_NO_CACHE": "1"})},
                      rounds=2 * ROUNDS + 1)
    cpu_s = {name: [result.cpu_s for result in results] for name, results in runs.items()}
    bench.show(f"CPU of all processes for a command of {SHORT_S} s",
               ratios(cpu_s["weft"], cpu_s["plain"]), "x plain", at_most=1.08)
    bench.show("the same without the cache", ratios(cpu_s["cold"], cpu_s["plain"]), "x plain")


def measure(bench: Bench) -> None:
    measure_short_command(bench)
    measure_interruptions(bench)
    timed = compile_timer(bench)
    for name, (command, stdin) in CASES.items():
        measure_program(bench, name, [timed, *command], stdin)
