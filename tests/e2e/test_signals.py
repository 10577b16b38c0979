"""Marks in signal handlers, and the program's own use of signals."""
import pytest

LONG_TEXT = ("abcdefghijklmnopqrstuvwxyz" * 39)[:1000]
buffers = pytest.mark.parametrize("buffer", ["24m", "4k"])


def counters(trace):
    return dict(trace.rows("SELECT name, value FROM counters WHERE name != 'noise'"))


@buffers
def test_a_10_khz_handler_emits_zones(weft, buffer):
    trace = weft.record_unchanged(weft.compile("signals.c"), "storm", options=["--buffer", buffer])
    handled, rounds = counters(trace)["handled"], counters(trace)["rounds"]
    zones = {name: rest for name, *rest in trace.rows(
        "SELECT name, count(*), min(ended), min(depth), max(depth), count(DISTINCT text), "
        "max(text) FROM zones GROUP BY 1")}
    assert zones["outer"] == [rounds, 1, 0, 0, 0, None]
    assert zones["inner"] == [rounds, 1, 1, 1, 0, None]
    assert zones["afterwards"] == [1, 1, 0, 0, 0, None]
    assert zones["handler"][:2] + zones["handler"][4:] == [handled, 1, 1, LONG_TEXT[500:]]
    assert zones["in handler"][0] == 2 * handled
    assert trace.rows("SELECT text, count(*) FROM messages GROUP BY 1") == [
        (LONG_TEXT, (rounds + 63) // 64)]
    assert trace.losses() == {}


def test_a_handler_emits_while_events_are_dropped(weft):
    trace = weft.record_unchanged(weft.compile("signals.c"), "storm",
                                  options=["--buffer", "4k", "--on-full", "drop"])
    assert "zones" in trace.losses()
    assert not {"unmatched ends", "skipped ends", "overwritten buffers"} & set(trace.losses())
    assert trace.rows("SELECT max(depth), min(ended) FROM zones WHERE name = 'outer'") == [(0, 1)]


@buffers
def test_a_handler_leaves_by_siglongjmp(weft, buffer):
    trace = weft.record_unchanged(weft.compile("signals.c"), "jumps", options=["--buffer", buffer])
    zones = {name: rest for name, *rest in trace.rows(
        "SELECT name, count(*), sum(NOT ended), max(depth) FROM zones GROUP BY 1")}
    assert zones["guarded"] == [3000, 0, 0]
    assert zones["handler"][:2] == [counters(trace)["handled"], 0]
    assert zones["afterwards"] == [1, 0, 0]
    assert zones["interrupted"][2] == 1
    assert trace.losses() == {"skipped ends": zones["interrupted"][1]}


def test_its_signals_stay_its_own(weft):
    trace = weft.record_unchanged(weft.compile("signals.c"), "own_signals",
                                  prefix=["env", "--ignore-signal=CHLD,PIPE",
                                          "--block-signal=USR2"])
    assert trace.zone_counts()["handler"] == counters(trace)["handled"] >= 12
    assert trace.losses() == {}
