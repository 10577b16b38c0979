"""weft record --host, through OpenSSH's client and a server in a network namespace of its own."""
import os
import shutil
import signal
import subprocess

import pytest

from harness import BUILD, finish, needs, run, start, wait_until
from machines import is_running, machines, needs_machines  # noqa: F401

pytestmark = [*needs_machines, needs("ssh", "ssh-keygen", "dropbear", "dropbearkey")]
ARGUMENTS = ["two words", "", "it's", '"$HOME"', "`id`;*", "a\nb", "--host", "\udcff\\"]


class Remote:
    def __init__(self, weft, desk):
        self.weft, self.desk = weft, desk
        self.options = ["--host", "root@10.9.0.2", "--host-weft", weft.binary]
        self.env = {"PATH": f"{weft.folder}/bin:{os.environ['PATH']}"}

    def record(self, *command, options=(), **run_options):
        return self.weft.record(*command, options=[*self.options, *options], env=self.env,
                                prefix=self.desk.prefix, **run_options)

    def start(self, *arguments):
        trace = self.weft.new_trace()
        return trace, start([*self.desk.prefix, self.weft.binary, "record", "-o", trace.path,
                             *self.options, *arguments], env=self.env, stdin=subprocess.PIPE)


@pytest.fixture
def remote(weft, machines):  # noqa: F811
    desk, rack = machines
    home, wrapper = weft.folder / "home", weft.folder / "bin" / "ssh"
    (home / ".ssh").mkdir(parents=True)
    wrapper.parent.mkdir()
    run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", weft.folder / "key"])
    shutil.copy(weft.folder / "key.pub", home / ".ssh" / "authorized_keys")
    (home / ".bashrc").write_text("echo Welcome to the rack\n")
    run(["dropbearkey", "-t", "ed25519", "-f", weft.folder / "host_key"])
    wrapper.write_text(f"""#!/bin/sh
        echo $$ > {weft.folder}/ssh.pid
        exec {shutil.which('ssh')} -F none -i {weft.folder}/key -o LogLevel=ERROR -o BatchMode=yes \
            -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null "$@"\n""")
    wrapper.chmod(0o755)
    rack.shell("mount --bind home ~root")
    server = start([*rack.prefix, "dropbear", "-FEs", "-r", weft.folder / "host_key",
                    "-P", weft.folder / "server.pid", "-p", f"{rack.address}:22"])
    assert "Not backgrounding" in server.stderr.readline()
    yield Remote(weft, desk)
    server.terminate()
    server.wait()


def test_arguments_input_output_and_status_arrive_as_they_are(remote):
    text = "".join(f"line {number}\n" for number in range(100000))
    trace = remote.record("sh", "-c", 'printf "<%s>" "$@"; cat; echo trouble >&2; exit 7', "sh",
                          *ARGUMENTS, options=["--label", "version=it's 1.2"], input=text, status=7)
    assert trace.result.stdout == "".join(f"<{word}>" for word in ARGUMENTS) + text
    assert "trouble\n" in trace.result.stderr
    assert trace.value("SELECT name FROM hosts") == "rack"
    assert trace.rows("SELECT key, value FROM labels") == [("version", "it's 1.2")]


def test_a_game_is_recorded_whole(weft, remote):
    program = shutil.copy(BUILD / "examples" / "particles", weft.folder)
    here, there = weft.record(program), remote.record(program)
    assert there.zone_counts() == here.zone_counts() and not there.losses()


def test_a_stripped_program_gets_its_names_here(weft, remote):
    (weft.folder / "symbols").mkdir()
    full = shutil.copy(BUILD / "examples" / "particles", weft.folder / "symbols")
    run(["strip", full, "-o", weft.folder / "particles"])
    trace = remote.record(weft.folder / "particles")
    sql = "SELECT count(*) FROM stacks WHERE function = 'main'"
    assert not trace.value(sql)
    weft.run("symbolize", trace.path, "--symbols", "symbols")
    assert trace.value(sql)


def test_a_dropped_connection_leaves_a_trace_and_the_program(weft, remote):
    trace, recorder = remote.start("sh", "-c", f"""
        echo $$; until [ -e {weft.folder}/dropped ]; do sleep 0.01; done
        seq 1000000 && touch {weft.folder}/survived""")
    pid = int(recorder.stdout.readline())
    wait_until(lambda: "sleep" in weft.run("query", trace.path, "SELECT command FROM processes",
                                           status=None).stdout)
    os.kill(int((weft.folder / "ssh.pid").read_text()), signal.SIGKILL)
    result = finish(recorder)
    assert result.returncode == 125 and "connection to root@10.9.0.2 was lost" in result.stderr
    assert is_running(pid)
    (weft.folder / "dropped").touch()
    wait_until((weft.folder / "survived").exists)
    assert trace.value("SELECT count(*) FROM processes") > 1


def test_an_interrupt_reaches_the_program(remote):
    trace, recorder = remote.start("sh", "-c", "echo ready; exec sleep 100")
    assert recorder.stdout.readline() == "ready\n"
    recorder.send_signal(signal.SIGINT)
    assert finish(recorder).returncode == 128 + signal.SIGINT
    assert trace.value("SELECT max(signal) FROM processes") == signal.SIGINT


def test_a_running_process_is_recorded(remote, machines):  # noqa: F811
    busy = start([*machines[1].prefix, "sh", "-c", "echo; while :; do :; done"])
    try:
        busy.stdout.readline()
        trace, recorder = remote.start("-p", busy.pid, "--duration", "300ms")
        assert finish(recorder).returncode == 0 and busy.poll() is None
    finally:
        busy.kill()
    assert trace.value("SELECT count(*) FROM samples") > 10


def test_the_viewer_follows(remote):
    _, recorder = remote.start("--view", "sh", "-c", "echo ready; exec sleep 100")
    url = next(word for line in recorder.stderr for word in line.split() if "http://" in word)
    assert recorder.stdout.readline() == "ready\n"
    script = ("import sys, urllib.request as u\n"
              "for route in 'version', 'trace': print(u.urlopen(sys.argv[1] + route, b'').read())")
    wait_until(lambda: "sleep 100" in run(
        [*remote.desk.prefix, "python3", "-c", script, url + "api/"], env={"no_proxy": "*"}).stdout)
    wait_until(lambda: recorder.terminate() or recorder.poll() is not None)


def test_a_failure_to_start_keeps_the_old_trace(weft, remote):
    trace = weft.record("true")
    old = trace.path.read_bytes()
    for options, status, cause in [
            ([*remote.options[:3], "/missing", "true"], 125, "--host-weft"),
            ([*remote.options, "/missing"], 127, "/missing"),
            ([*remote.options, "--last", "1m", "true"], 125, "--host")]:
        assert cause in weft.run("record", "-o", trace.path, *options, env=remote.env,
                                 prefix=remote.desk.prefix, status=status).stderr
        assert trace.path.read_bytes() == old


def test_a_closed_pipe_ends_the_program_as_it_would_here(remote):
    _, recorder = remote.start("yes")
    assert recorder.stdout.readline() == "y\n"
    recorder.stdout.close()
    assert recorder.wait(30) == 128 + signal.SIGPIPE


def test_a_signal_to_the_whole_job_spares_the_connection(remote):
    _, recorder = remote.start("sh", "-c", "echo ready; exec sleep 100")
    assert recorder.stdout.readline() == "ready\n"
    os.killpg(recorder.pid, signal.SIGTERM)
    assert finish(recorder).returncode == 128 + signal.SIGTERM
