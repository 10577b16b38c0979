#!/usr/bin/python3
"""record_fixtures.py LABEL [KIND...]: adds the traces that tests/fixtures/LABEL-*.weft lacks.

It records with the build in $WEFT_BUILD, or else build/release, and must be run by root. The
Windows kinds need `make windows` and Wine.
"""
import errno
import json
import os
import shutil
import signal
import sys
from pathlib import Path

import wine
from fixture_content import FIXTURES, content_of, paths_in, present_columns
from harness import (AS_ORDINARY_USER, BUILD, PROGRAMS, ROOT, Trace, Weft, finish, run, wait_until)

# All that a trace can name is copied here, so that it tells nothing of the checkout.
FOLDER = Path("/tmp/weft-fixtures")
SYSTEM_FOLDERS = ("/usr/", "/lib/", "/bin/", "/windows/", f"{FOLDER}/")
SOFTWARE_RENDERER = {"LIBGL_ALWAYS_SOFTWARE": "1", "MESA_SHADER_CACHE_DISABLE": "true"}


def scene(name, *options, **more):
    return lambda weft: weft.record("./fixture_scenes", name, options=options, **more)


def without_perf(name, *options):
    return scene(name, *options, prefix=["./deny_syscall", "perf_event_open", errno.EPERM])


def gl(weft):
    return weft.record("./gl_scene", options=["--no-sample", "--gpu-draws"], env=SOFTWARE_RENDERER)


def vulkan(weft):
    trace = weft.new_trace()
    run(["xvfb-run", "-a", weft.binary, "record", "-o", trace.path, "--gpu", "--no-sample",
         "vkcube", "--c", "5"], env=SOFTWARE_RENDERER, cwd=weft.folder)
    return trace


def killed_recorder(weft):
    trace, recorder = weft.start_recording("./fixture_scenes", "idle", options=["--no-sample"])
    wait_until(lambda: "never ended" in weft.run(
        "query", trace.path, "SELECT name FROM zones", status=None).stdout)
    os.killpg(recorder.pid, signal.SIGKILL)
    finish(recorder)
    return trace


def cut(weft):
    whole, part = scene("hitch", "--heap", "--waits")(weft), weft.new_trace()
    weft.run("cut", whole.path.name, "--from", "55ms", "--to", "95ms", "-o", part.path)
    return part


def period(weft):
    weft.run("record", "--every", "1h", "-o", "periods", "./fixture_scenes", "waits")
    return Trace(weft, next((FOLDER / "periods").iterdir()))


def deadlock(weft):
    return weft.record("./hung", "cycle", options=["--locks"])


def script(weft):
    return weft.record("lua5.4", "-e", "function spin() repeat until os.clock() > 0.05 end spin()")


def imported(name):
    def record(weft):
        trace = weft.new_trace()
        shutil.copy(ROOT / "tests" / "fuzz" / "corpus" / "import" / name, FOLDER)
        weft.run("import", name, "-o", trace.path)
        return trace
    return record


def functions(weft):
    return weft.record("./inlined_calls")


def symbolized(record):
    def record_and_symbolize(weft):
        trace = record(weft)
        weft.run("symbolize", trace.path.name, "--symbols", "symbols")
        return trace
    return record_and_symbolize


def on_windows(weft):
    wine.boot()
    windows = wine.Windows(weft)
    installed = shutil.copytree(wine.BUILD, FOLDER / "windows", dirs_exist_ok=True)
    windows.binary = installed / "bin" / "weft.exe"
    return windows


def build_for_windows(windows, source, name, *flags, **options):
    return windows.compile(source, f"-ffile-prefix-map={PROGRAMS}/=",
                           f"-ffile-prefix-map={wine.BUILD}=.", *flags, name=name, **options).name


def windows_marks(weft):
    windows = on_windows(weft)
    return windows.record(build_for_windows(windows, "every_macro.c", "marks.exe", "-pthread"),
                          options=["--no-sample"])


def windows_gl(weft):
    windows, trace = on_windows(weft), weft.new_trace()
    program = build_for_windows(windows, "gl_scene.c", "gl.exe", "-DLINKED_GL", "-lopengl32",
                                "-lgdi32")
    run(["xvfb-run", "-a", "wine", windows.binary, "record", "-o", trace.path, "--no-sample",
         "--gpu-draws", program], **windows.options(env=SOFTWARE_RENDERER))
    return trace


def windows_plugins(*options, steps="load one.dll\nrun\nunload\nload two.dll\nrun\n", status=0):
    def record(weft):
        windows = on_windows(weft)
        for name in ("one", "two"):
            build_for_windows(windows, "windows/named_plugin.cpp", f"{name}.dll", "-shared",
                              f"-DBUILD={name}", link=None)
        host = build_for_windows(windows, "windows/plugin_host.c", "host.exe", link=None)
        return windows.record(host, options=options, input=steps, status=status)
    return record


KINDS = {
    "zones": scene("zones", "--no-sample"),
    "busy": scene("busy", "--no-sample"),
    "async": scene("async", "--no-sample"),
    "samples": scene("samples"),
    "user-samples": scene("samples", prefix=AS_ORDINARY_USER),
    "timer-samples": without_perf("samples"),
    "waits": scene("waits", "--waits"),
    "blocking-calls": scene("waits", "--waits", prefix=AS_ORDINARY_USER),
    "locks": scene("waits", "--no-sample", "--locks"),
    "vulkan": vulkan,
    "counters": scene("samples", "--counters"),
    "heap": scene("heap", "--no-sample", "--heap"),
    "memory": scene("heap", "--heap"),
    "sampled-heap": scene("heap", "--no-sample", "--heap-sample", "4k"),
    "calls": scene("calls", "--no-sample", "--calls", "qsort,strcmp,close,puts,exit",
                   "--call-stacks"),
    "gl": gl,
    "processes": scene("processes"),
    "stalls": scene("flood", "--no-sample", "--buffer", "16k"),
    "killed-recorder": killed_recorder,
    "flight": scene("hitch", "--no-sample", "--heap", "--trigger", "main>150ms",
                    "--around", "35ms"),
    "cut": cut,
    "period": period,
    "deadlock": deadlock,
    "script": script,
    "tracy": lambda weft: weft.record("./tracy_newer_marks", options=["--no-sample"]),
    "imported-json": imported("phases.json"),
    "imported-perf": imported("perf.txt"),
    "stripped-functions": functions,
    "symbolized": symbolized(functions),
    "windows-marks": windows_marks,
    "windows-samples": windows_plugins(),
    "windows-heap": windows_plugins("--no-sample", "--heap"),
    "windows-gl": windows_gl,
    "windows-crash": windows_plugins("--no-sample", steps="run\n", status=5),
    "windows-symbolized": symbolized(windows_plugins("--heap")),
}


def prepare():
    FOLDER.mkdir()
    FOLDER.chmod(0o1777)
    run(["cmake", "--install", BUILD, "--prefix", FOLDER, "--strip"])
    for source, flags in [
            ("fixture_scenes.c", ["-lweft"]), ("deny_syscall.c", []), ("hung.c", []),
            ("gl_scene.c", ["-lweft", "-lOpenGL", "-lEGL"]),
            ("tracy_newer_marks.cpp", ["-DTRACY_ENABLE", f"-I{FOLDER}/include/weft/compat",
                                       "-lweft", "-lstdc++"]),
            ("inlined_calls.cpp", ["-lweft", "-fno-exceptions", "-Wl,--build-id=none",
                                   "-finstrument-functions",
                                   "-finstrument-functions-exclude-function-list=add"])]:
        run(["gcc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-ffile-prefix-map={PROGRAMS}/=",
             f"-fdebug-prefix-map={FOLDER}=.", f"-I{FOLDER}/include", PROGRAMS / source,
             f"-L{FOLDER}/lib", f"-Wl,-rpath,{FOLDER}/lib", *flags, "-o", Path(source).stem],
            cwd=FOLDER)
    (FOLDER / "symbols").mkdir()
    shutil.copy(FOLDER / "inlined_calls", FOLDER / "symbols")
    run(["strip", FOLDER / "inlined_calls"])
    return Weft(FOLDER, FOLDER, FOLDER)


def add(weft, label, kind):
    listing = FIXTURES / f"{label}.json"
    stored = (json.loads(listing.read_text()) if listing.exists() else
              {"columns": {table: " ".join(names) for table, names in
                           present_columns(weft).items()}, "traces": {}})
    recorded = KINDS[kind](weft).path
    foreign = [path for path in paths_in(recorded) if not path.startswith(SYSTEM_FOLDERS)]
    assert not foreign, f"the {kind} trace names {foreign}"
    columns = {table: names.split() for table, names in stored["columns"].items()}
    stored["traces"][kind] = content_of(Trace(weft, recorded), columns)
    shutil.copyfile(recorded, FIXTURES / f"{label}-{kind}.weft")
    listing.write_text(json.dumps(stored, indent=1) + "\n")


def main(label, *kinds):
    os.umask(0o022)
    try:
        weft = prepare()
        for kind in kinds or KINDS:
            if not (FIXTURES / f"{label}-{kind}.weft").exists():
                add(weft, label, kind)
    finally:
        wine.shut_down()
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
