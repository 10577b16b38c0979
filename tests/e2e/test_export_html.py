"""What weft export --format html writes and refuses. viewer/tests/export.spec.ts opens the page."""
import base64
import hashlib
import os
import re
import stat

import pytest
from harness import Trace, needs, run
from trace_format import ZONES, Sketch
from trace_format import block as block_of

MARKUP = "</script><script>alert(1)</script><!--"
LIMIT = 64 << 20


@pytest.fixture
def trace(weft):
    sketch = Sketch()
    main = sketch.thread(MARKUP)
    for start in range(0, 10000, 1000):
        sketch.zone(main, MARKUP, start, start + 500)
        sketch.sample(main, "main>work", start)
    return sketch.save(weft, 10000)


def export(trace, *options, **run_options):
    return trace.weft.run("export", trace.path, "--format", "html", "-o", "page.html", *options,
                          **run_options)


def block(weft, name):
    page = (weft.folder / "page.html").read_text()
    return base64.b64decode(re.search(rf'id="{name}" data-size="\d+">\n(.*)\n', page)[1])


def trace_in_page(weft):
    (weft.folder / "inner.weft").write_bytes(block(weft, "trace"))
    return Trace(weft, weft.folder / "inner.weft")


def write_source(path, text="int secret;\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def included(result):
    return re.findall(r"included (.*) \(", result.stderr)


def test_the_page_is_private_and_holds_the_trace(weft, trace):
    assert export(trace).stderr == ""
    assert stat.S_IMODE((weft.folder / "page.html").stat().st_mode) == 0o600
    run(["sh", "-c", """sed -n '/id="trace"/{n;p}' page.html | base64 -d > out.weft"""],
        cwd=weft.folder)
    assert (weft.folder / "out.weft").read_bytes() == trace.path.read_bytes()


def test_only_the_pages_own_script_and_style_may_run(weft, trace):
    trace.path = trace.path.rename(weft.folder / "<script>alert(1).weft")
    export(trace)
    page = (weft.folder / "page.html").read_text()
    assert "alert(1)" not in page
    policy = re.search('"Content-Security-Policy" content="(.*?)"', page)[1]
    rules = dict(rule.split(" ", 1) for rule in policy.split("; "))

    def hash_of(tag):
        [text] = re.findall(f"<{tag}>(.*?)</{tag.split()[0]}>", page, re.DOTALL)
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    assert rules["default-src"] == "'none'" and "connect-src" not in rules
    assert rules["script-src"] == hash_of('script type="module"') + " 'wasm-unsafe-eval'"
    assert rules["style-src"] == hash_of("style")


def test_it_replaces_only_an_earlier_export(weft, trace):
    (weft.folder / "page.html").write_text("<!doctype html>\n<p>mine")
    assert "kept as" in export(trace).stderr
    assert export(trace).stderr == ""
    assert (weft.folder / "page.html.old").read_text().endswith("mine")


def test_it_reads_and_writes_streams(weft, trace):
    with open(trace.path, "rb") as source:
        page = weft.run("export", "-", "--format", "html", "-o", "-", stdin=source).stdout
    (weft.folder / "page.html").write_text(page)
    assert block(weft, "trace") == trace.path.read_bytes()


def test_another_tools_file_is_imported(weft):
    (weft.folder / "stacks.txt").write_text("main;work 3\nmain;rest 2\n")
    weft.run("export", "stacks.txt", "--format", "html", "-o", "page.html")
    assert trace_in_page(weft).value("SELECT count(DISTINCT stack) FROM samples") == 2
    assert block(weft, "contents") == b"stacks.txt\0\x18"  # with the size of that file


def test_a_range_is_cut_out(weft, trace):
    export(trace, "--from", "2us", "--to", "5us")
    assert trace_in_page(weft).rows("SELECT start_ns FROM zones") == [(0,), (1000,), (2000,)]
    assert "past the end" in export(trace, "--from", "1s", status=1).stderr


def test_a_large_trace_needs_a_range(weft, trace):
    os.truncate(trace.path, LIMIT + 1)
    refusal = export(trace, status=1).stderr
    assert re.search("a page holds 64.* MiB: choose about .* with --from and --to", refusal)
    assert not (weft.folder / "page.html").exists()
    export(trace, "--to", "5us")
    assert trace_in_page(weft).value("SELECT count(*) FROM zones") == 5


def test_a_large_range_is_refused_without_reading_it(weft, trace):
    padding = block_of(ZONES, [os.urandom(1 << 20)], 1, (6000, 7000))
    content = trace.path.read_bytes()
    trace.path.write_bytes(content[:16] + padding * 65 + content[16:])
    refusal = export(trace, "--from", "5us", status=1).stderr
    assert re.fullmatch("weft: that range has 65.* with --from and --to\n", refusal)
    export(trace, "--to", "5us")


@needs("zstd")
def test_source_is_included_only_on_request(weft, trace):
    write_source(weft.folder / "src/app.c")
    export(trace)
    assert block(weft, "contents") == trace.path.name.encode() + b"\0\0"
    assert included(export(trace, "--with-source")) == ["src/app.c"]
    contents = block(weft, "contents")
    (weft.folder / "app.zst").write_bytes(contents[contents.index(b"\x28\xb5\x2f\xfd"):])
    assert run(["zstd", "-dc", weft.folder / "app.zst"]).stdout == "int secret;\n"


def test_source_must_lie_in_a_source_folder(weft, trace, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    write_source(elsewhere / "src/app.c")
    (weft.folder / "src").symlink_to(elsewhere / "src")
    result = export(trace, "--with-source")
    assert not included(result) and "--source DIR" in result.stderr
    assert included(export(trace, "--with-source", "--source", elsewhere)) == ["src/app.c"]


def test_the_hottest_source_is_included(weft):
    sketch = Sketch()
    main = sketch.thread("main")
    for number in range(1, 104):
        write_source(weft.folder / f"{number}.c")
        location = sketch.add("locations", module=sketch.define("modules", path="app"))
        sketch.add("symbols", location=location, function="f", file=f"{number}.c", line=1)
        sketch.add("samples", thread=main, time_ns=number, weight_ns=number, complete=1,
                   stack=sketch.add("stacks", location=location))
    result = export(sketch.save(weft, 1000), "--with-source")
    assert included(result) == [f"{number}.c" for number in range(103, 3, -1)]
    assert "left out 3 " in result.stderr


@pytest.mark.parametrize("options, fault", [
    ("html --profile cpu", "are for pprof and folded"),
    ("html --from 2s --to 1s", "must be earlier"),
    ("html --source .", "needs --with-source"),
    ("html --with-source --source nowhere", "cannot open nowhere"),
    ("folded --with-source", "is for html"),
])
def test_wrong_usage_is_explained(weft, trace, options, fault):
    assert fault in weft.run("export", trace.path, "-o", "out", "--format", *options.split(),
                             status=2).stderr
