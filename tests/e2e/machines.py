"""Two machines on one wire, made of namespaces: each has its own name, boot id and network."""
import uuid
from pathlib import Path

import pytest

from harness import finish, needs, run, start
from sampling import needs_command

needs_machines = [needs("ip", "nsenter"), needs_command(
    "unshare", "-num", "sh", "-c", "ip link add one type veth peer name two")]


class Machine:
    def __init__(self, folder, name, address):
        self.name, self.address = name, address
        (folder / f"{name}.boot").write_text(f"{uuid.uuid4()}\n")
        self.holder = start(["unshare", "-num", "sh", "-ec", f"""
            hostname {name}
            mount --bind {name}.boot /proc/sys/kernel/random/boot_id
            ip link set lo up; echo; exec sleep infinity"""], cwd=folder)
        assert self.holder.stdout.readline(), finish(self.holder).stderr
        self.prefix = ["nsenter", "-t", self.holder.pid, "-n", "-u", "-m", f"--wd={folder}"]

    def shell(self, script):
        return run([*self.prefix, "sh", "-ec", script])


@pytest.fixture
def machines(weft):
    desk, rack = Machine(weft.folder, "desk", "10.9.0.1"), Machine(weft.folder, "rack", "10.9.0.2")
    desk.shell(f"ip link add wire type veth peer name wire netns {rack.holder.pid}")
    for machine in desk, rack:
        machine.shell(f"ip address add {machine.address}/24 dev wire; ip link set wire up")
    yield desk, rack
    for machine in desk, rack:
        machine.holder.kill()
        finish(machine.holder)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
