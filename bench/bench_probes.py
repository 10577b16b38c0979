"""What a probe costs beside uftrace's and bpftrace's, and how long many of them delay the start."""
import os
import shutil

from bench_calls import CALLS, SOURCE, compare, lacks, under_uftrace
from measure import Bench, interleave, ratios, run

FUNCTIONS = 10_000
TRAPPED_CALLS = 200_000


def measure_call(bench: Bench) -> None:
    # uftrace cannot patch a function that is shorter than its call.
    program = bench.compile("probed", SOURCE, "-DWHOLE", "-O0")
    compare(bench, "probe", ["--probe", "called()"], [program], "uftrace",
            lambda: under_uftrace(bench, "-P", "called", "--no-libcall", str(program)), 1 / 3,
            most_floors=1.6)


def measure_against_bpftrace(bench: Bench) -> None:
    """It only counts each entry and return, which is the least that it could do."""
    program = bench.compile("probed", SOURCE, "-DWHOLE", "-O0")
    marked = bench.compile("marked", SOURCE, "-DWHOLE", "-DUSDT", "-O0")
    static = bench.compile("static", SOURCE, "-DWHOLE", "-O0", "-static")
    function = f"uprobe:{program}:called, uretprobe:{program}:called"
    for label, traced, points, recorded, pattern, count in (
            ("probe", program, function, program, "called()", CALLS),
            ("USDT probe", marked, f"usdt:{marked}:bench:called", marked, "usdt:bench:*", CALLS),
            ("uprobe", program, function, static, "called()", TRAPPED_CALLS)):
        runs = interleave({
            "plain": lambda: run([recorded, str(count)]),
            "weft": lambda: bench.record(["--probe", pattern], [recorded, str(count)]),
            "peer": lambda: run(["bpftrace", "-q", "-e", f"{points} {{ @ = count() }}",
                                 "-c", f"{traced} {TRAPPED_CALLS}"])})
        if bench.query("SELECT count(*) FROM calls") != count:
            raise RuntimeError(f"{label}: the trace lacks calls")
        added = {name: [float(result.stdout.split()[0]) - float(plain.stdout)
                        for result, plain in zip(runs[name], runs["plain"])] for name in runs}
        if label != "probe":
            bench.show(f"{label}: weft adds", added["weft"], "ns")
        bench.show(f"{label}: bpftrace adds", added["peer"], "ns")
        bench.show(f"{label}: weft's over bpftrace's", ratios(added["weft"], added["peer"]), "x")


def measure_start(bench: Bench) -> None:
    source = bench.scratch / "many.c"
    source.write_text("".join(f"int f{i}(int x) {{ return x * {i}; }}\n" for i in range(FUNCTIONS))
                      + f"int main(void) {{ return f{FUNCTIONS - 1}(0); }}\n")
    program = bench.compile("many", source, "-O0")
    runs = interleave({"plain": lambda: run([program]),
                       "weft": lambda: bench.record(["--probe", "f*@many"], [program])})
    if bench.query("SELECT count(*) FROM calls") < 1:
        raise RuntimeError("the trace lacks the call")
    bench.show(f"a whole recording with {FUNCTIONS:,} probes adds",
               [ours.wall_s - plain.wall_s for ours, plain in zip(runs["weft"], runs["plain"])],
               "s", at_most=1)


def measure(bench: Bench) -> None:
    if not lacks(bench, "probe", "uftrace"):
        measure_call(bench)
    if os.geteuid() == 0 and shutil.which("bpftrace"):
        measure_against_bpftrace(bench)
    else:
        bench.skip("beside bpftrace", "needs root, and bpftrace")
    measure_start(bench)
