"""Real servers and the clients that load them, as commands."""
import os
import shutil
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from measure import Command, run

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin/pgbench"), default=Path("/none")).parent
# PostgreSQL does not run as root.
UNPRIVILEGED = ([] if os.geteuid() else
                ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"])


@dataclass
class Server:
    command: Command
    client: Callable[[int], Command]  # which keeps it busy for roughly so many seconds


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def redis(folder: Path) -> Optional[Server]:
    if not shutil.which("redis-server") or not shutil.which("redis-benchmark"):
        return None
    port = str(free_port())
    return Server(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "",
                   "--dir", folder],
                  lambda seconds: ["redis-benchmark", "-p", port, "-t", "set,get", "-r", "100000",
                                   "-n", str(seconds * 40000), "--csv"])


def nginx(folder: Path) -> Optional[Server]:
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program or not shutil.which("ab"):
        return None
    port = free_port()
    (folder / "index.html").write_text("hello\n" * 200)
    paths = "".join(f"{kind}_temp_path {folder};"
                    for kind in "client_body proxy fastcgi uwsgi scgi".split())
    (folder / "nginx.conf").write_text(
        f"daemon off; pid {folder}/pid; worker_processes 2; events {{}} http {{ access_log off; "
        f"{paths} server {{ listen 127.0.0.1:{port}; root {folder}; }} }}")
    return Server([program, "-e", "stderr", "-c", folder / "nginx.conf"],
                  lambda seconds: ["ab", "-q", "-k", "-c", "20", "-n", str(seconds * 50000),
                                   f"http://127.0.0.1:{port}/"])


def postgresql(folder: Path) -> Optional[Server]:
    if not POSTGRES.name:
        return None
    data, login = folder / "data", ["-h", str(folder), "-U", "weft", "postgres"]
    inside: Command = ["env", "-C", folder, *UNPRIVILEGED]
    if not data.exists():
        run([*inside, POSTGRES / "initdb", "-N", "-U", "weft", data])
        run([*inside, POSTGRES / "pg_ctl", "-D", data, "-o", f"-k {folder} -h ''", "-l", "log",
             "start"])
        run([POSTGRES / "pgbench", "-i", "-s", "2", *login])
        run([*inside, POSTGRES / "pg_ctl", "-D", data, "stop"])
    return Server([*inside, POSTGRES / "postgres", "-D", data, "-k", folder, "-h", ""],
                  lambda seconds: [POSTGRES / "pgbench", "-n", "-S", "-c", "4",
                                   "-t", str(seconds * 5000), *login])


SERVERS = {"Redis": redis, "nginx": nginx, "PostgreSQL": postgresql}
