"""Alternates between two functions about every 300 us, and prints the share of the first."""
import time


def alpha() -> int:
    total = 0
    for number in range(7000):
        total += number * number
    return total


def beta() -> int:
    """Frees what it makes, so that all the time around its call is its own."""
    return len({number: str(number) for number in range(5000)})


def descend(depth: int) -> float:
    """Frameworks put some twenty frames around the work."""
    if depth:
        return descend(depth - 1)
    in_alpha = in_both = 0.0
    for _ in range(3500):
        start = time.thread_time()
        alpha()
        middle = time.thread_time()
        beta()
        in_alpha += middle - start
        in_both += time.thread_time() - start
    return in_alpha / in_both


print("share", descend(20))
