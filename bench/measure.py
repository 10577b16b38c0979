"""Running commands, and comparing them as ratios of interleaved runs."""
import math
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Mapping, Optional, Sequence, TypeVar, Union

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = ROOT / "bench" / "workloads"
PROGRAMS = ROOT / "bench" / "programs"
COMPAT = ROOT / "include" / "weft" / "compat"
ROUNDS = int(os.environ.get("ROUNDS", "9"))
MB = 1e6

Command = Sequence[Union[str, Path]]
Result = TypeVar("Result")


@dataclass
class Run:
    """One run of a command. CPU time and memory cover the children that it waited for."""
    stdout: str
    stderr: str
    wall_s: float
    cpu_s: float
    peak_bytes: float  # resident, of the largest process


def run(command: Command, stdin: Optional[Path] = None,
        env: Optional[Mapping[str, str]] = None) -> Run:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr, \
            tempfile.NamedTemporaryFile("r") as peak, open(stdin or os.devnull, "rb") as source:
        start = time.perf_counter()
        # A child's peak starts at its parent's size, so a small process has to stand between.
        process = subprocess.Popen(["time", "-f", "%M", "-o", peak.name, *command], stdin=source,
                                   stdout=stdout, stderr=stderr, env={**os.environ, **(env or {})})
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        stdout.seek(0)
        stderr.seek(0)
        out, err = (stream.read().decode(errors="replace") for stream in (stdout, stderr))
        if process.returncode:
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{err}")
        return Run(out, err, wall_s, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024)


def interleave(cases: Mapping[str, Callable[[], Result]],
               rounds: int = ROUNDS) -> dict[str, list[Result]]:
    """Runs every case once a round, so that the machine's drift hits all of them alike."""
    results: dict[str, list[Result]] = {name: [] for name in cases}
    for index in range(rounds):
        for name in list(cases)[::-1 if index % 2 else 1]:
            results[name].append(cases[name]())
    return results


def ratios(values: Sequence[float], baselines: Sequence[float]) -> list[float]:
    return [value / baseline for value, baseline in zip(values, baselines)]


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """The order statistics that hold the median with 95% confidence, or the whole range."""
    ordered, count, cut = sorted(values), len(values), 0
    while sum(math.comb(count, below) for below in range(cut + 2)) / 2**count <= 0.025:
        cut += 1
    return ordered[cut], ordered[-1 - cut]


class Bench:
    """What a group of benchmarks works with: the build, a scratch folder, and the results."""

    def __init__(self, build: Path, scratch: Path) -> None:
        self.build, self.scratch = build, scratch
        self.weft = build / "bin" / "weft"
        self.trace = scratch / "trace.weft"
        self.static_library = build / "lib" / "libweft.a"
        self.misses: list[str] = []

    def compile(self, name: str, source: Path, *flags: Union[str, Path]) -> Path:
        output = self.scratch / name
        run(["gcc", "-O2", "-g", "-pthread", f"-I{ROOT}/include", "-o", output, source, *flags])
        return output

    def recording(self, options: Command, command: Command) -> Command:
        """The command that records, with the last trace out of its way."""
        self.trace.unlink(missing_ok=True)
        return [self.weft, "record", "-o", self.trace, *options, "--", *command]

    def record(self, options: Command, command: Command, stdin: Optional[Path] = None,
               env: Optional[Mapping[str, str]] = None) -> Run:
        return run(self.recording(options, command), stdin, env)

    def query(self, sql: str, trace: Optional[Path] = None) -> float:
        """The one number that a query gives, by default of the last trace."""
        return float(run([self.weft, "query", trace or self.trace, sql, "--format", "csv"])
                     .stdout.splitlines()[1])

    def show(self, label: str, values: Sequence[float], unit: str,
             at_most: Optional[float] = None, at_least: Optional[float] = None) -> None:
        """Prints a median with its interval, and whether it meets its target if it has one."""
        median = statistics.median(values)
        low, high = median_interval(values)
        interval = f"[{low:.4g}, {high:.4g}]" if len(values) > 1 else ""
        verdict = ""
        if at_most is not None:
            verdict = f"<= {at_most:.3g}  {'ok' if median <= at_most else 'MISS'}"
        if at_least is not None:
            verdict = f">= {at_least:.3g}  {'ok' if median >= at_least else 'MISS'}"
        if verdict.endswith("MISS"):
            self.misses.append(label)
        print(f"  {label:<56} {median:>8.4g} {unit:<8} {interval:<18} {verdict}".rstrip(),
              flush=True)

    def skip(self, label: str, reason: str) -> None:
        print(f"  {label:<56} skipped: {reason}", flush=True)
