"""Runs the cmocka programs of tests/unit."""
import pytest

from harness import BUILD, ROOT, run


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c")))
def test_unit(name, tmp_path):
    result = run([BUILD / "unit" / name], cwd=tmp_path, timeout=None)
    assert "[  PASSED  ]" in result.stderr
