"""Misused marks, awkward texts, overwritten buffers, clocks that step, and many runtimes."""
import shutil

import pytest


def test_unbalanced_marks(weft):
    trace = weft.record_unchanged(weft.compile("oddities.c"), "unbalanced")
    assert trace.rows("SELECT name, count(*), max(depth), min(ended) FROM zones GROUP BY 1") == [
        ("afterwards", 2, 0, 1), ("deep", 65536, 65535, 1), ("never ended", 1, 1, 0),
        ("scope", 1, 0, 1)]
    assert trace.losses() == {"unmatched ends": 2, "annotations outside a zone": 1,
                              "skipped ends": 1, "zones nested too deep": 70000 - 65536}


def test_awkward_texts(weft):
    trace = weft.record_unchanged(weft.compile("oddities.c"), "texts")
    assert trace.rows("SELECT hex(name) FROM zones ORDER BY start_ns") == [
        (name.hex().upper(),)
        for name in (b'quote " tab \t escape \033[31m bad \xff', b"annotated", b"(null)")]
    assert trace.value("SELECT max(text) FROM zones") == "x" * 65536
    assert [text for text, in trace.rows("SELECT text FROM messages")] == [
        "<" + "x" * 4095, *("x" * length for length in range(600))]
    assert trace.losses() == {"truncated texts": 2}
    assert "\033" not in trace.report("zones")


def test_more_sites_than_there_is_room_for(weft):
    trace = weft.record(weft.compile("oddities.c"), "many_sites")
    assert trace.zone_counts() == {f"site {number}": 1 for number in range(3000)}
    assert trace.rows("SELECT max(depth), min(ended) FROM zones") == [(0, 1)]
    assert trace.losses() == {}


@pytest.mark.parametrize("filling", ["0", "ones", "1", "88172645463325252"])
def test_the_program_overwrites_the_shared_memory(weft, filling):
    trace = weft.record_unchanged(weft.compile("oddities.c"), "scribble", filling)
    counts = trace.zone_counts()
    assert (counts.pop("before"), counts.pop("afterwards")) == (1000, 1000)
    assert set(counts) <= {"meanwhile"}
    assert trace.losses()["overwritten buffers"] > 0
    assert trace.value("SELECT min(dur_ns) FROM zones") >= 0


def test_the_clock_steps(weft):
    trace = weft.record(weft.compile("oddities.c"), "clock_steps", env={"WEFT_CLOCK": "system"})
    durations = dict(trace.rows("SELECT name, dur_ns FROM zones"))
    assert durations["ends in the past"] == durations["in the future"] == 0
    assert 20e6 <= durations["afterwards"] <= durations["outer"] < 30e9
    assert trace.losses() == {"clock steps": 3}


def test_a_flow_step_in_the_same_tick_as_its_zones_end(weft):
    trace = weft.record(weft.compile("oddities.c"), "coarse_clock", env={"WEFT_CLOCK": "system"})
    assert trace.rows("SELECT zone, fiber IS NULL FROM flows ORDER BY time_ns") == [
        ("around", 1), ("around", 0)]


def fillers(weft):
    """Enough libraries to use up static TLS to the last word."""
    paths = []
    for size in (256, 8):
        library = weft.compile("marked_plugin.c", "-shared", "-fPIC", f"-DSTATIC_TLS_BYTES={size}",
                               link=None)
        paths += [shutil.copy(library, weft.folder / f"{size}-{n}.so") for n in range(40)]
    return paths


@pytest.mark.parametrize("launcher", [[], ["env", "-u", "LD_PRELOAD"]])
@pytest.mark.parametrize("host_is_marked", [True, False])
def test_plugins_with_their_own_runtime_after_static_tls_is_used_up(weft, launcher, host_is_marked):
    plugins = [weft.compile("marked_plugin.c", "-shared", "-fPIC", f'-DNAME="{link}"', link=link)
               for link in ("static", "shared")]
    host = (weft.compile("marked_host.c") if host_is_marked else
            weft.compile("marked_host.c", "-DWEFT_DISABLE", link=None))
    trace = weft.record_unchanged(*launcher, host, *fillers(weft), "--", *plugins)
    assert trace.result.stdout == "static TLS is used up\n"
    names = ["host", "static", "shared", "innermost"] if host_is_marked else ["static", "shared"]
    assert trace.rows("SELECT name, depth FROM zones ORDER BY thread, depth") == [
        (name, depth) for depth, name in enumerate(names)] * 2
    assert trace.value("SELECT count(DISTINCT thread) FROM zones") == 2
    assert trace.losses() == {}
