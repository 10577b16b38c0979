"""Compares commands whose times differ by less than a machine drifts from one run to the next.

They run side by side in short turns, each stopped with all its processes while another has its
turn. So they meet the same machine, and a recorder can do nothing outside its own command's time.
"""
import os
import re
import select
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Optional

from measure import PROGRAMS, Bench, Command

TURN_S = 0.02


@dataclass
class Timing:
    own_s: float    # from the timed program's start to its end
    other_s: float  # before and after that


def compile_timer(bench: Bench) -> Path:
    """Each command has this in front of the program that counts."""
    return bench.compile("timed", PROGRAMS / "timed.c", "-D_GNU_SOURCE")


class Runner:
    def __init__(self, command: Command, stdin: Optional[Path], env: Mapping[str, str],
                 cleanup: ExitStack) -> None:
        self.turns: list[tuple[float, float]] = []
        self.stderr = cleanup.enter_context(tempfile.TemporaryFile("w+"))
        with open(stdin or os.devnull, "rb") as source:
            self.process = subprocess.Popen(
                ["sh", "-c", 'kill -STOP $$; exec "$@"', "sh", *command], stdin=source,
                stdout=subprocess.DEVNULL, stderr=self.stderr, start_new_session=True,
                env={**os.environ, "PYTHONHASHSEED": "0", **env})
        self.ending = os.pidfd_open(self.process.pid)
        cleanup.callback(self.close)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def close(self) -> None:
        os.close(self.ending)
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def take_turn(self) -> bool:
        """False once the command has ended."""
        start = time.monotonic()
        os.killpg(self.process.pid, signal.SIGCONT)
        goes_on = not select.select([self.ending], [], [], TURN_S)[0]
        if goes_on:
            os.killpg(self.process.pid, signal.SIGSTOP)
        self.turns.append((start, time.monotonic()))
        return goes_on

    def timing(self) -> Timing:
        self.stderr.seek(0)
        text = self.stderr.read()
        if self.process.wait():
            raise RuntimeError(f"{self.process.args!r} failed:\n{text}")
        first, last = map(float, re.findall(r"^ran (\S+) (\S+)", text, re.MULTILINE)[0])
        own_s = sum(max(0, min(end, last) - max(start, first)) for start, end in self.turns)
        return Timing(own_s, sum(end - start for start, end in self.turns) - own_s)


def run_in_lockstep(commands: Mapping[str, Command], stdin: Optional[Path] = None,
                    env: Optional[Mapping[str, str]] = None) -> dict[str, Timing]:
    with ExitStack() as cleanup:
        runners = {name: Runner(command, stdin, env or {}, cleanup)
                   for name, command in commands.items()}
        running = list(runners.values())
        while running:
            running = [runner for runner in running if runner.take_turn()]
        timings = {name: runner.timing() for name, runner in runners.items()}
    return timings


def slowdowns(rounds: list[dict[str, Timing]]) -> list[float]:
    return [each["weft"].own_s / each["plain"].own_s for each in rounds]
