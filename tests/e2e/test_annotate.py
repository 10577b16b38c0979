"""weft annotate, and report lines."""
import platform
import re
import shutil
from collections import Counter

import pytest

from annotating import annotate, line_of
from harness import PROGRAMS, ROOT, Trace, columns, needs, run
from sampling import needs_perf

pytestmark = needs_perf
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86-64's assembly")
ROUNDS = 6_000_000


def record(weft, *flags, compiler=None, **options):
    program = weft.compile("annotated.c", *flags, compiler=compiler, name="annotated")
    return weft.record(program, "work", ROUNDS, **options)


def objdump(weft, function, *options):
    """By address, the mnemonic."""
    text = run(["objdump", f"--disassemble={function}", "--no-show-raw-insn", *options,
                weft.folder / "annotated"]).stdout
    return {int(address, 16): word for address, word in re.findall(r"(\w+):\t(\w+)", text)}


def test_lines_have_their_own_time_and_that_of_their_calls(weft):
    trace = record(weft)
    answer = annotate(trace, "work")
    lines = {row["line"]: row for row in answer["lines"]}
    for comment, total, own in ("a half", 0.5, 0.5), ("inlined", 0.25, 0), ("a call", 0.25, 0):
        row = lines[line_of(comment)]
        assert row["total_ns"] / answer["total_ns"] == pytest.approx(total, abs=0.08)
        assert row["self_ns"] / answer["total_ns"] == pytest.approx(own, abs=0.08)
        assert row["source"].endswith(comment)
    [function] = [row for row in trace.report_json("cpu")["functions"] if row["function"] == "work"]
    assert (answer["self_ns"], answer["total_ns"]) == (function["self_ns"], function["total_ns"])
    assert sum(row["self_ns"] for row in answer["lines"]) == function["self_ns"]

    folded = {row["line"]: row for row in annotate(trace, "work", "--fold-inlined")["lines"]}
    assert folded[line_of("inlined")]["self_ns"] > 0.9 * lines[line_of("inlined")]["total_ns"]
    early = annotate(trace, "work", "--to", f"{answer['total_ns'] // 3}ns")
    assert line_of("a call") not in [row["line"] for row in early["lines"]]
    ranked = trace.report_json("lines")["lines"]
    assert columns(ranked[:1], "line", "function", "self_ns") \
        == [(line_of("a half"), "work", lines[line_of("a half")]["self_ns"])]
    assert re.search(r"% .* value = mix\(value\)", weft.run("annotate", trace.path, "work").stdout)


@x86_only
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""), ("gcc", "-fno-plt -no-pie"), pytest.param("clang", "", marks=needs("clang"))])
def test_instructions_outlast_the_program_and_a_cut(weft, compiler, flags):
    trace = record(weft, "-Wno-unknown-attributes", *flags.split(), compiler=compiler)
    expected = objdump(weft, "work", "-Mintel")
    (weft.folder / "annotated").unlink()
    piece = weft.new_trace()
    weft.run("cut", trace.path, "--from", "1ms", "-o", piece.path)
    answer = annotate(piece, "work", "--asm")
    instructions = answer["instructions"]
    assert [row["address"] for row in instructions] == list(expected)
    for row in instructions:
        assert row["text"].startswith(expected[row["address"]][:3]) or "nop" in row["text"]
    calls = {row["target"]: row for row in instructions if row["text"].startswith(("call", "jmp"))}
    assert calls["getpid" if flags else "getpid@plt"]["total_ns"] < answer["total_ns"] / 20
    assert calls["callee"]["total_ns"] > answer["total_ns"] / 8
    assert not calls["callee"]["self_ns"] and calls["callee"]["line"] == line_of("a call")
    divisions = [row for row in instructions if row["text"].startswith("div")]
    assert {(row["line"], row["function_line"], row["inlined"]) for row in divisions} == {
        (line_of("a half"), line_of("a half"), None),
        (line_of("in mix"), line_of("inlined"), "mix")}
    assert all(row["loop_depth"] for row in divisions if compiler == "gcc")
    assert answer["loops"][0]["share"] == pytest.approx(0.5, abs=0.1)
    assert any(row["target"] == "divisor" for row in instructions)
    assert {(row["line"], row["inlined"]) for row in annotate(piece, "mix", "--asm")["instructions"]
            if row["text"].startswith("div")} == {(line_of("in mix"), None)}
    text = weft.run("annotate", piece.path, "work", "--syntax", "att").stdout
    assert "divq %r" in text and re.search("┌[─┼]*→", text)
    assert "lands after the instruction" in text


@needs("perf")
def test_the_samples_of_each_instruction_are_those_of_perf_on_the_same_run(weft):
    program = weft.compile("annotated.c", name="annotated")
    trace = weft.record(program, "work", 3 * ROUNDS, prefix=[
        "perf", "record", "-q", "-N", "-B", "-e", "cpu-clock:u", "-F", "997", "-o", "perf.data"])
    text = run(["perf", "annotate", "-i", "perf.data", "--stdio", "-s", "work"],
               cwd=weft.folder).stdout
    theirs = Counter({int(address, 16): float(share) / 100 for share, address
                      in re.findall(r"^ +([\d.]+) : +([0-9a-f]+):", text, re.MULTILINE)})
    instructions = annotate(trace, "work", "--asm")["instructions"]
    own_ns = sum(row["self_ns"] for row in instructions)
    assert theirs.total() == pytest.approx(1, abs=0.01)
    for row in instructions:
        assert row["self_ns"] / own_ns == pytest.approx(theirs[row["address"]], abs=0.06)


def test_code_that_was_not_stored_comes_only_from_the_same_build(weft):
    trace = record(weft)
    [part] = annotate(trace, "main", "--asm")["parts"]
    assert not part["stored"]
    weft.compile("annotated.c", "-O1", name="annotated")
    answer = annotate(trace, "main", "--asm")
    assert answer["instructions"] == [] and "the same build is not at" in answer["absence"]


def test_source_that_has_moved_or_changed(weft):
    source = weft.folder / "gone/annotated.c"
    source.parent.mkdir()
    source.write_bytes(b"\xef\xbb\xbf" + (PROGRAMS / "annotated.c").read_bytes().replace(
        b"\n", b"\r\n").replace(b"a half", b"\x1b[2J"))
    trace = weft.record(weft.compile(source, name="annotated"), "work", ROUNDS)
    text = weft.run("annotate", trace.path, "work").stdout
    assert r"// \x1b[2J" + "\n" in text
    source.parent.rename(weft.folder / "moved")
    result = weft.run("annotate", trace.path, "work")
    assert "--source DIR" in result.stderr and f" {line_of('a half')}\n" in result.stdout
    run(["touch", "-d", "tomorrow", weft.folder / "moved/annotated.c"])
    result = weft.run("annotate", trace.path, "work", "--source", weft.folder / "moved")
    assert result.stdout == text and "newer than the recording" in result.stderr


def test_names(weft):
    trace = weft.record(weft.compile("std_threads.cpp"))
    name = next(row["function"] for row in trace.report_json("cpu")["functions"]
                if "(" in row["function"] and "<" not in row["function"])
    short = re.search(r"(\w+)\(", name.replace("(anonymous namespace)", ""))[1]
    assert annotate(trace, short)["function"] == name
    assert "no sampled function is named 'absent'" \
        in weft.run("annotate", trace.path, "absent", status=1).stderr
    assert "try '" in weft.run("annotate", trace.path, "t", status=1).stderr
    assert "a function" in weft.run("annotate", trace.path, status=2).stderr


@needs("sqlite3")
def test_a_large_function_of_a_stripped_library(weft):
    with open(ROOT / "bench/workloads/queries.sql") as queries:
        trace = weft.record("sqlite3", ":memory:", input=queries.read())
    answer = annotate(trace, "sqlite3VdbeExec", "--asm")
    assert answer["parts"][0]["stored"] and len(answer["instructions"]) > 3000
    assert sum(row["self_ns"] for row in answer["instructions"]) == answer["self_ns"] > 0
    assert not [row for row in answer["instructions"] if row["text"].startswith(".byte")]
    assert any(row["target"] and "sqlite3" in row["target"] for row in answer["instructions"])
    assert "…" in weft.run("annotate", trace.path, "sqlite3VdbeExec", "--asm").stdout


@needs("node")
def test_generated_code_comes_from_its_jitdump(weft):
    (weft.folder / "hot.js").write_text("""function churn(n) {
        let x = 1;
        for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003;
        return x;
    }
    for (const end = Date.now() + 500; Date.now() < end;) churn(100000);""")
    trace = weft.record("node", "--perf-prof", "--no-turbo-inlining", "hot.js")
    for dump in weft.folder.glob("jit-*.dump"):
        dump.unlink()
    answer = annotate(trace, trace.report_json("cpu")["functions"][0]["function"], "--asm")
    assert "churn" in answer["function"] and answer["loops"][0]["share"] > 0.8
    assert any("mul" in row["text"] for row in answer["instructions"])


def test_a_trace_of_the_first_release_has_its_lines(weft):
    trace = Trace(weft, shutil.copy(ROOT / "tests/fixtures/0.1.0-samples.weft", weft.folder))
    function = trace.report_json("lines")["lines"][0]["function"]
    answer = annotate(trace, function, "--asm")
    assert answer["lines"] and "the trace lacks that code" in answer["absence"]


def test_a_recursive_call_counts_no_sample_twice(weft):
    answer = annotate(weft.record(weft.compile("annotated.c"), "walk"), "walk", "--asm")
    assert sum(row["total_ns"] or 0 for row in answer["instructions"]) == answer["total_ns"] > 0
    assert 0 < answer["loops"][0]["share"] <= 1
