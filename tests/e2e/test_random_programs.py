"""Random programs of threads, forks, signals and kills, against a model of what they emit.

WEFT_SEEDS=1000 runs more of them.
"""
import os
import random
from collections import Counter

import pytest

SEEDS = range(int(os.environ.get("WEFT_SEEDS", "24")))


class Model:
    """Writes a script for tests/programs/interpreter.c, and notes what it must give."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.script = ""
        self.zones, self.messages, self.endings = Counter(), Counter(), Counter()
        self.status = self.add_task("[", "]", generation=0)

    def add(self, letter):
        self.script += letter
        return f"{letter}{len(self.script) - 1}"

    def add_step(self, thread, open_zones, generation):
        letter = self.random.choice("bbbeeezzmsy" + "(([" * (generation < 3))
        if letter in "([":
            self.add_task(letter, ")" if letter == "(" else "]", generation + 1)
            return
        if letter == "e" and not open_zones:
            return
        place, name = len(self.script), self.add(letter)
        if letter == "b":
            open_zones.append(name)
        elif letter == "e":
            self.zones[thread, open_zones.pop(), len(open_zones), 1] += 1
        elif letter == "z":
            self.zones[thread, "burst", len(open_zones), 1] += place % 7 * 300
        elif letter == "s":
            self.zones[thread, name, len(open_zones), 1] += 1
        elif letter == "m":
            self.messages[thread, name.rjust(place)] += 1

    def add_task(self, opening, closing, generation):
        """Returns the exit status, if it is a process."""
        thread, open_zones = self.add(opening), []
        for _ in range(self.random.randrange(40 >> generation)):
            self.add_step(thread, open_zones, generation)
        self.zones.update((thread, name, depth, 0) for depth, name in enumerate(open_zones))
        status, last_step, ending = self.random.choice(
            [(0, "", (0, None)), (3, "x", (3, None)), (137, "k", (None, 9))])
        if opening == "[":
            self.script += last_step
            self.endings[(thread, *ending)] += 1
        self.script += closing
        return status


def counted(trace, columns, tables):
    rows = trace.rows(f"SELECT {columns}, count(*) AS n FROM {tables} GROUP BY {columns}")
    return Counter({row[:-1]: row[-1] for row in rows})


@pytest.mark.parametrize("seed", SEEDS)
def test_random_program(weft, seed):
    model = Model(seed)
    options = [["--buffer", "4k"], ["--buffer", "256k", "--no-sample"], [],
               ["--no-sample"]][seed % 4]
    trace = weft.record(weft.compile("interpreter.c"), model.script, options=options,
                        status=model.status)
    named = "(SELECT thread, process, tid, name AS task FROM threads)"
    assert counted(trace, "task, name, depth, ended",
                   f"zones JOIN {named} USING (thread)") == +model.zones
    assert counted(trace, "task, text", f"messages JOIN {named} USING (thread)") == model.messages
    assert counted(trace, "task, exit_code, signal",
                   f"{named} JOIN processes USING (process) WHERE tid = pid") == model.endings
    assert trace.losses() == {}
