"""What the tests of script frames share."""
import collections

from harness import PROGRAMS

SCRIPTS = PROGRAMS / "scripts"
Frame = collections.namedtuple("Frame", "function line language file")


def line_of(script, comment):
    [number] = [number for number, line in enumerate(script.read_text().splitlines(), 1)
                if line.endswith(f" {comment}")]
    return number


def stacks_of(trace, rows):
    """For each of the rows that the SQL selects, its frames from the outermost."""
    stacks = collections.defaultdict(list)
    for stack, *frame in trace.rows(
            f"SELECT stack, function, line, language, file FROM stacks "
            f"WHERE stack IN (SELECT stack FROM {rows}) ORDER BY stack, depth DESC"):
        stacks[stack].append(Frame(*frame))
    return [stacks[stack] for (stack,) in trace.rows(f"SELECT stack FROM {rows}")]


def names(stack, language=None):
    return [frame.function for frame in stack if language in (None, frame.language)]


def through(stacks, function):
    return [stack for stack in stacks if function in names(stack)]


def last_of(stack, language):
    return [frame for frame in stack if frame.language == language][-1]


def folded(trace, *options):
    """The CPU profile as it is shown: samples by path."""
    text = trace.weft.run("export", trace.path, "--format", "folded", "-o", "-", *options).stdout
    return {tuple(path.split(";")): int(count)
            for path, count in (line.rsplit(" ", 1) for line in text.splitlines())}


def assert_shares_are_the_scripts_own(trace, first, second):
    """The script has printed the share of the first. Its clock calls the kernel."""
    stacks = stacks_of(trace, "samples WHERE NOT in_kernel")
    counts = len(through(stacks, first)), len(through(stacks, second))
    assert sum(counts) > 100
    assert abs(counts[0] / sum(counts) - float(trace.result.stdout)) < 0.08
    assert trace.value("SELECT avg(complete) FROM samples") > 0.97
    return stacks
