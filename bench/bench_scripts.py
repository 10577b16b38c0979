"""Script frames: how right the shares are, and what they cost beside native samples and py-spy."""
import re
import shutil

from lockstep import compile_timer, run_in_lockstep
from measure import ROUNDS, WORKLOADS, Bench, Command, interleave, ratios, run

PYTHON: Command = ["/usr/bin/python3", WORKLOADS / "alternate.py"]
CASES: dict[str, Command] = {
    "python3": PYTHON,
    "lua5.4": ["lua5.4", WORKLOADS / "alternate.lua"],
    "luajit": ["luajit", WORKLOADS / "alternate.lua"],
}
THROUGH = "SELECT count(*) FROM samples JOIN stacks USING (stack) WHERE function = '{}'"


def measure_script(bench: Bench, name: str, command: Command) -> None:
    timed = [compile_timer(bench), *command]
    native: Command = [bench.weft, "record", "--no-scripts", "-o", bench.scratch / "native.weft",
                       "--", *timed]
    errors, whole, slowdowns = [], [], []
    for _ in range(ROUNDS):
        outcomes = run_in_lockstep({"native": native, "weft": bench.recording([], timed)})
        slowdowns.append(outcomes["weft"].own_s / outcomes["native"].own_s)
        # By itself, as stopping it would disturb its own clock.
        own = float(re.findall(r"^share (\S+)", bench.record([], command).stdout, re.MULTILINE)[0])
        alpha, beta = (bench.query(THROUGH.format(function)) for function in ("alpha", "beta"))
        errors.append(100 * abs(alpha / (alpha + beta) - own))
        whole.append(bench.query("SELECT 100.0 * avg(complete) FROM samples"))
    bench.show(f"{name}: error of a function's share", errors, "points", at_most=3)
    bench.show(f"{name}: complete stacks", whole, "%", at_least=99)
    bench.show(f"{name}: the program's time, against native samples alone", slowdowns, "x",
               at_most=1.02)


def measure_beside_py_spy(bench: Bench) -> None:
    label = "python3: wall time, against that under py-spy --native"
    if not shutil.which("py-spy"):
        bench.skip(label, "py-spy is not installed: conda-forge has it")
        return
    # It fails if the program has ended before it has.
    spying: Command = ["sh", "-c", '"$@" || true', "sh", "py-spy", "record", "--native", "--rate",
                       "999", "-o", bench.scratch / "spy.svg", "--", *PYTHON]
    runs = interleave({"weft": lambda: bench.record([], PYTHON), "py-spy": lambda: run(spying)})
    own, peer = ([each.wall_s for each in runs[name]] for name in ("weft", "py-spy"))
    bench.show(label, ratios(own, peer), "x peer", at_most=1)


def measure(bench: Bench) -> None:
    for name, command in CASES.items():
        measure_script(bench, name, command)
    measure_beside_py_spy(bench)
