import errno
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("guest", "harness", "scripts", "whole_tool", "wine")
import harness  # noqa: E402
import selection  # noqa: E402
import wine  # noqa: E402


# These compare samples and waits with the time that a program meant to spend. That is statistics,
# and depends on the scheduler, so a figure out of bounds is measured again. The count says so.
MEASURING = re.compile(r"test_(annotate|continuous|counters|cpu_books|cpu_runs|everything|go|guides"
                       r"|idle|jit|lua|memory|merge|python|sampling|titles|vulkan_mock|waits|why"
                       r"|first_steps|windows_sampling|without_perf)\.py::")


def pytest_collection_modifyitems(items):
    for item in items:
        if MEASURING.search(item.nodeid):
            item.add_marker(pytest.mark.flaky(reruns=2))
        if selection.LONG.search(item.nodeid):
            item.add_marker(pytest.mark.slow)
    if harness.SANITIZED:
        is_slow_run = bool(os.environ.get("WEFT_SLOW_TESTS"))
        items[:] = [item for item in items if selection.is_chosen_when_sanitized(
            item.nodeid, harness.FINDS_RACES, is_slow_run)]


# Before any other reason, as `make test` does not install what slow tests need.
@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("WEFT_SLOW_TESTS"):
        pytest.skip("slow: `make test-slow` runs it")


def pytest_sessionfinish(session):
    if not hasattr(session.config, "workerinput"):
        wine.shut_down()


@pytest.fixture(scope="session")
def installation():
    """The build, installed outside the checkout where an ordinary user can run it."""
    os.umask(0o022)
    root = Path(tempfile.mkdtemp(prefix="weft-test-"))
    root.chmod(0o755)
    (root / "programs").mkdir()
    harness.run(["cmake", "--install", harness.BUILD, "--prefix", root / "prefix"])
    os.environ["XDG_CACHE_HOME"] = str(root / "cache")
    yield root
    shutil.rmtree(root)


@pytest.fixture
def weft(installation, monkeypatch):
    folder = Path(tempfile.mkdtemp(dir=installation))
    folder.chmod(0o777)
    if harness.FINDS_RACES:  # in files, as a test may kill weft or ignore its status
        monkeypatch.setenv("TSAN_OPTIONS", f"log_path={folder}/race")
    yield harness.Weft(installation / "prefix", installation / "programs", folder)
    reports = "".join(report.read_text() for report in folder.glob("race.*"))
    shutil.rmtree(folder)
    if reports:
        pytest.fail(reports, pytrace=False)


@pytest.fixture(scope="session")
def wine_server():
    wine.boot()


@pytest.fixture
def windows(wine_server, weft):
    return wine.Windows(weft)


@pytest.fixture
def container(weft):
    """A prefix that denies perf events, as most containers do."""
    return [weft.compile("deny_syscall.c", link=None), "perf_event_open", errno.EPERM]


@pytest.fixture
def software_renderer(monkeypatch, installation):
    monkeypatch.setenv("LIBGL_ALWAYS_SOFTWARE", "1")
    monkeypatch.setenv("MESA_SHADER_CACHE_DIR", str(installation / "shaders"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(installation))


@pytest.fixture(scope="module")
def display():
    """The environment that leads to an X server of our own."""
    server = harness.start(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"])
    number = server.stdout.readline().strip()
    assert number, harness.finish(server).stderr
    yield {"DISPLAY": f":{number}", "SDL_VIDEODRIVER": "x11"}
    server.terminate()
    harness.finish(server)
