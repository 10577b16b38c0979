"""weft view and record --view: starting, stopping, and what the server refuses."""
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from harness import (AS_ORDINARY_USER, BUILD, PROGRAMS, ROOT, SANITIZED, finish, run, start,
                     wait_until)
from trace_format import Sketch
from viewing import Client, needs_page, viewing

pytestmark = needs_page
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.fixture
def trace(weft):
    sketch = Sketch()
    sketch.zone(sketch.thread("main"), "work", 10, 90)
    return sketch.save(weft, 100)


def test_only_the_page_with_the_token_may_ask(trace):
    with viewing(trace) as client, viewing(trace) as other:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", client.url.geturl())
        page = client.send("", method="GET")
        assert page.status == 200 and "main.js" in page.text
        assert "default-src 'none'" in page.getheader("Content-Security-Policy")
        assert "unsafe" not in page.getheader("Content-Security-Policy")
        for path in ["/", "/main.js", "/api/trace", other.url.path, client.url.path[:-2] + "/"]:
            assert client.send(path).status == 403, path
        for host in ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80", ""]:
            assert "wrong Host" in client.send("api/trace", Host=host).text
        for origin in ["null", "http://evil.example", f"http://{other.url.netloc}"]:
            assert "wrong Origin" in client.send("api/trace", Origin=origin).text
        tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
        assert client.send("api/trace", **tunnel).status == 200
        assert client.send("", method="PUT").status == 405
        assert client.send(trace.path.name, method="GET").status == 404
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", client.url.port))


def test_listens_where_it_is_told(weft, trace):
    with viewing(trace, "--listen", "127.0.0.2") as client:
        assert client.url.hostname == "127.0.0.2" and client.ask("trace")["end_ns"] == 100
        taken = weft.run("view", trace.path, "--listen", "127.0.0.2", "--port", client.url.port,
                         status=1)
        assert "in use" in taken.stderr and not taken.stdout


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "give one trace file"),
    (["missing.weft"], 1, "cannot open missing.weft"),
    (["/etc/passwd"], 1, "not a weft trace"),
    (["1.weft", "--base", "missing.weft"], 1, "cannot open missing.weft"),
    (["1.weft", "--port", "70000"], 2, "--port"),
    (["1.weft", "--listen", "here"], 1, "no IPv4 address"),
    (["1.weft", "--source", "1.weft"], 2, "not a folder"),
])
def test_wrong_usage(weft, trace, words, status, message):
    assert message in weft.run("view", *words, status=status).stderr


def test_the_browser_gets_a_ticket_that_serves_this_user_once(weft, trace):
    browser, log = weft.folder / "browser", weft.folder / "log"
    browser.write_text(f'#!/bin/sh\necho "$1" >> {log}\n')
    browser.chmod(0o755)
    env = {"BROWSER": str(browser)}
    with viewing(trace, "--no-open", env=env), viewing(trace, env=env) as client:
        wait_until(lambda: log.exists() and log.read_text())
        [url] = log.read_text().split()
        assert client.url.path.strip("/") not in url
        ticket = Client(url)
        if AS_ORDINARY_USER:
            ask = f"import http.client as h; c = h.HTTPConnection('{ticket.url.netloc}'); " \
                f"c.request('GET', '{ticket.url.path}'); print(c.getresponse().status)"
            assert run([*AS_ORDINARY_USER, sys.executable, "-c", ask], cwd="/").stdout == "403\n"
        reply = ticket.send("", method="GET")
        assert (reply.status, reply.getheader("Location")) == (303, client.url.path)
        assert ticket.send("", method="GET").status == 403


def test_bad_parameters_are_named(trace):
    with viewing(trace) as client:
        for route, parameters, message in [
                ("cells", {"pixels": 10**6}, "pixels"), ("cells", {"from": 5, "to": 5}, "earlier"),
                ("cells", {"zones": "1-2"}, "triples"), ("zones", {"threads": "x"}, "threads"),
                ("zones", {"to": 2**62}, "to:"), ("flame", {"profile": "x"}, "profile"),
                ("report", {"kind": "x"}, "unknown report"), ("explain", {"start": 3}, "no such"),
                ("explain", {"layer": "frames", "depth": 99}, "no such"), ("x", {}, "no route")]:
            assert message in client.refusal(route, **parameters)[1]
        assert not client.ask("zones", threads=4000000000)["zones"]
        assert not client.ask("cells", zones="4000000000-0-9", frames="7-7-8")["rows"]
        root = client.ask("flame", profile="zones")["functions"][0]["id"]
        assert client.ask("flame", profile="zones", focus=f"{root}-5-5")["focus_depth"] == 1


def test_sql_only_reads_and_has_limits(weft, trace):
    with viewing(trace, "--sql-limit", "200ms") as client:
        assert "time limit of 200 ms" in client.refusal("sql", sql=ENDLESS.format("max(i)"))[1]
    with viewing(trace) as client:
        for sql in ["ATTACH 'new.db' AS new", "DROP TABLE zones", "VACUUM INTO 'new.db'"]:
            assert client.refusal("sql", sql=sql)[0] == 400
        assert not (weft.folder / "new.db").exists()
        assert "memory" in client.refusal("sql", sql="SELECT length(randomblob(900000000))")[1]
        assert client.ask("sql", sql="SELECT 0" + " + 1" * 990)["rows"] == [[990]]
        endless = client.ask("sql", sql=ENDLESS.format("i"))
        assert (len(endless["rows"]), endless["has_more"]) == (1000, True)
        assert client.ask("sql", sql=f"SELECT {2**63 - 1}")["rows"] == [[str(2**63 - 1)]]


def test_a_slow_question_holds_up_nothing_and_can_be_replaced(trace):
    slow = urlencode({"sql": ENDLESS.format("max(i)"), "channel": "a", "turn": 1})
    with ThreadPoolExecutor() as pool, viewing(trace, "--sql-limit", "100s") as client:
        pending = pool.submit(client.send, "api/sql", slow)
        assert client.ask("cells", zones="1-0-1")["rows"] and not pending.done()
        wait_until(lambda: client.ask("sql", sql="SELECT 1", channel="a", turn=2)
                   and pending.done())
        assert pending.result().status == 409


def test_source_only_of_named_files_in_allowed_folders(weft):
    work, outside = weft.folder / "work", weft.folder / "work-outside"
    for folder in work, outside:
        folder.mkdir()
        (folder / "a.c").write_text(folder.name)
    (work / "unnamed.c").touch()
    (work / "link.c").symlink_to(outside / "a.c")
    os.mkfifo(work / "pipe.c")
    refused = ["link.c", "pipe.c", ".", "gone.c", "../work-outside/a.c", str(outside / "a.c")]
    sketch = Sketch()
    for file in ["a.c", str(work / "a.c"), *refused]:
        sketch.add("sites", name="zone", file=file)
    trace = sketch.save(weft)
    with viewing(trace, cwd=work) as client:
        for file in "a.c", work / "a.c":
            assert client.ask("source", file=file)["text"] == "work"
        for file in ["unnamed.c", "", *refused]:
            assert client.refusal("source", file=file)[0] == 403, file
    with viewing(trace, "--source", outside, cwd=work) as client:
        assert client.ask("source", file=outside / "a.c")["text"] == "work-outside"


def test_source_is_found_in_a_checkout_that_moved(weft):
    work = weft.folder / "work"
    for name in "src/a.c", "a.c", "malloc.c", "../secret.c":
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(name)
    (work / "link.c").symlink_to(work / "../secret.c")
    found = {"/gone/app/src/a.c": "src/a.c", "/gone/app/a.c": "a.c", "../src/a.c": "src/a.c",
             "C:\\app\\src\\a.c": "src/a.c"}
    refused = ["./malloc/malloc.c", "/gone/../secret.c", "/gone/link.c", "/gone/src/"]
    sketch = Sketch()
    for file in [*found, *refused]:
        sketch.add("sites", name="zone", file=file)
    with viewing(sketch.save(weft), cwd=work) as client:
        for file, name in found.items():
            source = client.ask("source", file=file)
            assert (source["text"], source["moved_to"]) == (name, str(work / name))
        for file in refused:
            assert client.refusal("source", file=file)[0] == 403, file


def test_a_zones_relative_file_has_the_samples_of_its_whole_path(weft):
    shutil.copy(PROGRAMS / "std_threads.cpp", weft.folder)
    run(["g++", "-O2", "-g", "std_threads.cpp", f"-I{weft.prefix}/include", f"-I{PROGRAMS}",
         f"-L{weft.prefix}/lib", f"-Wl,-rpath,{weft.prefix}/lib", "-lweft"], cwd=weft.folder)
    trace = weft.record("./a.out")
    assert trace.value("SELECT DISTINCT file FROM zones") == (
        "std_threads.cpp")
    with viewing(trace, cwd=weft.folder) as client:
        lines = client.ask("source", file="std_threads.cpp")["lines"]
        assert lines == client.ask("source", file=weft.folder / "std_threads.cpp")["lines"] != []


def test_follows_a_file_that_grows_or_is_replaced(trace):
    whole = trace.path.read_bytes()
    trace.path.write_bytes(whole[:-70])
    with viewing(trace) as client:
        assert (client.ask("trace")["finished"], client.ask("zones")["count"]) == (False, 0)
        before = client.ask("version", unfinished=1)
        trace.path.write_bytes(whole)
        assert not before["live"] and client.ask("version")["version"] > before["version"]
        assert (client.ask("trace")["finished"], client.ask("zones")["count"]) == (True, 1)
        trace.path.write_bytes(b"something else")
        client.ask("version")
        assert "not a weft trace" in client.refusal("trace")[1]


def record_with_view(weft, trace, script):
    recorder = start([weft.binary, "record", "--view", "-o", trace.path, "sh", "-c", script],
                     env={"BROWSER": "true"}, stdin=subprocess.PIPE)
    line = next(line for line in recorder.stderr if "view" in line)
    assert "viewing at" in line, finish(recorder, timeout=1)
    return recorder, Client(line.split()[-1])


def test_record_view_leaves_the_program_its_streams_and_status(weft, trace):
    recorder, client = record_with_view(weft, trace, "read word; echo $word; exit 7")
    assert client.ask("version", unfinished=1)["live"]
    assert client.ask("trace")["counts"]["zones"] == 0, "it shows the file's earlier trace"
    print("hello", file=recorder.stdin, flush=True)
    assert recorder.stdout.read() == "hello\n"
    wait_until(lambda: client.ask("version") and client.ask("trace")["finished"])
    assert len(client.ask("trace")["processes"]) == 1
    recorder.send_signal(signal.SIGINT)
    assert finish(recorder).returncode == 7


def test_the_live_viewer_ends_with_its_recorder(weft, trace):
    recorder, client = record_with_view(weft, trace, "read word")
    os.killpg(recorder.pid, signal.SIGKILL)
    finish(recorder)  # returns once the viewer has closed standard error too
    failed = weft.run("record", "--view", "no-such-program", status=127)
    assert "viewing" not in failed.stderr
    assert "regular file" in weft.run("record", "--view", "-o", "/dev/null", "true",
                                      status=125).stderr


@pytest.mark.skipif(SANITIZED, reason="is the same in every build")
@pytest.mark.parametrize("setting, cause", [
    ("WEFT_NODE=OFF", "install nodejs"),
    pytest.param("WEFT_NPM=/bin/false", "with a network", marks=pytest.mark.slow)])
def test_the_build_goes_on_without_node_or_network(weft, setting, cause):
    result = run(["cmake", "-S", ROOT, "-B", weft.folder, "-G", "Ninja", f"-D{setting}",
                  f"-DWEFT_ENGINE={BUILD}/engine/engine.wasm"])
    assert "weft view will not work" in result.stderr
    run(["ninja", "-C", weft.folder, "src/tool/server/CMakeFiles/weft_server.dir/assets.c.o"])
    assert cause in (weft.folder / "src" / "tool" / "server" / "assets.c").read_text()
