"""weft.exe as a command, under Wine, and its traces on Linux."""
import json
import shutil

import pytest

import viewing
from harness import ROOT, release_only

pytestmark = release_only


@pytest.fixture
def scenes(windows):
    return windows.compile("windows/marked_scenes.c", "-lntdll")


def test_unicode_paths_and_awkward_arguments_arrive_intact(windows, scenes):
    folder = windows.folder / "игра 遊戲 🎮"
    folder.mkdir()
    shutil.copy(scenes, folder / "é ü.exe")
    arguments = ["says_its_line", "日本語 🎮", "", 'a "quoted" word', "ends in \\", "*", "%PATH%",
                 "-o", "--"]
    program, output = f"Z:{folder}/é ü.exe".replace("/", "\\"), f"{folder.name}\\след.weft"
    recorded = windows.run("record", "-o", output, program, *arguments)
    assert recorded.stdout == windows.wine(program, *arguments).stdout
    assert "日本語 🎮" in recorded.stdout and "след.weft" in recorded.stderr
    assert "said" in windows.run("report", "zones", output).stdout
    trace = windows.weft.new_trace()
    (folder / "след.weft").rename(trace.path)
    assert "日本語 🎮" in trace.value("SELECT command FROM processes")


@pytest.mark.parametrize("arguments, status, words", [
    (["missing.exe"], 127, "cannot run missing.exe"),
    (["text.exe"], 126, "cannot run text.exe"),
    (["-o", "no\\such\\folder.weft", "cmd"], 125, "no\\such\\folder.weft"),
    (["--all"], 125, "has no --cgroup")])
def test_what_cannot_be_recorded_is_named_and_spares_the_old_trace(windows, arguments, status,
                                                                   words):
    (windows.folder / "text.exe").write_text("MZ, and no program")
    (windows.folder / "trace.weft").write_text("older")
    assert words in windows.run("record", *arguments, status=status).stderr
    assert (windows.folder / "trace.weft").read_text() == "older"


def test_children_are_recorded_with_their_parents(windows, scenes):
    trace = windows.record("cmd", "/c", f"Z:{scenes}".replace("/", "\\"), "has_children", 40)
    assert trace.zone_counts() == {"parent": 1, "flood": 40 * 200}
    assert trace.rows("SELECT parent, exit_code, command = 'child floods 100' FROM processes") == [
        (None, 0, 0), (1, 0, 0), *[(2, 0, 1)] * 40]


def test_only_the_user_may_open_the_shared_memory(windows, scenes):
    assert windows.record(scenes, "looks_at_the_link").result.stdout.split() == ["user"] * 3


def test_the_flight_recorder_cut_and_diff(windows, scenes):
    trace = windows.record(scenes, "hitches", options=["--trigger", "main>1s", "--around", "100ms"])
    assert trace.zone_counts()["load"] == 1
    assert "load" in windows.run("report", "frames", trace.path).stdout
    start = trace.value("SELECT start_ns FROM zones WHERE name = 'load'")
    cut = windows.weft.new_trace()
    windows.run("cut", trace.path, "--from", f"{start + 1000}ns", "--to", f"{start + 2000}ns",
                "-o", cut.path)
    assert cut.zone_counts() == {"load": 1}
    assert "load" in windows.run("diff", trace.path, cut.path).stdout


def test_a_real_program_opens_in_every_command_and_reports_alike(weft, windows):
    trace = windows.record(windows.compile(ROOT / "examples" / "particles.c", "-pthread"))
    assert trace.value("SELECT count(*) FROM frames") == 240
    for kind in ("zones", "frames", "cpu"):
        there = windows.run("report", kind, trace.path, "--format", "json").stdout
        assert json.loads(there) == trace.report_json(kind)
    assert "sort_by_distance" in trace.report("frames", "--top", "20")
    for form in ("perfetto", "pprof", "folded", "chrome"):
        weft.run("export", trace.path, "--format", form, "-o", form)
    assert "compare_distances" in (weft.folder / "folded").read_text()
    for command in (["import", "chrome"], ["cut", trace.path], ["symbolize", trace.path]):
        made = weft.new_trace()
        weft.run(*command, "-o", made.path)
        assert made.zone_counts() == trace.zone_counts()
    assert "sort_by_distance" in weft.run("diff", trace.path, made.path).stdout
    with viewing.viewing(trace) as client:
        assert "compare_distances" in json.dumps(client.ask("flame", profile="cpu"))
