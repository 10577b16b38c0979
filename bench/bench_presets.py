"""What each preset costs a program of its kind."""
from bench_calls import lacks
from bench_graphics import measure_glmark2, virtual_display
from bench_sampling import CASES
from bench_waits import measure_redis
from lockstep import compile_timer, run_in_lockstep, slowdowns
from measure import ROUNDS, Bench


def measure(bench: Bench) -> None:
    if not lacks(bench, "game", "glmark2", "Xvfb"):
        with virtual_display() as first, virtual_display() as second:
            measure_glmark2(bench, "glmark2", (first, second), {"--preset game": 0})
    measure_redis(bench, ["--preset", "server"], None)
    command, stdin = CASES["sqlite3"]
    command = [compile_timer(bench), *command]
    bench.show("sqlite3: its time under --preset memory", slowdowns([
        run_in_lockstep({"plain": command,
                         "weft": bench.recording(["--preset", "memory"], command)}, stdin)
        for _ in range(ROUNDS)]), "x")
