"""weft import of pprof: made-up files, and Go's own as `go tool pprof` reads them."""
import gzip
import re
from collections import Counter

import pytest
from harness import PROGRAMS, needs, run
from importing import import_file, import_path, message, places, weights

STRINGS = ["", "samples", "count", "cpu", "microseconds", "main", "copy", "a.c", "/bin/app", "tid",
           "pid", "thread_name", "worker", "alloc_space", "bytes", "_Z4workv"]
COUNTS, CPU, SPACE = ("samples", "count"), ("cpu", "microseconds"), ("alloc_space", "bytes")
text = STRINGS.index
DEFINITIONS = [
    (3, message((1, 9), (2, 0x400000), (4, 0x1000), (5, text("/bin/app")))),
    (5, message((1, 1), (2, text("main")), (4, text("a.c")))),
    (5, message((1, 1 << 60), (2, text("copy")), (4, text("a.c")))),
    (5, message((1, 3), (3, text("_Z4workv")))),
    (4, message((1, 1), (2, 9), (3, 0x400010), (4, message((1, 1 << 60), (2, 3))),
                (4, message((1, 1), (2, 20))))),
    (4, message((1, 2), (2, 9), (3, 0x400020))),
    (4, message((1, 3), (4, message((1, 3)))))]


def sample(locations, values, **labels):
    return 2, message((1, locations), (2, values), *[
        (3, message((1, text(key)), (2, text(value)) if isinstance(value, str) else (3, value)))
        for key, value in labels.items()])


def profile(types, *fields):
    return message(*fields, *DEFINITIONS, *[(6, string) for string in STRINGS],
                   *[(1, message((1, text(name)), (2, text(unit)))) for name, unit in types])


def test_lines_inlined_frames_mappings_and_labels(weft):
    unpacked = 2, message((1, 3), (1, 1), (2, 1), (2, 7))
    trace = import_file(weft, profile(
        [COUNTS, CPU], sample([2, 1], [3, 100], pid=7, tid=8, thread_name="worker"), unpacked,
        sample([1], [1, -5]), sample([99, 1], [1, 2]), sample([1], [0, 0]), (99, "unknown")))
    assert weights(trace) == \
        {"main;copy;app+0x1020": 100000, "main;copy;_Z4workv": 7000, "main;copy": 2000}
    assert places(trace) >= {("main", "a.c", 20), ("copy", "a.c", 3)}
    assert trace.rows("SELECT DISTINCT function FROM stacks WHERE inlined") == [("copy",)]
    assert trace.rows("SELECT name, tid, count(*) FROM samples JOIN threads USING (thread) "
                      "GROUP BY thread") == [("worker", 8, 3), ("all", None, 2)]
    assert trace.losses() == {"negative samples": 1, "unknown frames": 1}


def test_the_sample_type_is_the_default_or_the_last_or_the_one_asked_for(weft):
    types, one = [SPACE, CPU], sample([1], [4096, 2])
    assert weights(import_file(weft, profile(types, one))) == {"main;copy": 2000}
    trace = import_file(weft, gzip.compress(profile(types, one, (14, text("alloc_space")))))
    assert trace.report_json("cpu")["unit"] == "alloc_space"
    assert "4,096" in weft.run("report", "cpu", "foreign").stdout
    assert trace.rows("SELECT weight_ns, event_count FROM samples") == [(0, 4096)]
    assert weights(import_path(weft, "foreign", "--value", "cpu")) == {"main;copy": 2000}
    assert "no value 'x', only alloc_space, cpu" in \
        import_path(weft, "foreign", "--value", "x", status=1).result.stderr


def test_a_file_whose_types_come_after_its_first_megabyte(weft):
    content = message(sample([1] * 200, [1])) * 6000 + profile([CPU])
    assert import_file(weft, content).value("SELECT count(*) FROM samples") == 6000


REFUSALS = {
    "cut short or damaged, at byte": lambda: profile([CPU]) + message(sample([1], [1]))[:-1],
    "more or fewer values": lambda: profile([CPU], sample([1], [1, 2])),
    "a string that it lacks": lambda: profile([CPU], (5, message((1, 7), (2, 999)))),
    "the same id": lambda: profile([CPU], DEFINITIONS[1]),
    "more than 16,384 frames": lambda: profile([CPU], sample([1] * 8193, [1])),
    "more than 256 MiB": lambda:
        gzip.compress(profile([CPU])) + gzip.compress(bytes(1 << 20)) * 300,
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_the_cause(weft, cause):
    assert cause in import_file(weft, REFUSALS[cause](), status=1).result.stderr


def stacks_by_pprof(path, value, unit):
    output = run(["go", "tool", "pprof", "-traces", "-symbolize=none", f"-sample_index={value}",
                  f"-unit={unit}", path], env={"HOME": str(path.parent)}).stdout
    stacks = Counter()
    for block in re.split(r"^-+\+-+\n", output, flags=re.M)[1:-1]:
        lines = [line for line in block.splitlines() if not re.match(r" *\w+:  ", line)]
        amount, lines[0] = lines[0].split(None, 1)
        names = [line.strip().removesuffix(" (inline)") for line in reversed(lines)]
        stacks[";".join(names)] += int(re.match(r"\d+", amount)[0])
    return +stacks


@needs("go")
def test_gos_profiles_arrive_as_pprof_reads_them(weft):
    run(["go", "build", "-o", "profiled", PROGRAMS / "profiled.go"], cwd=weft.folder,
        env={"GOCACHE": str(weft.programs / "go-cache"), "CGO_ENABLED": "0"})
    run(["./profiled"], cwd=weft.folder)
    for name, options, value, unit in [
            ("heap", [], "inuse_space", "B"), ("allocs", [], "alloc_space", "B"),
            ("block", [], "delay", "ns"), ("block", ["--value", "contentions"], "contentions", ""),
            ("cpu", [], "cpu", "ns")]:
        path = weft.folder / f"{name}.pb.gz"
        trace = import_path(weft, path, *options)
        assert weights(trace) == stacks_by_pprof(path, value, unit) != {}
        assert trace.report_json("cpu")["unit"] == ("ns" if unit == "ns" else value)
        assert trace.losses() == {}
    assert ("main.mix", str(PROGRAMS / "profiled.go"), 15) in places(trace)
    assert ("worker",) in trace.rows("SELECT name FROM threads")
    assert trace.rows("SELECT DISTINCT weight_ns FROM samples") == [(10000000,)]


def test_wefts_own_export_comes_back_the_same(weft):
    first = import_file(weft, "main;a;b 3\nmain;c 2\n")
    weft.run("export", first.path, "--format", "pprof", "-o", "out")
    second = import_path(weft, "out")
    assert weights(second) == weights(first)
    assert second.value("SELECT count(*) FROM samples") == 5
