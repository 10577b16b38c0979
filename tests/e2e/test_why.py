"""weft why, on programs whose critical path is known."""
import random
import socket
import subprocess
import sys

import pytest

from explaining import causes, in_each_setting, main_cause, prefix, why  # noqa: F401
from harness import AS_ORDINARY_USER, BUILD, needs, release_only, run
from sampling import MS, needs_perf
from test_idle import POSTGRES

WAITS = ["--waits"]


@in_each_setting
def test_each_kind_of_wait_leads_to_whoever_ended_it(weft, prefix):  # noqa: F811
    trace = weft.record(weft.compile("handoffs.c"), options=WAITS, prefix=prefix)
    names = list(trace.zone_counts())
    assert len(names) == 19
    for name in names:
        answer = why(trace, "--zone", name)
        assert causes(answer).get(("sleep", "culprit"), 0) > 20 * MS, name
        assert not prefix or answer["inferred_ns"] > 20 * MS, name
    assert ("waiting for the lock `table`, held by `helper`, which slept in `culprit` (handoffs.c:"
            in why(trace, "--zone", "mutex")["story"])
    found = dict(trace.rows("""
        SELECT name, kind || ' ' || coalesce(target, '') FROM zones JOIN waits USING (thread)
        WHERE waits.start_ns BETWEEN zones.start_ns AND end_ns AND NOT preempted AND kind NOT NULL
        GROUP BY name HAVING max(waits.dur_ns) > 0"""))
    for name, start in {"mutex": "lock table", "pipe": "pipe pipe:[", "stdio": "pipe pipe:[",
                        "TCP": "socket 127.0.0.1:", "Unix socket": "socket service",
                        "child": "child", "eventfd": "pipe eventfd"}.items():
        assert found[name].startswith(start), name


def random_graph(seed, workers=5, tasks=14):
    """The scripts, and for each task those that it waits for."""
    draw = random.Random(seed)
    scripts, needed, owners, edges = [[] for _ in range(workers)], {}, {}, 0
    for task in range(tasks):
        worker = draw.randrange(workers)
        own = [earlier for earlier in range(task) if owners[earlier] == worker][-1:]
        others = [earlier for earlier in range(task) if owners[earlier] != worker]
        others = draw.sample(others, min(len(others), draw.randrange(3)))
        for other in others:
            script = scripts[owners[other]]
            place = next(i for i, word in enumerate(script) if word.startswith(f"t{other}:"))
            script.insert(place + 1, f"p{edges}")
            scripts[worker].append(f"w{edges}")
            edges += 1
        scripts[worker].append(f"t{task}:{draw.randrange(10, 45)}")
        needed[task], owners[task] = own + others, worker
    return [" ".join(script) for script in scripts], needed


@release_only
@in_each_setting
@pytest.mark.parametrize("seed", range(4))
def test_a_random_graph_of_tasks(weft, prefix, seed):  # noqa: F811
    scripts, needed = random_graph(seed)
    trace = weft.record(weft.compile("task_graph.c"), *scripts, options=WAITS, prefix=prefix)
    ends = {int(name[1:]): end_ns for name, end_ns in trace.rows("SELECT name, end_ns FROM zones")}
    # Where two end at nearly one time either is right, and the rest is not checked.
    expected, candidates, is_whole = set(), list(ends), True
    while candidates and is_whole:
        *others, last = sorted(candidates, key=ends.get)
        is_whole = not others or ends[last] - ends[others[-1]] > 3 * MS
        expected |= {f"t{last}"} if is_whole else set()
        candidates = needed[last]
    found = {name for (state, name), dur_ns in causes(why(trace)).items()
             if state == "sleep" and dur_ns > 5 * MS}
    assert found == expected if is_whole else found > expected


@in_each_setting
def test_the_example_names_the_janitor_and_not_the_hottest_function(weft, prefix):  # noqa: F811
    program = weft.compile(BUILD.parents[1] / "examples/store.c", name="store")
    trace = weft.record(program, options=WAITS, prefix=prefix)
    slowest = why(trace, "--zone", "request")
    assert slowest["dur_ns"] == trace.value("SELECT max(dur_ns) FROM zones")
    assert main_cause(slowest) == ("running", "compact")
    assert "which waited for the lock `table`, held by `janitor`" in slowest["story"]
    assert {change["name"] for change in slowest["changes"][:2]} == {"compact", "table"}
    tail = why(trace, "--zone", "request", "--slowest", "2")
    compact, = (cause for cause in tail["causes"] if cause["name"] == "compact")
    assert tail["count"] == 2 and compact["typical_ns"] == 0 < compact["mean_ns"]
    assert why(trace, "--zone", "request", "--above", "20ms")["count"] == trace.value(
        "SELECT count(*) FROM zones WHERE dur_ns > 20e6")
    # The janitor sleeps without the lock, and that delays nobody.
    assert ("sleep", "janitor") not in causes(why(trace))
    assert len(weft.run("why", trace.path, "--zone", "request").stdout.splitlines()) < 32


@release_only
@pytest.mark.parametrize("shape, lighter", [
    ("pipeline", 0.71), ("fork_join", 0.79), ("convoy", 0.52), ("around_convoy", 0.98),
    ("phases", 0.8), ("queue", 0.7), ("bystander", 1), ("client_server", 0.65),
    ("brief_waits", 0.52), ("wait_group", 0.8)])
def test_a_prediction_is_what_the_change_gives(weft, shape, lighter):
    """`lighter` is the share of the time that is left, by arithmetic. `make bench` measures it."""
    trace = weft.record(weft.compile("shapes.c"), shape, "100", options=WAITS,
                        prefix=AS_ORDINARY_USER)
    answer = why(trace, "--faster", "tuned=50%")
    assert answer["predicted_dur_ns"] / answer["dur_ns"] == pytest.approx(lighter, abs=0.13)
    if shape == "convoy":
        answer = why(trace, "--faster", "ledger=50%")
        assert answer["predicted_dur_ns"] / answer["dur_ns"] == pytest.approx(lighter, abs=0.13)


@needs("make")
@in_each_setting
def test_a_build_needs_no_option(weft, prefix):  # noqa: F811
    shapes = weft.compile("shapes.c", name="shapes")
    (weft.folder / "Makefile").write_text(
        f"link: slow brief other; {shapes} job 51\nslow: header; {shapes} job 202\n"
        f"header:; {shapes} job 103\nbrief:; {shapes} job 14\nother:; sleep 0.2\n")
    trace = weft.record("make", "-sj3", prefix=prefix, env={"MAKEFLAGS": ""})
    answer = why(trace, "--faster", "shapes=80%")
    chain = [row["command"].split()[-1] for row in answer["commands"] if "job" in row["command"]]
    assert chain == ["103", "202", "51"]
    assert answer["dur_ns"] - answer["predicted_dur_ns"] == pytest.approx(150 * MS, abs=60 * MS)
    assert "Record with --waits" in answer["notes"][-1]
    report = trace.report_json("processes")
    assert {row["name"]: row["count"] for row in report["programs"]} == {
        "make": 1, "shapes": 4, "sleep": 1}
    assert [row["depth"] for row in report["tree"]] == [0] + [1] * 5
    assert sum(row["cpus"] * row["dur_ns"] for row in report["parallelism"]) == pytest.approx(
        report["cpu_ns"], abs=1000)


@needs_perf
@needs("taskset")
def test_a_neighbour_that_takes_the_cpu_is_named(weft):
    shapes, hog = weft.compile("shapes.c"), weft.compile("shapes.c", name="hog")
    trace = weft.record("taskset", "-c", "0", "sh", "-c",
                        f"{hog} job 300 busy & exec {shapes} job 150 busy")
    assert causes(why(trace))["preempted", "hog"] > 80 * MS
    assert trace.value("""SELECT sum(dur_ns) FROM waits JOIN threads
                          ON threads.thread = preempted_by WHERE name = 'hog'""") > 80 * MS


def test_frames_spans_flows_and_fibers(weft):
    trace = weft.record(weft.compile("delayed_work.c"), options=WAITS, prefix=AS_ORDINARY_USER)
    for option, name in [("--frame", "main"), ("--span", "load"), ("--flow", "job"),
                         ("--zone", "on fiber")]:
        assert main_cause(why(trace, option, name)) == ("sleep", "decode"), name
    first_ns = trace.value("SELECT min(start_ns) FROM frames")
    assert why(trace, "--frame", "main", "--at", f"{first_ns + 1}ns")["start_ns"] == first_ns
    assert f"weft why {trace.path} --frame main" in trace.report("frames")
    assert f"weft why {trace.path}" in trace.report("summary")
    cut = weft.new_trace()
    weft.run("cut", trace.path, "--from", f"{first_ns}ns", "-o", cut.path)
    assert main_cause(why(cut, "--span", "load")) == ("sleep", "decode")


@release_only
@needs(POSTGRES / "pgbench")
def test_pgbench_waits_for_the_backend_that_has_the_row(weft):
    (weft.folder / "hold.sql").write_text(
        "BEGIN; UPDATE one SET n = n + 1; SELECT pg_sleep(0.05); COMMIT;".replace("; ", ";\n"))
    login = f"-h {weft.folder} -U weft postgres"
    run([*AS_ORDINARY_USER, POSTGRES / "initdb", "-N", "-U", "weft", "data"], cwd=weft.folder)
    trace = weft.record("sh", "-c", f"""
        {POSTGRES}/postgres -D data -k {weft.folder} -h '' -F 2> log &
        until {POSTGRES}/psql -qc 'CREATE TABLE one AS SELECT 0 AS n' {login} 2> /dev/null; do
            sleep 0.1; done
        {POSTGRES}/pgbench -n -c 3 -j 3 -t 4 -f hold.sql {login}; kill -INT $!; wait""",
                        options=WAITS, prefix=AS_ORDINARY_USER)
    answer = why(trace, "--thread", "pgbench")
    assert main_cause(answer)[0] == "sleep" and answer["causes"][0]["share"] > 0.5
    assert any("the row lock, held by `postgres`" in step["text"] for step in answer["steps"])
    assert any(".s.PGSQL." in row["name"] for row in trace.report_json("io")["targets"])


@release_only
@needs("/usr/sbin/nginx")
def test_nginx_in_front_of_a_slow_backend(weft):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    paths = "".join(f"{kind}_temp_path .;"
                    for kind in "client_body proxy fastcgi uwsgi scgi".split())
    (weft.folder / "nginx.conf").write_text(
        f"daemon off; pid pid; events {{}} http {{ access_log off; {paths} server {{ "
        f"listen unix:{weft.folder}/front; "
        f"location / {{ proxy_pass http://127.0.0.1:{port}; }} }} }}")
    (weft.folder / "backend.py").write_text(f"""
import os, socket, subprocess, time
server = socket.create_server(("127.0.0.1", {port}))
nginx = subprocess.Popen(["/usr/sbin/nginx", "-p", ".", "-e", "log", "-c", "nginx.conf"])
client = subprocess.Popen(["{weft.compile("unix_client.c")}", "front"])
def render_page():
    time.sleep(0.2)
    return b"HTTP/1.0 200 OK\\r\\nContent-Length: 0\\r\\n\\r\\n"
connection = server.accept()[0]
connection.recv(9999)
connection.send(render_page())
client.wait()
nginx.terminate()
nginx.wait()""")
    trace = weft.record(sys.executable, "backend.py", options=WAITS, prefix=AS_ORDINARY_USER,
                        stdin=subprocess.DEVNULL)
    answer = why(trace, "--zone", "request")
    assert main_cause(answer) == ("sleep", "render_page")
    assert "waiting for `nginx` (pid" in answer["story"] and "for `python3" in answer["story"]
