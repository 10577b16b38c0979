"""CI cannot pass by skipping."""
import pytest

from harness import ROOT, run


@pytest.mark.parametrize("ci, outcome, last_line", [
    ("true", "", "2 passed, 0 failed"),
    ("true", '<skipped message="slow: `make test-slow` runs it"/>', "1 passed, 0 failed"),
    ("true", '<skipped message="perf events are denied here"/>', "1 passed, 1 failed"),
    ("", '<skipped message="perf events are denied here"/>', "1 passed, 0 failed"),
    ("", "<failure/>", "1 passed, 1 failed"), ("", "<error/>", "1 passed, 1 failed")])
def test_the_sum(tmp_path, ci, outcome, last_line):
    results = tmp_path / "results.xml"
    results.write_text(
        f'<testsuite><testcase name="a"/><testcase name="b">{outcome}</testcase></testsuite>')
    result = run([ROOT / "scripts/count_tests.py", results], env={"CI": ci},
                 status=int(last_line.endswith("1 failed")))
    assert result.stdout.splitlines()[-1] == last_line


@pytest.mark.parametrize("last_run, last_line", [
    ("", "1 passed, 0 failed"), ("<failure/>", "0 passed, 1 failed")])
def test_a_test_that_ran_again_counts_once(tmp_path, last_run, last_line):
    results = tmp_path / "results.xml"
    results.write_text(
        f'<testsuite><testcase name="a"/><testcase name="a">{last_run}</testcase></testsuite>')
    result = run([ROOT / "scripts/count_tests.py", results], status=int(bool(last_run)))
    assert result.stdout.splitlines()[-1] == last_line


def test_a_run_that_left_no_results_fails(tmp_path):
    run([ROOT / "scripts/count_tests.py", tmp_path / "none.xml"], status=1)
