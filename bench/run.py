"""run.py BUILD [GROUP...]: runs the benchmarks. Each bench_GROUP.py has a `measure(bench)`."""
import importlib
import sys
import tempfile
import traceback
from pathlib import Path

from measure import Bench


def main() -> int:
    known = sorted(path.stem.removeprefix("bench_")
                   for path in Path(__file__).parent.glob("bench_*.py"))
    groups = sys.argv[2:] or known
    if len(sys.argv) < 2 or not set(groups) <= set(known):
        print(f"usage: run.py BUILD [{'|'.join(known)}]...", file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory(prefix="weft-bench-") as scratch:
        bench = Bench(Path(sys.argv[1]).resolve(), Path(scratch))
        print("Medians of interleaved runs, with 95% intervals in brackets.")
        for group in groups:
            print(f"\n{group}", flush=True)
            try:
                importlib.import_module(f"bench_{group}").measure(bench)
            except Exception:  # the other groups are still worth their time
                traceback.print_exc()
                bench.misses.append(f"all of {group}, which failed")
    print(f"\nMissed: {'; '.join(bench.misses)}" if bench.misses else "\nEvery target is met.")
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
