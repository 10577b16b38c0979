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
class Outcome:
    output: str  # and standard error
    turns: list[tuple[float, float]]

    @property
    def own_s(self) -> float:
        """How much of the turns lay between the timed program's start and its end."""
        first, last = map(float, re.findall(r"^ran (\S+) (\S+)", self.output, re.MULTILINE)[0])
        return sum(max(0, min(end, last) - max(start, first)) for start, end in self.turns)

    @property
    def other_s(self) -> float:
        return sum(end - start for start, end in self.turns) - self.own_s


def compile_timer(bench: Bench) -> Path:
    """Put it in front of the program whose own time counts."""
    return bench.compile("timed", PROGRAMS / "timed.c", "-D_GNU_SOURCE")


class Runner:
    def __init__(self, command: Command, stdin: Optional[Path], env: Mapping[str, str],
                 cleanup: ExitStack) -> None:
        self.turns: list[tuple[float, float]] = []
        self.has_ended = False
        self.log = cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        with open(stdin or os.devnull, "rb") as source:
            self.process = subprocess.Popen(
                ["sh", "-c", 'kill -STOP $$; exec "$@"', "sh", *command], stdin=source,
                stdout=self.log, stderr=self.log, start_new_session=True,
                env={**os.environ, "PYTHONHASHSEED": "0", **env})
        self.ending = os.pidfd_open(self.process.pid)
        cleanup.callback(self.close)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def close(self) -> None:
        os.close(self.ending)
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def take_turn(self) -> None:
        """A command that has ended lets its turn pass, so the others keep their share of time."""
        if self.has_ended:
            time.sleep(TURN_S)
            return
        start = time.monotonic()
        os.killpg(self.process.pid, signal.SIGCONT)
        self.has_ended = bool(select.select([self.ending], [], [], TURN_S)[0])
        if not self.has_ended:
            os.killpg(self.process.pid, signal.SIGSTOP)
        self.turns.append((start, time.monotonic()))

    def outcome(self) -> Outcome:
        self.log.seek(0)
        output = self.log.read()
        if self.process.wait():
            raise RuntimeError(f"{self.process.args!r} failed:\n{output}")
        return Outcome(output, self.turns)


def run_in_lockstep(commands: Mapping[str, Command], stdin: Optional[Path] = None,
                    env: Optional[Mapping[str, str]] = None) -> dict[str, Outcome]:
    with ExitStack() as cleanup:
        runners = {name: Runner(command, stdin, env or {}, cleanup)
                   for name, command in commands.items()}
        while not all(runner.has_ended for runner in runners.values()):
            for runner in runners.values():
                runner.take_turn()
        outcomes = {name: runner.outcome() for name, runner in runners.items()}
    return outcomes


def slowdowns(rounds: list[dict[str, Outcome]]) -> list[float]:
    return [each["weft"].own_s / each["plain"].own_s for each in rounds]
