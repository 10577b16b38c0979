"""Context switches: how true the running time is, and what recording them costs."""
import os
import re
import shutil
from pathlib import Path
from typing import Optional

from lockstep import compile_timer, run_in_lockstep, slowdowns
from measure import PROGRAMS, ROOT, ROUNDS, Bench, Command, interleave, ratios, run
from servers import free_port

REQUESTS = 100_000
PING_PONG_ROUNDS = 30_000


def measure_running_time(bench: Bench) -> None:
    program = bench.compile("duty_cycles", PROGRAMS / "duty_cycles.c")
    errors: dict[int, list[float]] = {}
    for _ in range(ROUNDS):
        for line in bench.record([], [program]).stdout.splitlines():
            tid, turn_ns, cpu_ns = map(int, line.split())
            running_ns = bench.query(
                "SELECT end_ns - start_ns - (SELECT sum(dur_ns) FROM waits WHERE waits.thread = "
                f"threads.thread) FROM threads WHERE tid = {tid}")
            errors.setdefault(turn_ns, []).append(100 * abs(running_ns / cpu_ns - 1))
    for turn_ns in sorted(errors):
        bench.show(f"running time, off the CPU clock: sleeps every {turn_ns / 1e6:g} ms",
                   errors[turn_ns], "%", at_most=2)


def redis_session(timer: Path, port: int, prefix: Command) -> Command:
    """The pause lets the server start, and the recorder read the symbols that it needs first."""
    client = f"redis-benchmark -h 127.0.0.1 -p {port} -t set,get -n {REQUESTS} --csv"
    script = f'"$@" & sleep 1; "$0" {client}; status=$?; kill $!; wait; exit $status'
    return ["sh", "-c", script, timer, *prefix, "redis-server", "--bind", "127.0.0.1",
            "--port", str(port), "--save", "", "--dir", timer.parent]


def measure_redis(bench: Bench, options: list[str], target: Optional[float]) -> None:
    label = f"redis-server: throughput under {' '.join(['record', *options])}"
    if not shutil.which("redis-server") or not shutil.which("redis-benchmark"):
        bench.skip(label, "redis is not installed")
        return
    timer = compile_timer(bench)
    rounds = []
    for _ in range(ROUNDS):
        first, second = free_port(), free_port()
        rounds.append(run_in_lockstep({"plain": redis_session(timer, first, []),
                                       "weft": redis_session(timer, second,
                                                             bench.recording(options, []))}))
    bench.show(label, [1 / slowdown for slowdown in slowdowns(rounds)], "x", at_least=target)


def measure_ping_pong(bench: Bench) -> None:
    label = "ping-pong with --waits: time, against perf record's"
    if os.geteuid() != 0 or not shutil.which("perf"):
        bench.skip(label, "needs root and perf")
        return
    program = bench.compile("ping_pong", ROOT / "tests/programs/ping_pong.c", "-D_GNU_SOURCE")
    command: Command = [program, str(PING_PONG_ROUNDS)]
    data = bench.scratch / "perf.data"
    kept = []

    def with_wait_stacks() -> str:
        output = bench.record(["--waits"], command).stdout
        kept.append(bench.query("SELECT 100.0 * count(stack) / count(*) FROM waits "
                                "WHERE NOT preempted"))
        return output

    def under_perf() -> str:
        data.unlink(missing_ok=True)
        return run(["perf", "record", "-q", "-N", "-B", "-e", "context-switches", "-c", "1",
                    "--call-graph", "dwarf", "-o", data, "--", *command]).stdout

    outputs = interleave({"plain": lambda: run(command).stdout,
                          "default": lambda: bench.record([], command).stdout,
                          "waits": with_wait_stacks, "perf": under_perf},
                         rounds=3 * ROUNDS)  # they are short, and differ by more than the effect
    seconds = {name: [float(output.split()[0]) for output in outputs[name]] for name in outputs}
    bench.show(label, ratios(seconds["waits"], seconds["perf"]), "x", at_most=0.9)
    bench.show("ping-pong with --waits: blocking waits that have a stack", kept, "%")
    statistics = run(["perf", "report", "--stats", "-i", data]).stdout
    samples = int(re.findall(r"SAMPLE events: +(\d+)", statistics)[0])
    bench.show("ping-pong under perf: switches that have a stack",
               [100 * samples / int(outputs["perf"][-1].split()[1])], "%")
    for name, what in ("default", "by default"), ("waits", "with --waits"), ("perf", "under perf"):
        bench.show(f"ping-pong {what}: time added to each switch",
                   [(ours - plain) * 1e6 / (2 * PING_PONG_ROUNDS)
                    for ours, plain in zip(seconds[name], seconds["plain"])], "us")


def measure(bench: Bench) -> None:
    measure_running_time(bench)
    measure_redis(bench, [], 0.95)
    measure_ping_pong(bench)
