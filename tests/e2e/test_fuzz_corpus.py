"""Gives each fuzz target its seeds, and the inputs with which it once found a fault."""
import pytest

from fixture_content import FIXTURES
from harness import BUILD, ROOT, run

FUZZ = ROOT / "tests" / "fuzz"


@pytest.mark.parametrize("name", sorted(path.stem[5:] for path in FUZZ.glob("fuzz_*.c")))
def test_the_corpus_finds_no_fault(name):
    inputs = sorted((FUZZ / "corpus" / name).iterdir())
    if name == "trace":
        inputs += sorted(FIXTURES.glob("*.weft"))
    # The limit makes a fault of each huge allocation, where the sanitizer is there to see it.
    result = run([BUILD / "fuzz" / f"fuzz_{name}", *inputs],
                 env={"ASAN_OPTIONS": "max_allocation_size_mb=64:hard_rss_limit_mb=2048"})
    assert inputs and result.stderr.endswith(f"replayed {len(inputs)}\n")
