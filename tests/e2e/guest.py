"""Runs a script as root in a QEMU guest, where the whole machine is the test's own."""
import base64
import io
import platform
import re
import shutil
import tarfile

import pytest

from harness import BUILD, ROOT, run

KERNEL = BUILD.parent / "guest" / "vmlinuz"
needs_guest = pytest.mark.skipif(
    platform.machine() != "x86_64" or not KERNEL.exists()
    or not all(map(shutil.which, ["qemu-system-x86_64", "busybox", "cpio"])),
    reason="needs qemu-system-x86, busybox, cpio and scripts/fetch-guest-kernel")
ARM_ROOT = BUILD.parent / "guest" / "arm64"
needs_arm_guest = pytest.mark.skipif(
    not ARM_ROOT.exists()
    or not all(map(shutil.which, ["qemu-system-aarch64", "aarch64-linux-gnu-g++", "cpio"])),
    reason="needs qemu-system-arm, g++-aarch64-linux-gnu, cpio and scripts/fetch-arm64-root")

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/weft/bin:/programs:/bin
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
mount -t cgroup2 none /sys/fs/cgroup
cd /out; sh /script </dev/null >log 2>&1
echo BEGIN; tar -cz . | base64; echo END
poweroff -f
"""


class ThisMachine:
    """The installed weft, on a kernel for the processor that runs the tests."""
    busybox = shutil.which("busybox")
    emulator = ["qemu-system-x86_64", "-cpu", "max", "-kernel", KERNEL]
    console = "ttyS0"

    def __init__(self, prefix):
        self.prefix = prefix

    def libraries_of(self, program):
        """Each as its path in the guest, and its file."""
        found = re.findall(r"(/\S+) \(0x", run(["ldd", program], status=None).stdout)
        return [(path[1:], path) for path in found]


class ArmMachine:
    """All of weft but the viewer's page, built for aarch64."""
    busybox = ARM_ROOT / "bin/busybox"
    console = "ttyAMA0"

    def __init__(self, prefix):
        self.prefix, build = prefix, ARM_ROOT.parent / "aarch64"
        self.emulator = ["qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on",
                         "-kernel", next(ARM_ROOT.glob("boot/vmlinuz-*"))]
        run(["cmake", "-S", ROOT, "-B", build, "-G", "Ninja", "-DWEFT_VIEWER=OFF",
             "-DWEFT_WERROR=ON", f"-DWEFT_ENGINE={BUILD}/engine/engine.wasm",
             f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/aarch64-linux.cmake",
             f"-DCMAKE_SYSROOT={ARM_ROOT}"])
        run(["cmake", "--build", build], timeout=900)
        run(["cmake", "--install", build, "--prefix", prefix])

    def libraries_of(self, program):
        found = [("lib/ld-linux-aarch64.so.1", ARM_ROOT / "lib/ld-linux-aarch64.so.1")]
        for name in re.findall(r"NEEDED.*\[(lib.*)\]", run(["readelf", "-d", program]).stdout):
            for file in ARM_ROOT.glob(f"**/lib/aarch64-linux-gnu/{name}"):
                found += [(f"lib/{name}", file), *self.libraries_of(file)]
        return found


def run_in_guest(weft, script, programs, machine=None):
    """Returns a folder with what the script has left in its own, and its output as `log`."""
    def copy_with_libraries(program, to):
        for path, file in [(to, program), *machine.libraries_of(program)]:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, root / path)

    machine = machine or ThisMachine(weft.prefix)
    root, results = weft.folder / "root", weft.folder / "results"
    for name in "proc sys dev out tmp".split():
        (root / name).mkdir(parents=True)
    shutil.copytree(machine.prefix / "lib", root / "weft/lib", symlinks=True)
    copy_with_libraries(machine.prefix / "bin/weft", "weft/bin/weft")
    copy_with_libraries(machine.busybox, "bin/busybox")
    for program in programs:
        copy_with_libraries(program, f"programs/{program.name}")
    (root / "script").write_text(script)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    run(["sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0 > ../initrd"], cwd=root)
    output = run([machine.emulator[0], "-smp", "2", *machine.emulator[1:], "-nographic",
                  "-no-reboot", "-nic", "none", "-m", "768", "-initrd", weft.folder / "initrd",
                  "-append", f"console={machine.console} quiet loglevel=0 panic=-1 mitigations=off"]
                 ).stdout
    packed = re.search(r"BEGIN\s(.*)\sEND", output, re.DOTALL)
    assert packed, output
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(packed[1]))) as archive:
        archive.extractall(results)
    return results
