"""The speed of the Parquet export and of merge, and the bytes that a fleet would write."""
import shutil

from bench_sampling import CASES
from measure import MB, ROUNDS, WORKLOADS, Bench, interleave, ratios, run

USUAL_ZONES = 5_000_000
FLEET_CORES, SECONDS_A_DAY = 10_000, 86_400


def measure_speed(bench: Bench, zones: int) -> None:
    program = bench.compile("zones", WORKLOADS / "zones.c", bench.static_library)
    halves = [bench.scratch / f"half{number}.weft" for number in range(2)]
    for half in halves:
        bench.record([], [program, str(zones // 2), "varied"])
        bench.trace.replace(half)
    merges = interleave({
        "merge": lambda: run([bench.weft, "merge", *halves, "-o", "/dev/null"]),
        "cut": lambda: run(["sh", "-ec", 'for f; do "$0" cut "$f" --from 1ns -o /dev/null; done',
                            bench.weft, *halves])})
    bench.show(f"{zones:,} zones: merge against cut, CPU time",
               ratios(*([each.cpu_s for each in merges[name]] for name in ("merge", "cut"))), "x",
               at_most=1.1)
    run([bench.weft, "merge", *halves, "-o", bench.trace])
    count = bench.query("SELECT count(*) FROM zones")
    exports = [run([bench.weft, "export", bench.trace, "--format", "parquet", "-o",
                    bench.scratch / f"zones{zones}"]) for _ in range(ROUNDS)]
    bench.show(f"{zones:,} zones: Parquet, on one core",
               [count / each.cpu_s / 1e6 for each in exports], "M/s", at_least=10)
    for name, runs in ("merge", merges["merge"]), ("Parquet", exports):
        bench.show(f"{zones:,} zones: {name}, memory", [each.peak_bytes / MB for each in runs],
                   "MB", at_most=256)
    bench.show(f"{zones:,} zones: Parquet, for each zone", [
        sum(path.stat().st_size for path in bench.scratch.glob(f"zones{zones}/zones/*")) / count],
        "bytes")


def measure_bytes(bench: Bench) -> None:
    """Each trace brings its own stacks, which a short one does not use again."""
    folder = bench.scratch / "fleet"
    for name, (command, stdin) in CASES.items():
        bench.record([], command, stdin)
        run([bench.weft, "export", bench.trace, "--format", "parquet", "-o", folder])
        size = sum(path.stat().st_size for path in folder.glob("*/*") if path.stem != "empty")
        shutil.rmtree(folder)
        cpu_s = bench.query("SELECT sum(weight_ns) FROM samples") / 1e9
        bench.show(f"{name}: Parquet, for each sample",
                   [size / bench.query("SELECT count(*) FROM samples")], "bytes")
        bench.show(f"{name}: a day of {FLEET_CORES:,} busy cores",
                   [size / cpu_s * FLEET_CORES * SECONDS_A_DAY / 1e12], "TB")


def measure(bench: Bench) -> None:
    for zones in USUAL_ZONES, 10 * USUAL_ZONES:
        measure_speed(bench, zones)
    measure_bytes(bench)
