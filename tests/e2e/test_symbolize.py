"""weft symbolize: names and lines after the recording, only from the build that ran."""
import os
import re
import resource
import shutil

import pytest

from harness import PROGRAMS, Trace, finish, needs, run
from sampling import needs_perf, samples_of, within
from test_symbols import (FILL, INLINED, assert_agrees_with_addr2line,
                          assert_inlined_calls_are_named, build_shapes, build_work,
                          frames_by_offset, set_debug_file_apart)
from trace_format import HEADER_BYTES, Sketch

MINGW = "x86_64-w64-mingw32-"
FRAME = r"(.*)\n(.*):(\d+)"  # in addr2line's output
needs_mingw = needs(MINGW + "g++-posix")


def symbolize(trace, *options, **run_options):
    return trace.weft.run("symbolize", trace.path, *options, **run_options).stderr


def line_about(module, output):
    [line] = [line for line in output.splitlines() if line.startswith(f"weft: {module}: ")]
    return line


def assert_adds_nothing(trace, module, reason, *options):
    before = frames_by_offset(trace, module)
    assert reason in line_about(module, symbolize(trace, *options))
    assert frames_by_offset(trace, module) == before


@needs_perf
@pytest.mark.parametrize("build_id, kept", [
    ("sha1", "debug file"), ("none", "whole file"), ("none", "linked debug file")])
def test_a_stripped_program(weft, build_id, kept):
    program = build_shapes(weft, f"-Wl,--build-id={build_id}")
    folder = weft.folder / "symbols"
    whole, debug_file = weft.folder / "whole", folder / "deep" / "down" / "any name"
    shutil.copy(program, whole)
    set_debug_file_apart(program, debug_file)
    if kept == "whole file":
        shutil.copy(whole, debug_file)
    elif kept == "linked debug file":
        run(["objcopy", f"--add-gnu-debuglink={debug_file}", program])
    build_shapes(weft, f"-Wl,--build-id={build_id}", "-O1", name="symbols/shapes")
    (folder / "circle").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    trace = weft.record(program)
    assert not within(samples_of(trace), FILL)
    program.rename(folder / "stripped")

    assert_adds_nothing(trace, program, "found no file of this build")
    assert str(debug_file) in line_about(program, symbolize(trace, "--symbols", folder))
    assert_agrees_with_addr2line(trace, program, whole)
    assert_inlined_calls_are_named(trace)
    once = trace.path.read_bytes()
    assert "is unchanged" in symbolize(trace, "--symbols", folder)
    assert trace.path.read_bytes() == once


@needs_perf
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_another_build_at_the_same_path_is_refused(weft, build_id):
    program = build_work(weft, "first", f"-Wl,--build-id={build_id}", "-s", name="app")
    trace = weft.record(program)
    build_work(weft, "second", f"-Wl,--build-id={build_id}", "-DMS=61", name="app")
    assert_adds_nothing(trace, program, f"{program} is of another build")


@needs_perf
@pytest.mark.parametrize("layout, is_named", [("-pie", True), ("-no-pie", False)])
def test_a_file_that_the_recorder_could_not_read(weft, layout, is_named):
    build_work(weft, "first", layout, "-DMS=20", name="first")
    trace = weft.record("sh", "-c", "cp first app; kill -STOP $PPID; "
                        "env -u LD_PRELOAD ./app; rm app; kill -CONT $PPID")
    line = line_about(weft.folder / "app", symbolize(trace, "--symbols", weft.folder))
    assert ("was unreadable" not in line) == is_named
    assert bool(within(samples_of(trace), "first")) == is_named


def test_function_zones_are_renamed_also_in_a_cut(weft):
    program = weft.compile("inlined_calls.cpp", "-finstrument-functions",
                           "-finstrument-functions-exclude-function-list=add", name="shapes")
    trace = weft.record(program, options=["--no-sample"])
    sql = "SELECT DISTINCT name, file, line FROM zones ORDER BY name"
    expected = trace.rows(sql)
    assert FILL in [name for name, _, _ in expected]
    set_debug_file_apart(program, weft.folder / "symbols" / "shapes.debug")
    trace, cut = weft.record(program, options=["--no-sample"]), weft.new_trace()
    weft.run("cut", trace.path, "-o", cut.path)
    for stripped in (trace, cut):
        assert all(name.startswith("shapes+0x") for name in stripped.zone_counts())
        symbolize(stripped, "--symbols", "symbols")
        assert stripped.rows(sql) == expected


def sketch_of(path, build_id, offsets, **symbol):
    """A trace with one sample at each offset."""
    sketch = Sketch()
    thread, module = sketch.thread("main"), sketch.add("modules", path=path, build_id=build_id)
    for time_ns, offset in enumerate(offsets):
        location = sketch.add("locations", module=module, offset=offset)
        sketch.add("samples", thread=thread, time_ns=time_ns, weight_ns=1,
                   stack=sketch.add("stacks", location=location))
        if symbol:
            sketch.add("symbols", location=location, **symbol)
    return sketch


def sketch_of_main(weft, *flags, **symbol):
    program = weft.compile("inlined_calls.cpp", "-Wl,--build-id=0xabcd1234", *flags, link=None)
    main = int(re.search(r"(\w+) T main", run(["nm", program]).stdout)[1], 16)
    return sketch_of(str(program), "abcd1234", [main], **symbol)


@pytest.mark.parametrize("flag, known, expected", [
    ("-g", dict(function="mine", file="mine.c", line=5), ("mine", "mine.c", 5)),
    ("-g0", dict(function="mine"), ("mine", "", 0)),
    ("-g0", dict(function="inlined_calls+0x10", file="mine.c", line=5),
     ("inlined_calls+0x10", "mine.c", 5)),
    ("-g0", dict(function="inlined_calls+0x10"), ("main", "", 0)),
    ("-g", dict(function="main"), ("main", "inlined_calls.cpp", 33))])
def test_nothing_that_is_known_is_lost(weft, flag, known, expected):
    sketch = sketch_of_main(weft, flag, **known)
    trace = sketch.save(weft)
    symbolize(trace)
    assert list(frames_by_offset(trace, sketch.rows["modules"][0]["path"]).values()) == [[expected]]


def functions_of(trace):
    return [name for (name,) in trace.rows("SELECT function FROM stacks")]


@pytest.mark.parametrize("missing", [1, 20, HEADER_BYTES + 1], ids=["payload", "header", "all"])
def test_a_trace_without_an_end(weft, missing):
    trace = weft.new_trace()
    trace.path.write_bytes(sketch_of_main(weft).encode()[:-missing])
    before = weft.run("query", trace.path, "SELECT * FROM samples")
    assert "incomplete" in before.stderr and "incomplete" in symbolize(trace)
    after = weft.run("query", trace.path, "SELECT * FROM samples")
    assert (after.stdout, after.stderr) == (before.stdout, before.stderr)
    assert functions_of(trace) == ["main"]


def test_a_failed_write_leaves_the_trace(weft):
    trace = sketch_of_main(weft).save(weft)
    before = trace.path.read_bytes()
    said = symbolize(trace, status=1, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_FSIZE, (len(before) + 10,) * 2))
    assert said.endswith(f"weft: cannot write {trace.path}: File too large\n")
    assert trace.path.read_bytes() == before and list(weft.folder.iterdir()) == [trace.path]

    symbolize(trace, "-o", "copy.weft")
    assert trace.path.read_bytes() == before
    assert functions_of(Trace(weft, "copy.weft")) == ["main"]


def test_a_running_recording_is_left_alone(weft):
    trace, recorder = weft.start_recording("sh", "-c", "echo running; cat")
    recorder.stdout.readline()
    assert "is still being written" in symbolize(trace, status=1)
    assert finish(recorder, "").returncode == 0


@pytest.mark.parametrize("arguments, status, cause", [
    ([], 2, "give one trace"), (["none.weft"], 1, "cannot open none.weft"),
    (["/bin/true"], 1, "is not a weft trace"),
    (["1.weft", "--symbols", "none"], 1, "cannot read the folder none: No such file"),
    (["1.weft", "--symbols", "1.weft"], 1, "Not a directory")])
def test_bad_input(weft, arguments, status, cause):
    Sketch().save(weft)
    [line] = weft.run("symbolize", *arguments, status=status).stderr.splitlines()
    assert cause in line


class WindowsFile:
    def __init__(self, path, source, *flags, compiler="g++-posix"):
        run([MINGW + compiler, "-O2", "-g", PROGRAMS / source, "-Wl,--build-id", *flags,
             "-o", path])
        headers = run([MINGW + "objdump", "-p", path]).stdout
        self.path, self.base = path, int(re.search(r"ImageBase\s+(\w+)", headers)[1], 16)
        self.build_id = re.search(r"RSDS signature (\w+) age 1 ", headers)[1] + "00000001"

    def instructions(self, functions):
        """The RVAs in each function whose name matches."""
        listing = run([MINGW + "objdump", "-dCw", self.path]).stdout
        return {name: [int(address, 16) - self.base
                       for address in re.findall(r"^ +(\w+):\t.*\t(?!.*nop|xchg)", body, re.M)]
                for name, body in re.findall(rf"^\w+ <({functions})>:\n((?:.+\n)+)", listing, re.M)}


@needs_mingw
@pytest.mark.parametrize("flags", ["-gdwarf-5", "-gdwarf-4 -shared"])
def test_dwarf_in_a_windows_file(weft, flags):
    file = WindowsFile(weft.folder / "shapes.exe", "inlined_calls.cpp", *flags.split())
    offsets = sum(file.instructions("shapes::.*|main").values(), [])
    path = f"Z:{file.path}"
    trace = sketch_of(path, file.build_id, offsets).save(weft)
    assert f"added {len(offsets)} names and {len(offsets)} lines" in symbolize(trace)
    frames = frames_by_offset(trace, path)
    assert INLINED[0] in [found[0][0] for found in frames.values()]
    answers = run([MINGW + "addr2line", "-afiC", "-e", file.path,
                   *(hex(file.base + offset) for offset in offsets)]).stdout
    assert frames == {
        int(address, 16) - file.base: [(function, os.path.basename(source), int(line))
                                       for function, source, line in re.findall(FRAME, rest)]
        for address, rest in re.findall(r"0x(\w+)\n((?:(?!0x).*\n)+)", answers)}


@needs_mingw
def test_an_export_names_only_its_own_function(weft):
    file = WindowsFile(weft.folder / "exports.dll", "windows/exports.c", "-shared",
                       "-fno-toplevel-reorder", compiler="gcc-posix")
    functions = file.instructions(r"(?:exported|hidden)_\w+")
    assert list(functions) == ["exported_caller", "hidden_caller", "exported_leaf", "hidden_leaf"]
    (weft.folder / "symbols").mkdir()
    run([MINGW + "objcopy", "--only-keep-debug", file.path, weft.folder / "symbols/exports.dbg"])
    run([MINGW + "strip", file.path])
    path = "D:/game/exports.dll"
    trace = sketch_of(path, file.build_id, sum(functions.values(), [])).save(weft)
    (weft.folder / "dosdevices/d:/game").mkdir(parents=True)
    file.path.rename(weft.folder / "dosdevices/d:/game/exports.dll")

    symbolize(trace, env={"WINEPREFIX": str(weft.folder)})
    frames = frames_by_offset(trace, path)
    for name, offsets in functions.items():
        assert {frames[offset][-1][0].partition("+")[0] for offset in offsets} == {
            name if name.startswith("exported") else "exports.dll"}
    symbolize(trace, "--symbols", "symbols")
    frames = frames_by_offset(trace, path)
    assert all(frames[offset][-1][0] == name
               for name, offsets in functions.items() for offset in offsets)
