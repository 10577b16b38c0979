"""Runs a script as root in a QEMU guest, where the whole machine is the test's own."""
import base64
import io
import platform
import re
import shutil
import tarfile

import pytest

from harness import BUILD, run

KERNEL = BUILD.parent / "guest" / "vmlinuz"
needs_guest = pytest.mark.skipif(
    platform.machine() != "x86_64" or not KERNEL.exists()
    or not all(map(shutil.which, ["qemu-system-x86_64", "busybox", "cpio"])),
    reason="needs qemu-system-x86, busybox, cpio and scripts/fetch-guest-kernel")

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/weft/bin:/programs:/bin
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
mount -t cgroup2 none /sys/fs/cgroup
cd /out; sh /script </dev/null >log 2>&1
echo BEGIN; tar -cz . | base64; echo END
poweroff -f
"""


def copy_with_libraries(program, to, root):
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(program, to)
    for library in re.findall(r"(/\S+) \(0x", run(["ldd", program], status=None).stdout):
        (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library[1:])


def run_in_guest(weft, script, programs):
    """Returns a folder with what the script has left in its own, and its output as `log`."""
    root, results = weft.folder / "root", weft.folder / "results"
    for name in "proc sys dev out tmp".split():
        (root / name).mkdir(parents=True)
    shutil.copytree(weft.prefix / "lib", root / "weft/lib", symlinks=True)
    copy_with_libraries(weft.binary, root / "weft/bin/weft", root)
    copy_with_libraries(shutil.which("busybox"), root / "bin/busybox", root)
    for program in programs:
        copy_with_libraries(program, root / "programs" / program.name, root)
    (root / "script").write_text(script)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    run(["sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0 > ../initrd"], cwd=root)
    output = run(["qemu-system-x86_64", "-nographic", "-no-reboot", "-nic", "none", "-smp", "2",
                  "-m", "768", "-cpu", "max", "-kernel", KERNEL, "-initrd", weft.folder / "initrd",
                  "-append", "console=ttyS0 quiet loglevel=0 panic=-1 mitigations=off"]).stdout
    packed = re.search(r"BEGIN\s(.*)\sEND", output, re.DOTALL)
    assert packed, output
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(packed[1]))) as archive:
        archive.extractall(results)
    return results
