"""The whole tree of processes in one trace, and the children that the runtime cannot enter."""
import os
import shutil
import signal
import sys

import pytest

from harness import AS_ORDINARY_USER, both_ways, finish, needs_root, run

ZONES_BY_PROCESS = """
    SELECT z.name, count(*), count(DISTINCT process), max(exit_code) FROM zones z
    JOIN threads USING (thread) JOIN processes USING (process) GROUP BY 1"""


def can_run(*command):
    return run(command, status=None).returncode == 0


needs_namespaces = pytest.mark.skipif(not can_run("unshare", "-Urpfmn", "--mount-proc", "true"),
                                      reason="this user may not make namespaces")


@both_ways
def test_every_way_to_start_a_process(weft, sources):
    trace = weft.record_unchanged(weft.compile("processes.c"), "every_way", options=sources)
    zones = {name: rest for name, *rest in trace.rows(ZONES_BY_PROCESS)}
    assert zones.pop("background", [0])[0] == trace.value("SELECT value FROM counters")
    assert zones == {
        "before": [1000, 1, 0], "around fork": [1, 1, 0], "forked": [1000, 1, 11],
        "raw clone": [1000, 1, 12], "vforked": [1000, 1, 13], "spawned": [1000, 1, 14],
        "system": [1000, 1, 15], "after exec": [1000, 1, 16], "leader": [1, 1, None],
        "execs": [1, 1, None]}
    assert trace.value("SELECT count(DISTINCT pid) FROM processes") == 7
    assert trace.value("SELECT count(*) FROM processes WHERE parent IS NULL") == 1
    assert trace.value("SELECT count(*) FROM processes WHERE untraced IS NOT NULL") == 0
    order = trace.rows("SELECT name FROM zones WHERE name NOT IN ('background', 'around fork') "
                       "GROUP BY 1 ORDER BY min(start_ns)")
    assert [name for name, in order] == ["before", "forked", "raw clone", "leader", "execs",
                                         "after exec", "vforked", "spawned", "system"]
    assert trace.value("SELECT max(start_ns + dur_ns) FROM zones WHERE NOT ended") <= trace.value(
        "SELECT min(start_ns) FROM zones WHERE name = 'after exec'")
    assert trace.losses() == {}


def test_an_exec_ends_open_zones_however_late_the_recorder_sees_it(weft):
    trace, recorder = weft.start_recording(weft.compile("processes.c"), "exec_untraced",
                                           options=["--no-sample"])
    assert recorder.stdout.readline().startswith("ready")
    recorder.send_signal(signal.SIGSTOP)
    recorder.stdin.write("g")
    recorder.stdin.flush()
    assert recorder.stdout.readline() == "replaced\n"
    recorder.send_signal(signal.SIGCONT)
    assert finish(recorder, "\n").returncode == 0
    exec_ns = trace.value("SELECT start_ns FROM processes WHERE untraced IS NOT NULL")
    assert exec_ns >= trace.value("SELECT time_ns FROM messages")
    assert trace.rows("SELECT name, end_ns FROM zones ORDER BY name") == [
        ("execs", exec_ns), ("waits", exec_ns)]


@both_ways
def test_shell_scripts_and_launchers(weft, sources):
    script = '"$0" leaf one 1 | cat; env nice "$0" leaf two 2; exec "$0" leaf three 3'
    trace = weft.record_unchanged("bash", "-c", script, weft.compile("processes.c"),
                                  options=sources)
    assert trace.rows(ZONES_BY_PROCESS) == [("one", 1000, 1, 1), ("three", 1000, 1, 3),
                                            ("two", 1000, 1, 2)]
    assert trace.value("SELECT command FROM processes WHERE exit_code = 2").endswith("leaf two 2")
    assert trace.value("SELECT count(*) FROM processes WHERE untraced IS NOT NULL") == 0


@both_ways
def test_a_daemon_is_recorded_and_its_files_untouched(weft, sources):
    trace = weft.record(weft.compile("processes.c"), "daemonize", weft.folder, options=sources)
    assert trace.rows(ZONES_BY_PROCESS) == [("daemon", 300000, 1, 5)]
    assert [path.read_text() for path in weft.folder.glob("file?")] == ["mine\n"] * 8
    assert "recording the processes that it left" in trace.result.stderr


@pytest.mark.parametrize("options", [[], ["--leave-children"]])
def test_children_outlive_the_recording(weft, options):
    program = weft.compile("processes.c")
    command = f"{program} abandon; status=$?; read -r _ < go; exit $status"
    os.mkfifo(weft.folder / "go")
    trace, recorder = weft.start_recording("sh", "-c", command, options=options)
    assert recorder.stdout.readline().startswith("ready")
    (weft.folder / "go").write_text("\n")
    if not options:
        assert "until Ctrl-C" in recorder.stderr.readline()
        recorder.send_signal(signal.SIGTERM)
    assert recorder.wait(30) == 3
    assert finish(recorder, "").stdout == "orphan done\n"
    assert trace.rows("SELECT name, ended FROM zones") == [("orphan", 0)]
    assert "still running" in trace.report("summary")


@needs_namespaces
@both_ways
def test_children_that_are_each_pid_1(weft, sources):
    trace = weft.record_unchanged(weft.compile("processes.c"), "namespaces", options=sources)
    assert trace.rows("""
        SELECT exit_code, sum(z.name = 'pid 1'), sum(z.name = 'namespace thread') FROM zones z
        JOIN threads USING (thread) JOIN processes USING (process) GROUP BY process
        ORDER BY 1""") == [(21, 100, 10), (22, 200, 10), (23, 300, 10)]
    assert trace.rows("SELECT count(*), count(DISTINCT pid) FROM processes") == [(7, 7)]
    assert trace.value("SELECT count(*) FROM threads") == 10


@needs_namespaces
@both_ways
@pytest.mark.parametrize("namespaces", [["-Urpfm", "--mount-proc"], ["-Urpf"], ["-Ur"]])
def test_exec_inside_namespaces(weft, sources, namespaces):
    trace = weft.record_unchanged("unshare", *namespaces, weft.compile("processes.c"), "leaf",
                                  "inside", "6", options=sources)
    assert trace.rows(ZONES_BY_PROCESS) == [("inside", 1000, 1, 6)]


@needs_root
def test_a_child_without_the_network(weft):
    trace = weft.record_unchanged("unshare", "-n", weft.compile("processes.c"), "leaf", "inside")
    assert trace.zone_counts() == {"inside": 1000}


def setuid_copy(weft):
    program = shutil.copy(weft.compile("hello.c", link=None), weft.folder)
    os.chown(program, 65534, 65534)
    os.chmod(program, 0o4755)
    return [program]


@both_ways
@pytest.mark.parametrize("reason, make", [
    ("scrubbed environment", lambda weft: ["env", "-i", weft.compile("hello.c", link=None)]),
    ("statically linked", lambda weft: [weft.compile("hello.c", "-static", link=None)]),
    ("32-bit", lambda weft: [weft.compile("hello.c", "-m32", link=None)]),
    pytest.param("setuid", setuid_copy, marks=needs_root)])
def test_what_cannot_be_entered_runs_and_is_named(weft, sources, reason, make):
    command = make(weft)
    if reason == "setuid" and os.statvfs(weft.folder).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    trace = weft.record_unchanged("sh", "-c", '"$@"; echo $?', "sh", *command, options=sources)
    [(name, why, code)] = trace.rows(
        "SELECT command, untraced, exit_code FROM processes WHERE untraced IS NOT NULL")
    assert name.endswith("hello") and reason in why and code == 4
    assert reason in trace.report("summary")


@both_ways
def test_a_first_program_that_cannot_be_entered(weft, sources):
    trace = weft.record_unchanged(weft.compile("hello.c", "-static", link=None), options=sources)
    assert trace.rows("SELECT exit_code, untraced FROM processes") == [
        (4, "it is statically linked, so nothing can be preloaded")]


@pytest.mark.parametrize("launcher", [[], ["env", "ASAN_OPTIONS=detect_leaks=0"]])
def test_a_child_built_with_address_sanitizer(weft, launcher):
    program = weft.compile("processes.c", "-fsanitize=address")
    trace = weft.record_unchanged(*launcher, program, "leaf", "sanitized")
    assert trace.zone_counts() == {"sanitized": 1000}


@pytest.mark.parametrize("link", ["static", "shared"])
def test_a_launcher_that_replaces_ld_preload(weft, link):
    trace = weft.record_unchanged("env", "LD_PRELOAD=libm.so.6",
                                  weft.compile("processes.c", link=link), "leaf", "alone")
    assert trace.zone_counts() == {"alone": 1000}


def test_the_users_ld_preload_stays(weft):
    result = weft.record("grep", "-c", "libanl", "/proc/self/maps", env={
        "LD_PRELOAD": "libanl.so.1", "ASAN_OPTIONS": "verify_asan_link_order=0"}).result
    assert int(result.stdout) > 0


@needs_root
@pytest.mark.parametrize("folder", ["public", "private", "with space"])
def test_workers_that_drop_privileges(weft, folder):
    prefix = shutil.copytree(weft.prefix, weft.folder / folder, symlinks=True)
    prefix.chmod(0o700 if folder == "private" else 0o755)
    weft.binary = prefix / "bin" / "weft"
    trace = weft.record_unchanged(weft.compile("processes.c"), "drop_privileges")
    assert trace.zone_counts() == {"forked worker": 1000, "execed worker": 1000}


ASK_FOR_THE_MEMORY = """
import socket, sys
link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
link.connect("\\0weft-" + sys.argv[1])
link.send(int(sys.argv[2], 16).to_bytes(8, sys.byteorder))
print(len(socket.recv_fds(link, 4, 1)[1]))
"""


@needs_root
def test_other_users_can_neither_join_nor_read(weft):
    trace, recorder = weft.start_recording("sh", "-c", 'echo "$WEFT_RECORDER" $$; read -r _')
    invitation, program = recorder.stdout.readline().split()
    pid, descriptor, inode, name, key, password, _ = invitation.split(":")
    ask = [*AS_ORDINARY_USER, sys.executable, "-c", ASK_FOR_THE_MEMORY, name]
    assert run([*ask, key]).stdout == "1\n"
    assert run([*ask, "1234"]).stdout == "0\n"
    for path in (f"/proc/{recorder.pid}/fd/{int(descriptor, 16)}", f"/proc/{program}/environ"):
        assert "denied" in run([*AS_ORDINARY_USER, "head", "-c1", path], status=1).stderr
    guess = ":".join([pid, descriptor, inode, name, "1234", password, ""])
    run([*AS_ORDINARY_USER, weft.compile("processes.c"), "leaf", "intruder"],
        env={"WEFT_RECORDER": guess})
    finish(recorder, "\n")
    assert trace.zone_counts() == {}


def test_a_recording_inside_a_recording(weft):
    inner = weft.new_trace()
    outer = weft.record(weft.binary, "record", "-o", inner.path, weft.compile("processes.c"),
                        "leaf", "inner")
    assert (inner.zone_counts(), outer.zone_counts()) == ({"inner": 1000}, {})
