"""What the README and docs/ name exists, and they name all that a user can type."""
import re

from harness import ROOT
from trace_format import Sketch

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
ALL_TEXT = "\n".join(PAGES.values())
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
OPTION = r"(?<![\w-])--[a-z][a-z-]*"
OPTIONS_OF_OTHER_TOOLS = {"--vapidir", "--perf-basic-prof", "--perf-prof"}


def page(name):
    return PAGES[ROOT / "docs" / name]


def text_of(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def links_of(text):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", text))


def anchors_of(text):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", FENCED.sub("", text), re.MULTILINE)}


def inline_code():
    return re.findall(r"`([^`]+)`", FENCED.sub("", ALL_TEXT))


def listed(help_text):
    """The commands or the reports of a help text."""
    return re.findall(r"^  (?!help)([a-z]+)  ", help_text, re.MULTILINE)


def options_by_command(weft):
    return {command: set(re.findall(rf"^  .{{4}}({OPTION})", weft.run("help", command).stdout,
                                    re.MULTILINE)) - {"--help"}
            for command in listed(weft.run("help").stdout)}


def test_links_resolve():
    for path, text in PAGES.items():
        for file, anchor in links_of(text):
            target = (path.parent / file).resolve() if file else path
            assert target.exists(), f"{path.name}: {file}"
            assert not anchor or anchor in anchors_of(PAGES[target]), f"{path.name}: #{anchor}"


def test_the_readme_links_every_page():
    linked = {ROOT / file for file, _ in links_of(PAGES[ROOT / "README.md"])}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_files_and_tests_that_are_named_exist():
    tests = text_of("tests/e2e/*.py")
    for code in inline_code():
        if re.fullmatch(r"(src|tests|scripts|examples|bench|bindings|cmake|docs)/[\w./-]*", code):
            assert any(ROOT.glob(re.sub(r"\b[A-Z]{2,}\b", "*", code))), code
        elif re.fullmatch(r"test_\w+\.py", code):
            assert (ROOT / "tests/e2e" / code).exists()
        elif re.fullmatch(r"test_\w+", code):
            assert f"def {code}(" in tests, code


def test_every_command_and_option_is_documented(weft):
    options = options_by_command(weft)
    assert "--heap" in options["record"]
    for command, names in options.items():
        rows = "".join(re.findall(rf"^\| `weft {command}\b.*", page("command-line.md"),
                                  re.MULTILINE))
        assert rows, command
        text = page("command-line.md") + "".join(page(file) for file, _ in links_of(rows) if file)
        assert names - set(re.findall(OPTION, text)) == set(), command


def test_commands_and_options_that_are_named_exist(weft):
    options = options_by_command(weft)
    # From the source, since the help of one system lacks the options of another.
    source = text_of("src/tool/cli/**/*.[ch]")
    known = {f"--{name}" for name in re.findall(r'\{"([a-z-]+)", ', source)}
    of_other_systems = known - set().union(*options.values())
    reports = listed(weft.run("help", "report").stdout)
    lines = inline_code() + "".join(FENCED.findall(ALL_TEXT)).splitlines()
    for line in lines:
        if line.startswith("--"):
            assert set(re.findall(OPTION, line)) <= known | OPTIONS_OF_OTHER_TOOLS, line
        for command, rest in re.findall(r"(?:^|[|;&]|do|sudo|HOST)\s*weft (?!help)([a-z]+)"
                                        r"(.*?)(?= -- | [|&#]|;|$)", line):
            assert command in options, line
            assert set(re.findall(OPTION, rest)) <= options[command] | of_other_systems, line
            kind = re.match(r" ([a-z]+)( |$)", rest)
            assert command != "report" or not kind or kind[1] in reports, line


def test_every_report_and_its_tables_are_documented(weft):
    for report in listed(weft.run("help", "report").stdout):
        refusal = weft.run("report", report, "FILE", "--format=csv", "--table=?", status=2).stderr
        *tables, last = re.split(", | or ", re.search(r"is not (.*) \(see", refusal)[1])
        assert last == "losses"
        assert f"| `{report}` | `{'`, `'.join(tables)}` |" in page("reports.md"), report


def test_every_query_runs(weft):
    trace = Sketch().save(weft)
    queries = re.findall(r"```sql(.*?)```", ALL_TEXT, re.DOTALL)
    queries += re.findall(r"weft query \S+ '(SELECT.*)'", ALL_TEXT)
    assert queries
    for query in queries:
        trace.query(query)


def test_macros_and_variables_are_those_of_the_source():
    documented = set(re.findall(r"WEFT_\w+", ALL_TEXT))
    macros = re.findall(r"^#define (WEFT_\w+?[A-Z])(?:_DYNAMIC)?\(", text_of("include/weft.h*"),
                        re.MULTILINE)
    variables = re.findall(r'getenv\("(WEFT_\w+)', text_of("src/**/*.c"))
    assert macros and variables
    assert set(macros + variables) - documented == set()
    source = text_of("include/**/*.h*", "src/**/*.[ch]", "CMakeLists.txt", "cmake/**/*.*",
                     "bindings/rust/build.rs", "tests/e2e/*.py", "scripts/*", "bench/*.py")
    assert documented - set(re.findall(r"WEFT_\w+", source)) == set()


def test_every_route_is_documented():
    routes = set(re.findall(r'\{"(\w+)", route_', text_of("src/tool/server/routes.c")))
    documented = re.findall(r"^\| (`.*?) \|", page("viewer.md").partition("## Routes")[2],
                            re.MULTILINE)
    assert routes | {"version", "stop"} == set(re.findall(r"\w+", " ".join(documented)))
