"""Native code, symbols and stacks in unusual places, and debug files from a server."""
import contextlib
import socket
import time

import pytest

from harness import PROGRAMS, finish, needs, run, start, wait_until
from sampling import as_root_and_user, needs_command, needs_perf, notes_of
from scripts import names, stacks_of, through
from viewing import needs_page, viewing

pytestmark = needs_perf
CALLS = ["run_middle", "middle", "leaf"]


def assert_named_and_whole(trace, outermost="_start"):
    stacks = through(stacks_of(trace, "samples WHERE complete"), "leaf")
    assert len(stacks) >= 0.98 * len(through(stacks_of(trace, "samples"), "leaf")) > 30
    for stack in stacks:
        at = names(stack).index("leaf")
        assert names(stack)[at - 2:at + 1] == CALLS and outermost in (None, names(stack)[0])


def build(weft, *flags):
    return weft.compile("odd_places.c", "-Wl,--build-id", *flags, link=None, name="odd")


def set_debug_file_apart(weft, program, folder):
    build_id = run(["readelf", "-n", program]).stdout.split("Build ID: ")[1].split()[0]
    path = folder / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
    path.parent.mkdir(parents=True)
    run(["objcopy", "--only-keep-debug", program, path])
    run(["strip", program])
    return path


@as_root_and_user
def test_a_library_in_a_memfd(weft, user):
    library = weft.compile("odd_places.c", "-shared", "-fPIC", link=None)
    trace = weft.record(build(weft), "memfd", library, options=["--heap"], prefix=user)
    assert_named_and_whole(trace)
    [stack] = stacks_of(trace, "allocations WHERE size = 4321")
    assert names(stack)[-3:] == CALLS


def test_text_that_was_copied_to_other_pages(weft):
    assert_named_and_whole(weft.record(build(weft), "copied_text"))


def test_text_that_was_copied_before_attaching(weft):
    program, trace = start([build(weft), "copied_text", "on"]), weft.new_trace()
    try:
        program.stdout.readline()
        weft.run("record", "-o", trace.path, "-p", program.pid, "--duration", "200ms")
    finally:
        program.kill()
        finish(program)
    assert_named_and_whole(trace)


@pytest.mark.parametrize("compiler, is_apart", [("gcc", False), ("gcc", True), ("clang", False)])
def test_rules_that_are_only_in_debug_frame(weft, compiler, is_apart):
    program = weft.compile("odd_places.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                           "-Wl,--build-id", "-gz", link=None, compiler=compiler, name="odd")
    assert ".debug_frame" in run(["readelf", "-S", program]).stdout
    if is_apart:
        set_debug_file_apart(weft, program, weft.folder)
    assert_named_and_whole(weft.record(program, "plain", env={"WEFT_DEBUG_PATH": str(weft.folder)}))


@needs("xz")
@pytest.mark.parametrize("is_damaged", [False, True])
def test_names_in_gnu_debugdata(weft, is_damaged):
    program = build(weft)
    run(["objcopy", "--only-keep-debug", program, "whole"], cwd=weft.folder)
    run(["objcopy", "--strip-debug", "whole", "mini"], cwd=weft.folder)
    run(["xz", "mini"], cwd=weft.folder)
    if is_damaged:
        (weft.folder / "mini.xz").write_bytes((weft.folder / "mini.xz").read_bytes()[:-200])
    run(["objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", program],
        cwd=weft.folder)
    trace = weft.record(program, "plain")
    if is_damaged:
        assert trace.report_json("cpu")["functions"][0]["function"].startswith("odd+0x")
    else:
        assert_named_and_whole(trace)


@needs_command("unshare", "--mount", "true")
def test_a_debug_file_inside_the_container(weft):
    program = build(weft)
    set_debug_file_apart(weft, program, weft.folder / "debug")
    script = f"mount --bind {weft.folder}/debug /usr/lib/debug && exec {program} plain"
    assert_named_and_whole(weft.record("unshare", "--mount", "sh", "-c", script))


@pytest.mark.parametrize("scene", ["fiber", "signal_stack"])
def test_another_stack_is_whole_at_its_own_entry(weft, scene):
    assert_named_and_whole(weft.record(build(weft), scene), outermost=None)


@contextlib.contextmanager
def listening():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def client_of(weft, port):
    return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "BROWSER": "true", "no_proxy": "*",
            "DEBUGINFOD_CACHE_PATH": str(weft.folder / "cache")}


@pytest.fixture
def served(weft):
    """A stripped program, and the environment that leads to a server with its debug file."""
    program = build(weft)
    path = set_debug_file_apart(weft, program, weft.folder / "served")
    with listening() as port:
        env = client_of(weft, port)
    server = start(["debuginfod", "-F", "-p", port, "-d", ":memory:", path.parent],
                   env={"DEBUGINFOD_URLS": ""})
    try:
        wait_until(lambda: run(
            ["debuginfod-find", "debuginfo", program], status=None,
            env={**env, "DEBUGINFOD_CACHE_PATH": str(weft.folder / f"{time.time()}")}
        ).returncode == 0)
        yield program, env
    finally:
        server.kill()
        finish(server)


@needs("debuginfod")
def test_record_fetches_debug_files(weft, served):
    program, env = served
    trace = weft.record(program, "plain", env=env)
    assert_named_and_whole(trace)
    assert "debuginfod" not in notes_of(trace)


@needs("debuginfod")
@needs_page
def test_symbolize_and_the_source_view_fetch_them_later(weft, served):
    program, env = served
    trace = weft.record(program, "plain")
    assert not through(stacks_of(trace, "samples"), "leaf")
    weft.run("symbolize", trace.path, env=env)
    assert_named_and_whole(trace)
    source = PROGRAMS / "odd_places.c"
    with viewing(trace, env=env) as client:
        assert client.ask("source", file=source)["text"] == source.read_text()


def test_a_server_that_never_answers_holds_up_no_recording(weft):
    with listening() as port:
        trace = weft.record(build(weft, "-s"), "plain", env=client_of(weft, port), timeout=30)
    assert trace.value("SELECT count(*) FROM samples") > 30
    assert "weft symbolize" in notes_of(trace) and "waiting up to 2 s" in trace.result.stderr
