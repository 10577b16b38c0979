"""What --locks adds to a lock that nobody waits for."""
from measure import PROGRAMS, Bench, interleave, run


def measure(bench: Bench) -> None:
    command = [bench.compile("free_lock", PROGRAMS / "free_lock.c")]
    ns = interleave({
        "plain": lambda: float(run(command).stdout),
        "weft": lambda: float(bench.record(["--locks", "--no-sample"], command).stdout)})
    bench.show("a free mutex, locked and unlocked", ns["plain"], "ns")
    bench.show("what --locks adds to that",
               [ours - plain for ours, plain in zip(ns["weft"], ns["plain"])], "ns", at_most=15)
