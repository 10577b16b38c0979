"""--probe usdt:PROVIDER:NAME: marks, their values, and the spans of pairs."""
import json
import platform
from pathlib import Path

import pytest

from calling import call_counts, needs_uprobes
from harness import AS_ORDINARY_USER, needs, release_only, run
from sampling import MS, notes_of
from test_attach import Program
from test_probes import compilers
from test_why import POSTGRES

TURNS = 429  # of 1,000, those whose case is one of the first three


def marks(weft, patterns, *flags, compiler="gcc", prefix=AS_ORDINARY_USER, options=()):
    program = weft.compile("usdt_points.c", *flags, compiler=compiler, link=None)
    return weft.record_unchanged(program, options=["--no-sample", "--probe", patterns, *options],
                                 prefix=prefix)


@compilers
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O3 -s", "-Os -no-pie -fno-pie"])
def test_each_mark_is_counted_or_named_and_nothing_changes(weft, compiler, flags):
    trace = marks(weft, "usdt:shop:*", *flags.split(), compiler=compiler)
    counts = call_counts(trace)
    expected = {"order__start": 4, "order__done": 3, "values": 1, "costly": 1, "first": 1,
                "second": 1, "shelf__entry": 3, "shelf__return": 3, "turn": TURNS}
    missing = [name for name in expected if f"no probe in shop:{name}: " in trace.result.stderr]
    assert len(missing) <= 1 and trace.losses() == {}
    for name in expected.keys() - missing:
        assert counts[f"shop:{name}"] == expected[name]


@compilers
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -no-pie -fno-pie"])
def test_operands_are_read_from_registers_memory_and_constants(weft, compiler, flags):
    trace = marks(weft, "usdt:shop:values(str text, int grams, int, int, long, uint)",
                  *flags.split(), compiler=compiler)
    assert trace.value("SELECT args FROM calls") == 'text="flour", grams=-300, 11, 13, -7, 251'


def test_without_a_signature_values_are_numbers(weft):
    assert marks(weft, "usdt:*:values").value("SELECT args FROM calls") \
        .endswith(", -300, 11, 13, -7, 251")


def check_orders(trace, where="1"):
    spans = trace.rows(
        f"SELECT name, text, ended, dur_ns FROM spans WHERE {where} ORDER BY start_ns")
    assert [span[:3] for span in spans] == [
        ("shop:order", "tea", 1), ("shop:order", "bad", 0), ("shop:order", "slow", 1),
        ("shop:order", "x" * 1024 + "...", 1)]
    assert spans[2][3] >= 200 * MS > spans[1][3]


@pytest.mark.parametrize("patterns", ["usdt:shop:order__start(str),usdt:shop:order-done",
                                      "usdt:shop:order__start..*done(str)"])
def test_a_start_and_a_done_make_a_span_with_the_text(weft, patterns):
    trace = marks(weft, patterns)
    check_orders(trace)
    story = json.loads(weft.run("why", trace.path, "--span", "shop:order", "--format=json").stdout)
    assert story["dur_ns"] == trace.value("SELECT dur_ns FROM spans WHERE text = 'slow'")


def test_entries_and_returns_nest_and_lie_within_a_probed_function(weft):
    trace = marks(weft, "usdt:shop:shelf*,search_shelf,adjacent,usdt:shop:first,usdt:shop:second")
    spans = trace.rows("SELECT start_ns, start_ns + dur_ns FROM spans WHERE ended ORDER BY 1")
    assert len(spans) == 3 and spans[0][1] > spans[1][1] > spans[2][1]
    assert trace.rows("SELECT name, depth, args, ended FROM calls ORDER BY start_ns LIMIT 3") == [
        ("adjacent", 0, "value=5", 1), ("shop:first", 1, "5", 1), ("shop:second", 1, "5", 1)]


def test_a_mark_makes_frames_and_has_a_stack(weft):
    trace = marks(weft, "usdt:shop:values", options=["--frame-at=usdt:shop:order__start",
                                                     "--call-stacks"])
    assert trace.value("SELECT count(*) FROM frames WHERE dur_ns > 200e6") == 1
    assert trace.rows("SELECT function FROM calls JOIN stacks USING (stack) "
                      "WHERE name = 'shop:values' AND stacks.depth < 2 ORDER BY stacks.depth") \
        == [("show_values",), ("main",)]


@needs_uprobes
def test_a_static_program_has_uprobes_with_semaphores_and_spans(weft):
    trace = marks(weft, "usdt:shop:order*(str),usdt:shop:costly,usdt:shop:values", "-static",
                  prefix=[])
    check_orders(trace)
    assert call_counts(trace)["shop:costly"] == 1
    assert trace.value("SELECT args FROM calls WHERE name = 'shop:values'") \
        .endswith(", -300, 11, 13, -7, 251")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only there a jump outgrows a mark")
@pytest.mark.parametrize("is_root", [False, pytest.param(True, marks=needs_uprobes)])
def test_a_mark_without_room_has_a_uprobe_or_is_named(weft, is_root):
    trace = marks(weft, "usdt:shop:cramped,usdt:shop:flags",
                  prefix=[] if is_root else AS_ORDINARY_USER)
    assert trace.rows("SELECT args FROM calls WHERE name = 'shop:cramped'") \
        == ([("1",), ("7",)] if is_root else [])
    assert call_counts(trace)["shop:flags"] == 4
    assert ("shop:cramped has a uprobe" if is_root else "a uprobe needs root") in notes_of(trace)


def test_wrong_patterns_are_explained(weft):
    said = marks(weft, "usdt:shop:valeus,usdt:shop:first..last").result.stderr
    assert "matched no USDT probe; near it are values" in said and "no second probe" in said
    for pattern in "usdt:shop", "usdt:a:b:c", "usdt: :b":
        refusal = weft.run("record", "--probe", pattern, "true", status=125).stderr
        assert "provider" in refusal.lower()


def test_doctor_lists_them(weft):
    program = weft.compile("usdt_points.c", link=None)
    listed = json.loads(weft.run("doctor", program, "--format", "json").stdout)["probes"]
    assert {"probe": "usdt:shop:values", "values": 6, "places": 1, "has_semaphore": True,
            "file": str(program)} in listed
    assert "usdt:shop:order__start" in weft.run("doctor", program).stdout


@release_only
@pytest.mark.skipif(b"stapsdt" not in Path("/usr/bin/python3").read_bytes(),
                    reason="this Python has no USDT probes")
def test_python_has_spans_for_imports(weft):
    trace = weft.record_unchanged("/usr/bin/python3", "-Sc", "import json",
                                  options=["--probe", "usdt:python:import*"])
    assert {"json", "json.decoder"} <= {text for text, in trace.rows("SELECT text FROM spans")}


@release_only
@needs(POSTGRES / "psql")
def test_the_queries_of_a_running_postgresql(weft):
    def ask(query, **options):
        return run([POSTGRES / "psql", "-Atc", query, "-h", weft.folder, "-U", "weft", "postgres"],
                   **options)

    run([*AS_ORDINARY_USER, POSTGRES / "initdb", "-N", "-U", "weft", "data"], cwd=weft.folder)
    server = Program(weft, [*AS_ORDINARY_USER, "sh", "-c", f"""cd {weft.folder}
        {POSTGRES}/postgres -D data -k {weft.folder} -h '' -F 2> log &
        until {POSTGRES}/pg_isready -qh {weft.folder}; do sleep 0.1; done
        echo; read line; read line; kill -INT $!; wait"""], 1)
    try:
        with server.recorded("--probe", "usdt:postgresql:*", prefix=AS_ORDINARY_USER) as trace:
            assert ask("SELECT 6 * 7, pg_sleep(0.1)").stdout == "42|\n"
            ask("SELECT 1 / 0", status=1)
        assert ask("SELECT 'after'").stdout == "after\n"
    finally:
        server.process.communicate("\n")
    assert trace.rows("SELECT text, ended, ended AND dur_ns > 100e6 FROM spans "
                      "WHERE name = 'postgresql:query' ORDER BY start_ns") \
        == [("SELECT 6 * 7, pg_sleep(0.1)", 1, 1), ("SELECT 1 / 0", 0, 0)], trace.said
    assert trace.value("SELECT count(*) FROM spans WHERE name = 'postgresql:query__execute'") == 1
