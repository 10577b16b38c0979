#!/usr/bin/python3
"""record_fixtures.py LABEL [KIND...]: adds the traces that tests/fixtures/LABEL-*.weft lacks.

It records with the build in $WEFT_BUILD, or else build/release, and must be run by root.
"""
import errno
import json
import os
import shutil
import signal
import sys
from pathlib import Path

from fixture_content import FIXTURES, content_of, paths_in, present_columns
from harness import (AS_ORDINARY_USER, BUILD, PROGRAMS, ROOT, Trace, Weft, finish, run, wait_until)

# All that a trace can name is copied here, so that it tells nothing of the checkout.
FOLDER = Path("/tmp/weft-fixtures")
SYSTEM_FOLDERS = ("/usr/", "/lib/", "/bin/", f"{FOLDER}/")


def scene(name, *options, **more):
    return lambda weft: weft.record("./fixture_scenes", name, options=options, **more)


def without_perf(name, *options):
    return scene(name, *options, prefix=["./deny_syscall", "perf_event_open", errno.EPERM])


def gl(weft):
    return weft.record("./gl_scene", options=["--no-sample", "--gpu"],
                       env={"LIBGL_ALWAYS_SOFTWARE": "1", "MESA_SHADER_CACHE_DISABLE": "true"})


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


def imported(name):
    def record(weft):
        trace = weft.new_trace()
        shutil.copy(ROOT / "tests" / "fuzz" / "corpus" / "import" / name, FOLDER)
        weft.run("import", name, "-o", trace.path)
        return trace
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
    "heap": scene("heap", "--no-sample", "--heap"),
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
    "imported-json": imported("phases.json"),
    "imported-perf": imported("perf.txt"),
}


def prepare():
    FOLDER.mkdir()
    FOLDER.chmod(0o1777)
    run(["cmake", "--install", BUILD, "--prefix", FOLDER, "--strip"])
    for source, libraries in [("fixture_scenes.c", ["-lweft"]), ("deny_syscall.c", []),
                              ("gl_scene.c", ["-lweft", "-lOpenGL", "-lEGL"])]:
        run(["gcc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-ffile-prefix-map={PROGRAMS}/=",
             f"-fdebug-prefix-map={FOLDER}=.", f"-I{FOLDER}/include", PROGRAMS / source,
             f"-L{FOLDER}/lib", f"-Wl,-rpath,{FOLDER}/lib", *libraries, "-o", Path(source).stem],
            cwd=FOLDER)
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
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
