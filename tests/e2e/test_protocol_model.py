"""Has spin check every interleaving of tests/model/chunks.pml."""
import re

import pytest

from harness import ROOT, SANITIZED, needs, run

pytestmark = [needs("spin"), pytest.mark.skipif(SANITIZED, reason="the same in both builds")]


def errors(folder, *defines):
    run(["spin", *defines, "-a", ROOT / "tests" / "model" / "chunks.pml"], cwd=folder)
    run(["gcc", "-O1", "-w", "-DSAFETY", "-DNOREDUCE", "-DCOLLAPSE", "-DMEMLIM=2048", "-o", "pan",
         "pan.c"], cwd=folder)
    output = run(["./pan", "-n", "-m100000"], cwd=folder).stdout
    count = int(re.search(r"errors: (\d+)", output).group(1))
    assert count or not re.search("not completed|too small", output), output
    return count


def test_every_committed_event_is_read_once_and_in_order(tmp_path):
    assert errors(tmp_path) == 0


@pytest.mark.parametrize("safeguard", ["GENERATIONS", "GRACE", "READING_ORDER"])
def test_each_safeguard_is_needed(tmp_path, safeguard):
    assert errors(tmp_path, f"-DWITHOUT_{safeguard}") == 1
