"""No command destroys a file, and what any writes is for its owner alone."""
import os
import re
import stat

import pytest
from harness import AS_ORDINARY_USER, Trace, needs, needs_root, release_only

COMMAND = "SELECT value FROM info WHERE key = 'command'"
SCRIPT = "#!/bin/sh\necho precious\n"

# The fixture `made` has their inputs.
TRACE_WRITERS = {
    "record": lambda out: ["record", "-o", out, "true"],
    "flight": lambda out: ["record", "--last", "1m", "-o", out, "true"],
    "cut": lambda out: ["cut", "in.weft", "--from", "0ns", "--to", "1us", "-o", out],
    "import": lambda out: ["import", "in.json", "-o", out],
    "symbolize": lambda out: ["symbolize", "in.weft", "-o", out],
}
WRITERS = {**TRACE_WRITERS,
           "export": lambda out: ["export", "in.weft", "--format", "chrome", "-o", out]}


@pytest.fixture
def made(weft):
    (weft.folder / "in.json").write_text('[{"ph": "X", "name": "z", "ts": 0, "dur": 5}]')
    weft.run("import", "in.json", "-o", "in.weft")
    return weft


def names(weft):
    return sorted(str(path.relative_to(weft.folder)) for path in weft.folder.rglob("*")
                  if path.is_file() and not path.name.startswith("in."))


def command_in(weft, name):
    return Trace(weft, weft.folder / name).value(COMMAND)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("writer", TRACE_WRITERS)
def test_a_file_that_is_no_trace_is_refused(made, writer):
    (made.folder / "run.sh").write_text(SCRIPT)
    (made.folder / "link").symlink_to("run.sh")
    for name in ("run.sh", "link"):
        result = made.run(*WRITERS[writer](name), status=None)
        assert result.returncode in (1, 125) and "is not a weft trace" in result.stderr
    assert names(made) == ["link", "run.sh"] and (made.folder / "run.sh").read_text() == SCRIPT


@pytest.mark.parametrize("writer", TRACE_WRITERS)
def test_the_previous_trace_is_kept(made, writer):
    made.run("record", "-o", "t", "true", "first")
    made.run("record", "-o", "t", "true", "second")
    assert command_in(made, "t.old") == "true first"
    made.run(*WRITERS[writer]("t"))
    assert names(made) == ["t", "t.old"] and command_in(made, "t.old") == "true second"
    assert command_in(made, "t") != "true second"


def test_a_failed_start_moves_nothing(weft):
    weft.run("record", "true", "first")
    weft.run("record", "true", "second")
    weft.run("record", "no-such-program", status=127)
    assert [command_in(weft, name) for name in names(weft)] == ["true second", "true first"]


def test_file_old_is_no_more_expendable_than_the_output(made):
    made.run("record", "-o", "t", "true")
    (made.folder / "t.old").write_text(SCRIPT)
    assert "t.old exists" in made.run("record", "-o", "t", "true", status=125).stderr
    (made.folder / "in.weft").rename(made.folder / "t.old")
    result = made.run("cut", "t.old", "--from", "0ns", "--to", "1us", "-o", "t", status=2)
    assert "would replace the input" in result.stderr


def test_a_link_and_an_empty_file_are_written_through(weft):
    (weft.folder / "link").symlink_to("real")
    (weft.folder / "empty").touch(0o644)
    for name in ("link", "link", "empty"):
        weft.run("record", "-o", name, "true")
    assert names(weft) == ["empty", "link", "real", "real.old"]
    assert (weft.folder / "link").is_symlink() and mode_of(weft.folder / "empty") == 0o600


def test_an_export_replaces_only_an_export(weft):
    trace = weft.record("sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done")

    def export(format, out="out", **options):
        return weft.run("export", trace.path, "--format", format, "-o", out, **options)

    (weft.folder / "out").write_text(SCRIPT)
    assert "is kept as" in export("chrome").stderr
    for format in ("perfetto", "pprof", "folded", "chrome"):
        export(format)
    assert (weft.folder / "out.old").read_text() == SCRIPT
    (weft.folder / "out").write_text("notes\n")
    assert "out.old exists" in export("chrome", status=1).stderr
    assert "is a weft trace" in export("chrome", weft.record("true").path, status=1).stderr


def test_an_export_to_a_redirected_output_appends(made):
    (made.folder / "log").write_text("before\n")
    with open(made.folder / "log", "a") as log:
        made.run("export", "in.weft", "--format", "folded", "-o", "/dev/stdout", stdout=log)
    assert (made.folder / "log").read_text() == "before\nz 5000\n"


@pytest.mark.parametrize("script, path", [
    ("rm out/t.weft", "out/t.weft"), ("rm -r out", "out/t.weft"),
    ("rm out/t.weft; echo mine > out/t.weft", "out/t-2.weft")])
def test_a_deleted_trace_is_written_again(weft, script, path):
    (weft.folder / "out").mkdir()
    result = weft.run("record", "-o", "out/t.weft", "sh", "-c", script)
    assert "written again" in result.stderr and f"next: weft report {path}\n" in result.stderr
    assert script in command_in(weft, path) and weft.run("report", path).stderr == ""
    assert "mine" not in script or (weft.folder / "out/t.weft").read_text() == "mine\n"


def test_a_trace_that_was_written_over_is_a_failure(weft):
    script = "while [ ! -s trace.weft ]; do sleep 0.05; done; echo mine > trace.weft"
    result = weft.run("record", "sh", "-c", script, status=125)
    assert "another program wrote" in result.stderr and "nothing was lost" not in result.stderr


def test_a_deleted_save_is_written_again(weft):
    script = "kill -USR1 $PPID; while [ ! -s trace.weft ]; do sleep 0.05; done; rm trace.weft"
    weft.run("record", "--last", "1m", "sh", "-c", script)
    assert names(weft) == ["trace.2.weft", "trace.weft"]
    assert "SIGUSR1" in weft.run("report", "trace.weft").stdout


@needs("strace")
@release_only
@pytest.mark.parametrize("writer", WRITERS)
def test_only_a_file_that_replaces_another_is_synced_and_first(made, writer):
    def calls():
        made.run(*WRITERS[writer]("t"), prefix=[
            "strace", "-f", "-o", "in.log", "-e", "trace=fsync,fdatasync,/^rename"])
        return re.findall(r"(sync|rename)\w*\(", (made.folder / "in.log").read_text())

    assert "sync" not in calls()
    calls()
    assert calls()[0] == "sync"


@pytest.mark.parametrize("writer", WRITERS)
def test_a_dash_names_no_file(made, writer):
    result = made.run(*WRITERS[writer]("-"), status=125 if writer in ("record", "flight") else 0)
    assert names(made) == [] and bool(result.stdout) == (result.returncode == 0)


def test_a_dash_reads_a_trace_from_standard_input(made):
    (made.folder / "-").write_text(SCRIPT)
    for command in (["report", "zones", "-"], ["diff", "-", "in.weft"],
                    ["export", "-", "--format", "folded", "-o", "-"],
                    ["symbolize", "-", "-o", "copy"]):
        with open(made.folder / "in.weft") as source:
            made.run(*command, stdin=source)
    made.run("symbolize", "-", status=2)
    assert "standard input" in made.run("report", "leaks", "in.weft", "--suppressions", "-",
                                        status=2).stderr


@pytest.mark.parametrize("name", ["", "missing/", "."])
def test_an_output_needs_a_name(weft, name):
    weft.run("record", "-o", name, "touch", "ran", status=125)
    assert names(weft) == []


@pytest.mark.parametrize("writer", WRITERS)
def test_files_are_for_their_owner_alone(made, writer):
    made.run(*WRITERS[writer]("t"), umask=0)
    assert mode_of(made.folder / "t") == 0o600


def test_the_programs_files_keep_their_permissions(weft):
    weft.run("record", "touch", "own", umask=0o002)
    assert mode_of(weft.folder / "own") == 0o664


@needs_root
@pytest.mark.parametrize("writer", WRITERS)
def test_under_sudo_the_owner_is_the_invoking_user(made, writer):
    for _ in range(2):
        made.run(*WRITERS[writer]("t"), env={"SUDO_UID": "65534", "SUDO_GID": "65534"})
    for path in made.folder.glob("**/t*"):
        assert (path.stat().st_uid, path.stat().st_gid, mode_of(path) & 0o77) == (65534, 65534, 0)
    made.run("report", "t", prefix=AS_ORDINARY_USER)


def test_a_folder_of_runs_leaves_out_the_previous_ones(weft):
    os.mkdir(weft.folder / "runs")
    for _ in range(2):
        weft.run("record", "-o", "runs/1", "true")
    assert "runs: 1 run " in weft.run("diff", "runs", "runs").stdout


@release_only
def test_weft_exe_keeps_the_same_rules(windows):
    weft = windows.weft

    def record(*options, word="", **run_options):
        return windows.run("record", *options, "cmd", "/c", f"rem {word}", **run_options)

    (weft.folder / "run.bat").write_text(SCRIPT)
    assert "is not a weft trace" in record("-o", "run.bat", status=125).stderr
    record("-o", "-", status=125)
    record("-o", "NUL")
    for word in ("first", "second", "third"):
        record("-o", "t", word=word)
    assert "second" in command_in(weft, "t.old") and "third" in command_in(weft, "t")
    windows.run("cut", "t", "--from", "0ns", "--to", "1us", "-o", "run.bat", status=1)
    for _ in range(3):
        windows.run("cut", "t", "--from", "0ns", "--to", "1us", "-o", "piece")
        record("-o", "f", "--last", "1m")
    assert names(weft) == ["f", "f.earlier/1/f", "f.earlier/2/f", "piece", "piece.old", "run.bat",
                           "t", "t.old"]
    assert {mode_of(weft.folder / name) & 0o77 for name in ("t", "piece", "f", "f.earlier")} == {0}


@release_only
def test_weft_exe_writes_a_deleted_trace_again(windows):
    assert "written again" in windows.run("record", "cmd", "/c", "del trace.weft").stderr
    assert names(windows.weft) == ["trace.weft"]
    assert "del trace.weft" in command_in(windows.weft, "trace.weft")


def test_a_list_of_numbers_does_not_pass_for_folded_stacks(weft):
    (weft.folder / "ledger.txt").write_text("rent 100\nfood 250\n")
    trace = weft.record("sh", "-c", "seq 1000000 > /dev/null")
    weft.run("export", trace.path, "--format", "folded", "-o", "ledger.txt")
    assert (weft.folder / "ledger.txt.old").read_text() == "rent 100\nfood 250\n"
