"""Names, files and lines: right for the build that ran, however its debug information is kept."""
import os
import re
import shutil
import subprocess

import pytest

from harness import PROGRAMS, finish, needs, run, start
from sampling import (as_root_and_user, assert_sampled_for, frames_by_stack, in_order, needs_perf,
                      notes_of, samples_of, within)

pytestmark = needs_perf

FILL = "shapes::Grid<unsigned long>::fill(int)"
INLINED = ["shapes::Grid<unsigned long>::add(unsigned long)",
           "shapes::Grid<unsigned long>::add_row(int)"]
RENDER = "shapes::render(char const*)"


def frames_by_offset(trace, module):
    """For each address in the module: (function, file's name, line), innermost first."""
    found = {}
    for rows in frames_by_stack(trace).values():
        frames = []
        for row in rows:
            frames.append((row["function"], os.path.basename(row["file"] or ""), row["line"] or 0))
            if not row["inlined"]:
                if row["module"] == str(module):
                    found[row["module_offset"]] = frames
                frames = []
    return found


def addr2line(tool, binary, offset):
    lines = run([tool, "-fiC", "-e", binary, hex(offset)]).stdout.splitlines()
    places = [re.match(r"(.*):(\d*)", place).groups() for place in lines[1::2]]
    functions = [re.sub(r" \(\.\w+\.\d+\)$", "", name) for name in lines[::2]]  # a clone's suffix
    return [(function, os.path.basename(file), int(line or 0))
            for function, (file, line) in zip(functions, places)]


def assert_agrees_with_addr2line(trace, module, reference=None, tool="addr2line"):
    with_lines = {offset: frames for offset, frames in frames_by_offset(trace, module).items()
                  if frames[0][2]}
    assert len(with_lines) >= 3
    for offset, frames in with_lines.items():
        assert frames == addr2line(tool, reference or module, offset)


def assert_inlined_calls_are_named(trace):
    samples = samples_of(trace)
    assert any(sample.functions[:5] == [*INLINED, FILL, RENDER, "main"] for sample in samples)
    assert dict(trace.rows("SELECT DISTINCT function, inlined FROM stacks WHERE function GLOB "
                           "'shapes::*'")) == {INLINED[0]: 1, INLINED[1]: 1, FILL: 0, RENDER: 0}


def build_shapes(weft, *flags, name="shapes", compiler=None):
    return weft.compile("inlined_calls.cpp", *flags, link=None, name=name, compiler=compiler)


# binutils 2.40 misses inlined calls in clang's DWARF 5, and files after link-time optimisation.
@pytest.mark.parametrize("compiler, flags, tool", [
    ("g++", "-gdwarf-4", "addr2line"), ("g++", "-gdwarf-5", "addr2line"),
    ("g++", "-gz", "addr2line"), ("g++", "-no-pie", "addr2line"),
    ("g++", "-ffunction-sections -Wl,--gc-sections", "addr2line"),
    ("clang++", "-gdwarf-4", "addr2line"),
    pytest.param("clang++", "-gdwarf-5", "llvm-addr2line", marks=needs("llvm-addr2line")),
    pytest.param("g++", "-flto", "llvm-addr2line", marks=needs("llvm-addr2line"))])
def test_names_and_lines_agree_with_addr2line(weft, compiler, flags, tool):
    program = build_shapes(weft, *flags.split(), compiler=compiler)
    trace = weft.record(program)
    assert_agrees_with_addr2line(trace, program, tool=tool)
    assert_inlined_calls_are_named(trace)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split_dwarf(weft, compiler, version):
    """addr2line reads no .dwo files, so it is shown the same code with its debug information."""
    whole = build_shapes(weft, "-gdwarf-4", compiler=compiler, name="whole")
    program = build_shapes(weft, version, "-gsplit-dwarf", compiler=compiler)
    assert list(weft.folder.glob("*.dwo"))
    trace = weft.record(program, cwd="/")
    assert_agrees_with_addr2line(trace, program, whole)
    assert_inlined_calls_are_named(trace)


def set_debug_file_apart(program, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run(["objcopy", "--only-keep-debug", program, debug_file])
    run(["strip", program])


@pytest.mark.parametrize("folder, build_id", [(".", "sha1"), (".debug", "sha1"), (".", "none")])
def test_debuglink(weft, folder, build_id):
    program = build_shapes(weft, f"-Wl,--build-id={build_id}")
    debug_file = weft.folder / folder / "shapes.debug"
    set_debug_file_apart(program, debug_file)
    run(["objcopy", f"--add-gnu-debuglink={debug_file}", program])
    trace = weft.record(program)
    assert_agrees_with_addr2line(trace, program, debug_file)
    assert_inlined_calls_are_named(trace)


def test_a_debug_file_of_another_build_is_ignored(weft):
    program, debug_file = build_shapes(weft), weft.folder / "shapes.debug"
    set_debug_file_apart(program, debug_file)
    run(["objcopy", f"--add-gnu-debuglink={debug_file}", program])
    set_debug_file_apart(build_shapes(weft, "-O1", name="other"), debug_file)
    found = frames_by_offset(weft.record(program), program)
    functions = {frames[0][0] for frames in found.values()}
    assert functions and not any("shapes::" in function for function in functions)


def test_build_id_folder(weft):
    program = build_shapes(weft, "-Wl,--build-id=0x0123456789abcdef")
    debug_file = weft.folder / "symbols/.build-id/01/23456789abcdef.debug"
    set_debug_file_apart(program, debug_file)
    trace = weft.record(program, env={"WEFT_DEBUG_PATH": f"/nowhere:{weft.folder}/symbols"})
    assert_agrees_with_addr2line(trace, program, debug_file)
    assert trace.value(f"SELECT build_id FROM modules WHERE module = '{program}'") == \
        "0123456789abcdef"


@needs("dwz")
def test_debug_information_shared_by_dwz(weft):
    programs = [build_shapes(weft, "-gdwarf-4", name=name) for name in ("shapes", "twin")]
    run(["dwz", "-m", "common.debug", *programs], cwd=weft.folder)
    assert (weft.folder / "common.debug").exists()
    assert_inlined_calls_are_named(weft.record(programs[0], cwd="/"))


def test_without_debug_information_the_symbol_table_names_functions(weft):
    samples = samples_of(weft.record(build_shapes(weft, "-g0")))
    assert any(sample.functions[:3] == [FILL, RENDER, "main"] for sample in samples)


def test_a_stripped_function_has_one_name_made_of_its_start(weft):
    program = build_shapes(weft)
    symbols = [line.split(maxsplit=3) for line in run(["nm", "-SC", program]).stdout.splitlines()]
    [(begin, size)] = [(int(words[0], 16), int(words[1], 16)) for words in symbols
                       if words[-1] == FILL]
    run(["strip", program])
    inside = [frames for offset, frames in frames_by_offset(weft.record(program), program).items()
              if begin <= offset < begin + size]
    assert len(inside) > 1
    assert all(frames == [(f"shapes+{begin:#x}", "", 0)] for frames in inside)


@pytest.mark.parametrize("seed", range(4))
def test_damaged_debug_information_does_not_stop_the_recording(weft, seed):
    program = build_shapes(weft)
    image = bytearray(program.read_bytes())
    sections = re.findall(r"\.debug_\w+ +(\w+) +\w+ +\w+ +(\w+)",
                          run(["objdump", "-h", program]).stdout)
    for size, offset in ((int(size, 16), int(offset, 16)) for size, offset in sections):
        for at in range(offset + 12 + seed, offset + size, 29 + 40 * seed):
            image[at] = (image[at] * 37 + at) % 256
        image[offset + size - 1] |= seed % 2  # leaves the last string without its end
    program.write_bytes(image)
    trace = weft.record_unchanged(program)
    assert len(within(samples_of(trace), "_start")) > 10


@needs("rustc")
@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust(weft, flags):
    program = weft.folder / "shapes"
    run(["rustc", "-O", "-g", *flags, "-o", program, PROGRAMS / "inlined_calls.rs"])
    trace = weft.record(program)
    whole = [" < ".join(sample.functions) for sample in samples_of(trace) if sample.complete]
    assert any(re.search(r"inlined_calls::shapes::mix < .*Grid<\w+>>?::fill < inlined_calls::main",
                         stack) for stack in whole)
    assert trace.rows("SELECT function FROM stacks WHERE function GLOB '_[RZ]*'") == []


def build_work(weft, function, *flags, name):
    return weft.compile("named_work.c", f"-DWORK={function}", *flags, link=None, name=name)


@as_root_and_user
def test_plugins_that_take_turns_at_one_address_keep_their_own_work(weft, user):
    apples, pears = (build_work(weft, name, f"-DMS={ms}", "-shared", "-fPIC", name=f"{name}.so")
                     for name, ms in (("apples", 40), ("pears", 120)))
    host = weft.compile("plugin_host.c", "-ldl", link=None)
    trace = weft.record(host, apples, pears, apples, prefix=user)
    assert trace.result.stdout == "new address, unloaded\n" + "same address, unloaded\n" * 2
    for plugin, ms in ((apples, 80), (pears, 120)):
        samples = within(samples_of(trace), plugin.stem)
        assert_sampled_for(trace, samples, ms)
        assert all(str(plugin) in sample.modules and sample.complete and
                   in_order(sample.functions, "run_plugin", "main") for sample in samples)


@as_root_and_user
@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("fate", ["deleted", "rebuilt"])
def test_a_program_that_is_replaced_while_it_runs_keeps_its_names(weft, user, fate, build_id):
    program, rebuilt = (build_work(weft, name, f"-Wl,--build-id={build_id}", name=name)
                        for name in ("original", "rebuilt"))
    trace = weft.new_trace()
    recorder = start([*user, weft.binary, "record", "-o", trace.path, "--", program],
                     stdin=subprocess.PIPE)
    assert recorder.stdout.readline() == "running\n"
    if fate == "deleted":
        program.unlink()
    else:
        rebuilt.replace(program)
    assert finish(recorder, "").returncode == 0
    samples = samples_of(trace)
    assert_sampled_for(trace, within(samples, "original"), 60)
    assert not within(samples, "rebuilt")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_two_builds_at_one_path_are_kept_apart(weft, build_id):
    for name in ("first", "second"):
        build_work(weft, name, f"-Wl,--build-id={build_id}", "-DMS=150", name=name)
    trace = weft.record("sh", "-c", "cp first app && ./app && cp second app && ./app")
    samples = samples_of(trace)
    for name in ("first", "second"):
        assert_sampled_for(trace, within(samples, name), 150)
    assert trace.value("SELECT count(*) FROM modules WHERE module GLOB '*/app'") == 2


def test_the_trace_needs_no_binary_afterwards(weft):
    program = build_shapes(weft)
    trace = weft.record(program)
    shutil.copy("/bin/true", program)
    assert_inlined_calls_are_named(trace)
    program.unlink()
    assert "shapes::Grid" in trace.report("cpu")


def test_a_build_that_is_gone_before_it_is_read_is_said_to_be(weft):
    """The program stops the recorder for as long as the first build exists."""
    for name in ("first", "second"):
        build_work(weft, name, "-DMS=20", name=name)
    trace = weft.record("sh", "-c", "cp first app; kill -STOP $PPID; "
                        "env -u LD_PRELOAD ./app; mv second app; kill -CONT $PPID")
    assert f"no symbols for {weft.folder}/app" in notes_of(trace)
    samples = samples_of(trace)
    assert any(function.startswith("app+0x") for sample in samples for function in sample.functions)
    assert not within(samples, "second")


def test_a_build_id_of_an_odd_length(weft):
    program = build_shapes(weft, f"-Wl,--build-id=0x{'5c' * 18}")
    trace = weft.record(program)
    assert_inlined_calls_are_named(trace)
    assert trace.value(f"SELECT build_id FROM modules WHERE module = '{program}'") == "5c" * 18
