"""What a probe costs beside uftrace's, and how long many of them delay the start."""
from bench_calls import SOURCE, compare, lacks, under_uftrace
from measure import Bench, interleave, run

FUNCTIONS = 10_000


def measure_call(bench: Bench) -> None:
    # uftrace cannot patch a function that is shorter than its call.
    program = bench.compile("probed", SOURCE, "-DWHOLE", "-O0")
    compare(bench, "probe", ["--probe", "called()"], [program], "uftrace",
            lambda: under_uftrace(bench, "-P", "called", "--no-libcall", str(program)), 1 / 3,
            floor_goal=1.6)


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
    measure_start(bench)
