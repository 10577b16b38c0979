"""Programs that start in unusual ways run as they do without weft."""
import shutil

import pytest

from harness import ROOT, needs, needs_root, release_only, run

EVERY_HOOK = ["--heap", "--locks", "--waits", "--calls", "*"]
ALLOCATOR = ("SELECT function FROM allocations JOIN stacks USING (stack) "
             "WHERE depth = 0 AND size = 777777")


@pytest.mark.parametrize("sanitizer", ["thread", "address", "leak", "undefined"])
@pytest.mark.parametrize("has_perf", [True, False])
def test_a_sanitizers_program_with_every_hook(weft, container, sanitizer, has_perf):
    program = weft.compile("early_start.c", f"-fsanitize={sanitizer}", link=None)
    if run([program], status=None).returncode:
        pytest.skip(f"-fsanitize={sanitizer} does not work on this kernel")
    trace = weft.record_unchanged(program, options=EVERY_HOOK, prefix=[] if has_perf else container)
    assert trace.losses() == {}
    assert trace.rows(ALLOCATOR) == [("make_block",)]


@pytest.mark.parametrize("flags, link", [
    (["-static"], "static"), (["-static-pie"], "static"), ([], "static"),
    (["-Wl,-z,now"], "shared")])
def test_an_instrumented_ifunc_resolver(weft, flags, link):
    program = weft.compile("early_start.c", "-DRESOLVES", "-finstrument-functions", *flags,
                           link=link)
    trace = weft.record_unchanged(program)
    assert trace.result.stdout == "2\n"
    assert trace.zone_counts().items() >= {"main": 1, "successor": 1, "make_block": 1}.items()


@needs("valgrind")
@pytest.mark.parametrize("has_perf", [True, False])
def test_a_program_under_valgrind(weft, container, has_perf):
    weft.record_unchanged("valgrind", "-q", "--error-exitcode=9", "ls", "/", options=EVERY_HOOK,
                          prefix=[] if has_perf else container)


def test_ldd_does_not_list_the_hooks(weft):
    assert "weft" not in weft.record("ldd", "/bin/true", options=EVERY_HOOK).result.stdout


def test_a_child_of_the_shell_that_became_weft_is_not_waited_for(weft):
    run(["bash", "-c", 'exec "$0" record -o >(cat > piped.weft) true', weft.binary],
        cwd=weft.folder, timeout=30)
    assert "true" in weft.run("report", "piped.weft").stdout


def test_a_program_that_is_given_to_the_loader(weft):
    program = weft.compile("early_start.c", link=None, name="program")
    loader = run(["readelf", "-p", ".interp", program]).stdout.split()[-1]
    trace = weft.record_unchanged(loader, "./program", options=["--heap"])
    assert trace.rows(ALLOCATOR) == [("make_block",)]
    assert "statically linked" not in trace.result.stderr


@needs_root
@pytest.mark.parametrize("start", ["os.execv('/bin/sh', ['sh', '-c', 'echo in'])",
                                   "os.system('echo in')"], ids=["exec", "system"])
def test_a_program_that_is_started_after_a_chroot(weft, start):
    for path in ["/bin/sh", *run(["ldd", "/bin/sh"]).stdout.split()]:
        if path.startswith("/"):
            (weft.folder / "root" / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, weft.folder / "root" / path[1:])
    trace = weft.record_unchanged("/usr/bin/python3", "-c",
                                  f"import os; os.chroot('root'); {start}")
    assert trace.result.stdout == "in\n"
    assert "execv" not in start or "out of its reach" in trace.report("summary")


@release_only
@needs("ld.lld")
def test_hooks_that_were_linked_with_lld(weft):
    build, prefix = weft.folder / "build", weft.folder / "prefix"
    run(["cmake", "-S", ROOT, "-B", build, "-G", "Ninja", "-DWEFT_VIEWER=OFF",
         "-DCMAKE_SHARED_LINKER_FLAGS=-fuse-ld=lld"])
    run(["cmake", "--build", build, "--target", "weft_preload_heap"])
    shutil.copytree(weft.prefix, prefix, symlinks=True)
    for name in "core", "heap":
        shutil.copy(build / f"lib/weft/libweft-{name}.so", prefix / "lib/weft")
    weft.binary = prefix / "bin/weft"
    trace = weft.record_unchanged(weft.compile("early_start.c", link=None), options=["--heap"])
    assert trace.rows(ALLOCATOR) == [("make_block",)]
