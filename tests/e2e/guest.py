"""Runs a script as root in a QEMU guest, where the whole machine is the test's own."""
import base64
import dataclasses
import io
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from harness import BUILD, Trace, run

GUESTS = BUILD.parent / "guest"
EMULATORS = {"x86_64": ["qemu-system-x86_64", "-cpu", "max"],
             "aarch64": ["qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on"]}
CONSOLES = {"x86_64": "ttyS0", "aarch64": "ttyAMA0"}

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/weft/bin:/programs:/bin LD_LIBRARY_PATH=/lib64
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
mount -t cgroup2 none /sys/fs/cgroup; ip link set lo up
echo 'user:x:1000:1000::/:/bin/sh' > /etc/passwd; chmod 777 /out /tmp; chmod 755 /
cd /out; sh /script </dev/null >log 2>&1
echo BEGIN; tar -cz . | base64; echo END
poweroff -f
"""
# For scripts. What fails says so in the log.
FUNCTIONS = """
unchanged() { name=$1 options=$2; shift 2
    "$@" > plain; weft record -o $name.weft $options -- "$@" > recorded 2> $name.said
    cmp plain recorded && rm plain recorded || echo "FAILED: $name"; }
serve() { rm -f /tmp/in /tmp/out; mkfifo /tmp/in /tmp/out; "$@" < /tmp/in > /tmp/out & server=$!
    exec 3> /tmp/in 4< /tmp/out; tell hello; }
tell() { echo "$1" >&3; read -r answer <&4 || echo "FAILED: no answer to $1"; }
attach() { name=$1; shift; : > $name.said
    weft record -o $name.weft -p $server "$@" 2> $name.said 3>&- & recorder=$!
    until grep -q 'attached to' $name.said || ! kill -0 $recorder; do sleep 0.2; done; }
detach() { kill $recorder; wait $recorder; }
finish() { exec 3>&- 4<&-; wait $server || echo "FAILED: the server gave $?"; }
set -f
"""


def fetched(pattern):
    found = sorted(GUESTS.glob(pattern))
    if not found:
        pytest.skip(f"needs {GUESTS / pattern}, which `make test-slow` fetches or builds")
    return found[0]


@dataclasses.dataclass
class Machine:
    processor: str
    kernel: Path
    prefix: Path  # of the weft that it runs
    libraries: list  # folders, in order
    compiler_flags: tuple = ()
    emulator_options: tuple = ()

    def libraries_of(self, program, found):
        """Adds each to `found`, by its path in the guest."""
        headers = run(["readelf", "-dl", program], status=None).stdout
        for path in re.findall(r"interpreter: /(.*)\]", headers) + [
                f"lib64/{name}" for name in re.findall(r"NEEDED.*\[(.*)\]", headers)]:
            files = [folder / Path(path).name for folder in self.libraries]
            file = next(filter(Path.exists, files), None)
            if file and path not in found:
                found[path] = file
                self.libraries_of(file, found)


def this_machine(weft):
    """The installed weft and this system's libraries, on Debian's kernel."""
    return Machine("x86_64", fetched("x86_64/boot/vmlinuz-*"), weft.prefix,
                   [Path("/usr/lib/x86_64-linux-gnu")])


def fill_root(root, machine, script, programs):
    for name in "proc sys dev etc out tmp".split():
        (root / name).mkdir(parents=True)
    shutil.copytree(machine.prefix / "lib", root / "weft/lib", symlinks=True)
    files = {"weft/bin/weft": machine.prefix / "bin/weft",
             "bin/busybox": fetched(f"{machine.processor}/**/bin/busybox"),
             **{f"programs/{program.name}": program for program in programs}}
    for file in [*files.values(), *root.glob("weft/lib/weft/*.so")]:
        machine.libraries_of(file, files)
    for path, file in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, root / path)
    (root / "script").write_text(script)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)


def run_in_guest(weft, script, programs, machine=None):
    """Returns a folder with what the script has left in its own, and its output as `log`."""
    machine = machine or this_machine(weft)
    emulator = EMULATORS[machine.processor]
    if not (shutil.which(emulator[0]) and shutil.which("cpio")):
        pytest.skip(f"needs {emulator[0]} and cpio")
    root, results = weft.folder / "root", weft.folder / "results"
    fill_root(root, machine, script, programs)
    run(["sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0 > ../initrd"], cwd=root)
    options = f"console={CONSOLES[machine.processor]} loglevel=2 panic=-1 mitigations=off"
    output = run([*emulator, "-smp", "2", *machine.emulator_options, "-kernel", machine.kernel,
                  "-nographic", "-no-reboot", "-nic", "none", "-m", "1024",
                  "-initrd", weft.folder / "initrd", "-append", options], timeout=600).stdout
    packed = re.search(r"BEGIN\s(.*)\sEND", output, re.DOTALL)
    assert packed, output
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(packed[1]))) as archive:
        archive.extractall(results)
    return results


class Guest:
    """Programs that are built for a machine, and a script that must say nothing."""

    def __init__(self, weft, machine, flags=()):
        self.weft, self.machine, self.programs = weft, machine, []
        self.flags = [*machine.compiler_flags, *flags]

    def add(self, source, *flags, name=None):
        compiler = f"{self.machine.processor}-linux-gnu-{'g++' if source.endswith('pp') else 'gcc'}"
        self.programs.append(self.weft.compile(source, *self.flags, *flags, compiler=compiler,
                                               link=None, name=name or source.split(".")[0]))
        return self.programs[-1]

    def run(self, script):
        self.results = run_in_guest(self.weft, FUNCTIONS + script, self.programs, self.machine)
        said = {file.name: file.read_text() for file in self.results.glob("*.said")}
        assert self.text("log") == "", said

    def text(self, name):
        return (self.results / name).read_text()

    def trace(self, name):
        trace = Trace(self.weft, self.results / f"{name}.weft")
        trace.said = self.text(f"{name}.said")
        return trace
