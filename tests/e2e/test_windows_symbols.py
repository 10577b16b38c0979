"""Names in a Windows recording: from COFF's table, exports, PDB files and DWARF."""
import collections
import os
import shutil

import pytest

from harness import PROGRAMS, finish, needs, run, wait_until
from sampling import notes_of
from test_symbolize import MINGW, line_about, symbolize

SOURCE = PROGRAMS / "windows" / "named_plugin.cpp"
LINES = {text.partition("// in ")[2]: number
         for number, text in enumerate(SOURCE.read_text().splitlines(), 1)}
HEAP = ["--heap", "--no-sample"]
BUILDS = """SELECT DISTINCT function FROM stacks
            WHERE stack IN (SELECT stack FROM stacks WHERE function = 'work')"""
needs_lld = needs("clang++", "lld-link")
each_source = pytest.mark.parametrize("options", [HEAP, []], ids=["heap", "samples"])


def mingw_plugin(windows, build, *flags, name=None):
    return windows.compile(SOURCE, "-shared", f"-DBUILD={build}", *flags, link=None,
                           name=name or f"{build}.dll")


def microsoft_plugin(windows, build, name=None):
    """With its PDB beside it."""
    dll = windows.folder / (name or f"{build}.dll")
    dll.parent.mkdir(exist_ok=True)
    run(["clang++", "--target=x86_64-pc-windows-msvc", "-O2", "-g", "-gcodeview",
         f"-DBUILD={build}", "-c", SOURCE, "-o", dll.with_suffix(".obj")])
    run(["lld-link", "-dll", "-noentry", "-nodefaultlib", "-debug", f"-out:{dll}",
         dll.with_suffix(".obj")])
    return dll


def mingw_names(build):
    return [f"{build}::Grid<int>::fill(void (*)())", f"{build}::render(void (*)())", "run"]


def with_lines(*functions):
    return [(function, SOURCE.name, LINES[short])
            for function, short in zip(functions, ["visit", "fill", "render", "run"])]


def dwarf_frames(build):
    return with_lines(f"{build}::Grid<int>::visit(void (*)())", *mingw_names(build))


def without_lines(functions):
    return [(function, "", 0) for function in functions]


def plugin_frames(trace):
    """The DLL's frames between the host's `work` and `main`, for each build in order of time."""
    stacks = collections.defaultdict(list)
    for function, file, line, stack in trace.rows(
            "SELECT function, file, line, stack FROM stacks JOIN (SELECT stack, min(time_ns) AS ns "
            "FROM (SELECT stack, time_ns FROM samples UNION SELECT stack, time_ns FROM allocations)"
            " GROUP BY stack) USING (stack) ORDER BY ns, stack, depth"):
        stacks[stack].append((function, os.path.basename(file or ""), line or 0))
    found = []
    for frames in stacks.values():
        names = [function for function, _, _ in frames]
        between = "work" in names and frames[names.index("work") + 1:names.index("main")]
        if between and between not in found:
            found.append(between)
    return found


def host_of(windows):
    return windows.compile("windows/plugin_host.c", link=None)


def record_each(windows, *plugins, options=HEAP, before_load=None, **start_options):
    """Each is run until the trace has seen it, since a busy machine may leave a run unsampled."""
    def ask(step):
        print(step, file=recorder.stdin, flush=True)
        return recorder.stdout.readline()

    def builds_seen():
        assert ask("run")
        return windows.weft.run("query", trace.path, BUILDS, status=None).stdout.count("::render")

    trace, recorder = windows.start_recording(host_of(windows), options=options, **start_options)
    trace.addresses = set()
    for count, plugin in enumerate(plugins, 1):
        trace.addresses.add(ask(f"load {before_load(plugin) if before_load else plugin}"))
        if options == HEAP and not before_load:
            assert ask("run")
        else:
            wait_until(lambda: builds_seen() == count)
        assert ask("unload")
    assert finish(recorder, "").returncode == 0
    return trace


def record_rebuilds(windows, folders, options):
    """Runs the game.dll of each folder from one path, copying the files beside it too."""
    def install(folder):
        shutil.copytree(folder, windows.folder, dirs_exist_ok=True)
        return "game.dll"
    return record_each(windows, *folders, options=options, before_load=install)


@each_source
def test_two_dlls_come_and_go_at_one_address(windows, options):
    plugins = [mingw_plugin(windows, build, "-Wl,--image-base=0x20000000,--disable-dynamicbase",
                            name=f"plügin 一/{build}.dll") for build in ("one", "two")]
    trace = record_each(windows, *plugins, options=options)
    assert len(trace.addresses) == 1
    assert plugin_frames(trace) == [dwarf_frames("one"), dwarf_frames("two")]


@each_source
def test_a_dll_is_rebuilt_and_loaded_again(windows, options):
    builds = [mingw_plugin(windows, build, name=f"{build}/game.dll").parent
              for build in ("first", "second")]
    shutil.copytree(builds[0], windows.folder / "symbols")
    run(["x86_64-w64-mingw32-strip", "--strip-debug", builds[0] / "game.dll"])
    trace = record_rebuilds(windows, builds, options)
    symbolize(trace)
    assert plugin_frames(trace) == [without_lines(mingw_names("first")), dwarf_frames("second")]
    symbolize(trace, "--symbols", "symbols")
    assert plugin_frames(trace) == [dwarf_frames("first"), dwarf_frames("second")]


@pytest.mark.parametrize("flags", [["-Wl,--build-id"], []], ids=["build id", "fingerprint"])
def test_a_stripped_dll_has_its_exports_until_it_is_symbolized(windows, flags):
    whole = mingw_plugin(windows, "game", *flags, name="symbols/game.dll")
    run([MINGW + "strip", whole, "-o", windows.folder / "game.dll"])
    trace = record_each(windows, "game.dll")
    [[(hidden, _, _), *exported]] = plugin_frames(trace)
    assert hidden.startswith("game.dll+0x") and exported == without_lines(mingw_names("game")[1:])
    assert str(whole) in line_about(f"Z:{windows.folder}/game.dll",
                                    symbolize(trace, "--symbols", whole.parent))
    assert plugin_frames(trace) == [dwarf_frames("game")]


def pdb_frames(build):
    """Wine's dbghelp leaves out the class of an inlined function."""
    return with_lines("visit", f"{build}::Grid<int>::fill", f"{build}::render", "run")


@needs_lld
@each_source
def test_pdb_files_give_names_and_lines(windows, options):
    plugins = [microsoft_plugin(windows, build, name=f"plügin 一/{build}.dll")
               for build in ("one", "two")]
    temporary = windows.folder / "temporary"
    temporary.mkdir()
    trace = record_each(windows, *plugins, options=options, env={"TMP": f"Z:{temporary}"})
    assert len(trace.addresses) == 1
    assert plugin_frames(trace) == [pdb_frames("one"), pdb_frames("two")]
    assert not list(temporary.iterdir())
    symbolize(trace)
    assert plugin_frames(trace) == [pdb_frames("one"), pdb_frames("two")]


@needs_lld
def test_a_pdb_is_rewritten_between_loads(windows):
    builds = [microsoft_plugin(windows, build, name=f"{build}/game.dll").parent
              for build in ("first", "second")]
    trace = record_rebuilds(windows, [shutil.move(build, windows.folder / f"{build.name} moved")
                                      for build in builds], HEAP)
    assert plugin_frames(trace) == [pdb_frames("first"), pdb_frames("second")]


@needs_lld
@pytest.mark.parametrize("place", ["where it was linked", "on the symbol path"])
def test_a_pdb_that_is_not_beside_its_dll(windows, place):
    dll = microsoft_plugin(windows, "game", name="linked/game.dll")
    dll.rename(windows.folder / dll.name)
    env = {}
    if place == "on the symbol path":
        env["_NT_SYMBOL_PATH"] = f"Z:{dll.parent.rename(windows.folder / 'symbols')}"
    assert plugin_frames(record_each(windows, dll.name, env=env)) == [pdb_frames("game")]


@needs_lld
@pytest.mark.parametrize("fault", ["another build", "half written", "missing"])
def test_without_its_pdb_a_dll_has_its_exports(windows, fault):
    dll = microsoft_plugin(windows, "game")
    pdb = dll.with_suffix(".pdb")
    if fault == "another build":
        other = microsoft_plugin(windows, "other", name="other/game.dll")
        shutil.copy(other.with_suffix(".pdb"), pdb)
    elif fault == "half written":
        os.truncate(pdb, pdb.stat().st_size // 2)
    else:
        pdb.unlink()
    whole = microsoft_plugin(windows, "whole")
    trace = record_each(windows, dll, whole)
    [(hidden, _, _), *exported], later = plugin_frames(trace)
    assert later == pdb_frames("whole")
    assert notes_of(trace).count("game.pdb is damaged, of another build") == (
        fault != "missing")
    assert hidden.startswith("game.dll+0x") and exported == without_lines(["game::render", "run"])
