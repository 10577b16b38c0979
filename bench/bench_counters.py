"""What counters and stored code cost, and how soon annotate answers."""
import json
import struct

from bench_sampling import CASES
from lockstep import compile_timer, run_in_lockstep, slowdowns
from measure import ROUNDS, Bench, run

CODE_TABLE = 11
# The clock stands in for a processor's event where there is none, and interrupts as often.
COUNTERS = "--counters=cycles,instructions,cache-misses,branch-misses,task-clock"


def bytes_of_table(trace: bytes, table: int) -> int:
    """docs/file-format.md has the headers' layout."""
    total, at = 0, 16
    while at < len(trace):
        kind, size = struct.unpack_from("<4xH2xI", trace, at)
        total += 48 + size if kind == table else 0
        at += 48 + size
    return total


def measure(bench: Bench) -> None:
    timed = compile_timer(bench)
    for name, (command, stdin) in CASES.items():
        rounds = [run_in_lockstep({"plain": [timed, *command],
                                   "weft": bench.recording([COUNTERS], [timed, *command])}, stdin)
                  for _ in range(ROUNDS)]
        bench.show(f"{name}: the program's time under --counters", slowdowns(rounds), "x")
        bench.record([], command, stdin)
        size = bench.trace.stat().st_size
        code = bytes_of_table(bench.trace.read_bytes(), CODE_TABLE)
        bench.show(f"{name}: stored code", [code / 1024], "KiB")
        bench.show(f"{name}: the same, against the rest of the trace", [code / (size - code)], "x",
                   at_most=0.1)
        report = run([bench.weft, "report", "cpu", bench.trace, "--frames", "native", "--format",
                      "json"])
        hottest = json.loads(report.stdout)["functions"][0]["function"]
        bench.show(f"{name}: annotate --asm of its hottest function",
                   [run([bench.weft, "annotate", bench.trace, hottest, "--asm", "--frames",
                         "native"]).wall_s for _ in range(ROUNDS)], "s", at_most=0.3)
