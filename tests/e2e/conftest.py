import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")
import harness  # noqa: E402


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("WEFT_SLOW_TESTS"):
        pytest.skip("slow: `make test-slow` runs it")


@pytest.fixture(scope="session")
def installation():
    """The build, installed outside the checkout where an ordinary user can run it."""
    os.umask(0o022)
    root = Path(tempfile.mkdtemp(prefix="weft-test-"))
    root.chmod(0o755)
    (root / "programs").mkdir()
    harness.run(["cmake", "--install", harness.BUILD, "--prefix", root / "prefix"])
    yield root
    shutil.rmtree(root)


@pytest.fixture
def weft(installation):
    folder = Path(tempfile.mkdtemp(dir=installation))
    folder.chmod(0o777)
    yield harness.Weft(installation / "prefix", installation / "programs", folder)
    shutil.rmtree(folder)
