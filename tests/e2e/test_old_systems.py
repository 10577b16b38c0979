"""The oldest systems, and those that deny an ordinary user perf events."""
import errno
import re
import subprocess

import pytest

from guest import Guest, Machine, fetched, this_machine
from harness import BUILD, ROOT, finish, release_only, run, start
from test_packages import check_installation
from test_without_perf import cpu_ms_in
from whole_tool import check_the_whole_tool

pytestmark = release_only


@pytest.mark.parametrize("cause", [errno.ENOSYS, errno.EPERM], ids=["missing", "denied"])
def test_without_the_newer_system_calls(weft, cause):
    old = [weft.compile("deny_syscall.c", link=None), "newer", cause]
    trace = weft.record(weft.compile("wait_kinds.c"), prefix=old,
                        options=["--waits", "--heap", "--locks"])
    assert "usleep < nap" in trace.report("waits")

    # Its parent does not reap it, and there are no samples to tell of its end.
    server = start([*old, weft.compile("unaware.c", link=None), "v"], stdin=subprocess.PIPE)
    server.stdout.readline()
    trace = weft.new_trace()
    recorder = start([*old, weft.binary, "record", "-o", trace.path, "-p", server.pid, "--heap",
                      "--no-sample"])
    assert "attached" in recorder.stderr.readline()
    server.stdin.write("grow\n")
    server.stdin.close()
    assert finish(recorder).returncode == 0 and server.wait() == 0
    assert trace.value("SELECT count(*) FROM allocations WHERE size = 1000") >= 1000
    assert trace.value("SELECT end_ns FROM processes") is not None


@pytest.fixture(scope="module", params=["x86_64", "aarch64"])
def oldest(request, installation):
    """The tarball, on Debian 11's kernel with glibc 2.28 and nothing else."""
    processor = request.param
    sysroot = BUILD.parent / f"sysroots/{processor}-conda-linux-gnu/sysroot"
    run(["flock", BUILD, ROOT / "scripts/build-tarball", processor], timeout=1800)
    if not sysroot.exists():
        pytest.skip("needs micromamba, for glibc 2.28")
    version = run([BUILD / "bin/weft", "--version"]).stdout.split()[1]
    name = f"weft-{version}-linux-{processor}"
    run(["tar", "-xf", BUILD.parent / f"package/{name}.tar.gz"], cwd=installation)
    builtin = run([f"{processor}-linux-gnu-gcc", "-print-file-name=include"]).stdout.strip()
    return Machine(processor, fetched(f"{processor}-debian11/boot/vmlinuz-*"), installation / name,
                   [sysroot / "lib64"],
                   [f"--sysroot={sysroot}", "-nostdinc", f"-isystem{builtin}",
                    f"-isystem{sysroot}/usr/include", f"-B{sysroot}/usr/lib64",
                    f"-L{sysroot}/usr/lib64", f"-Wl,-rpath-link={sysroot}/lib64"])


@pytest.mark.slow
def test_the_tarball_on_the_oldest_system(weft, oldest):
    for file in oldest.prefix / "bin/weft", *oldest.prefix.glob("lib/**/*.so"):
        needed = re.findall(r"NEEDED.*\[(.*)\]", run(["readelf", "-d", file]).stdout)
        assert [name for name in needed
                if not re.match(r"lib(c|m|dl|pthread|weft-core)\.so|ld-", name)] == []
    check_the_whole_tool(Guest(weft, oldest))
    if oldest.processor == "x86_64":
        check_installation(oldest.prefix, weft.folder)


@pytest.mark.slow
def test_hooks_do_not_pass_for_functions_that_libc_lacks(weft, oldest):
    guest = Guest(weft, oldest)
    guest.add("newer_functions.c", "-ldl")
    guest.run("unchanged asks '--waits --locks' newer_functions; newer_functions > answers")
    assert re.findall(r"\d$", guest.text("answers"), re.MULTILINE) == ["0"] * 7


def check_the_fallback(guest, level):
    guest.add("interruptible.c")
    guest.run(f"""sysctl -q -w kernel.perf_event_paranoid={level}
        su user -c 'weft record -o timer.weft -- interruptible' > failures 2> timer.said
        for step in 0 1 2; do
            su user -c 'weft doctor' > doctor$step
            $(grep -o 'sysctl kernel[a-z_.=0-9]*' doctor$step | head -n 1) > /dev/null
        done
        su user -c 'weft record -o advised.weft --waits -- sleep 0.1' 2> advised.said""")
    trace = guest.trace("timer")
    assert guest.text("failures") == "0 interrupted\n"
    assert f"perf_event_paranoid is {level}" in trace.said
    assert trace.rows("SELECT DISTINCT by_timer FROM samples") == [(1,)]
    larger, smaller = cpu_ms_in(trace, "larger_part"), cpu_ms_in(trace, "smaller_part")
    assert larger / (larger + smaller) == pytest.approx(0.75, abs=0.06)
    assert "has no samples" not in trace.said

    def lacking(step):
        return set(re.findall(r"^no +(\w+ \w+)", guest.text(f"doctor{step}"), re.MULTILINE))
    assert lacking(0) == {"context switches"}
    assert {"kernel frames", "wait stacks"} <= lacking(1) and "context switches" not in lacking(1)
    assert not lacking(2) & {"kernel frames", "wait stacks"}
    assert guest.trace("advised").value("SELECT count(*) FROM waits WHERE origin = 'switch'")


@pytest.mark.slow
@pytest.mark.parametrize("level", [3, 4])
def test_a_desktop_that_denies_perf_events(weft, level):
    check_the_fallback(Guest(weft, this_machine(weft)), level)


@pytest.mark.slow
def test_timers_interrupt_no_call_on_the_oldest_system(weft, oldest):
    check_the_fallback(Guest(weft, oldest), 3)
