"""One pass over each source and each command in a guest, for every kind of machine."""
import json
import re

from calling import VERSIONS, call_counts
from sampling import MS, samples_of, within
from test_attach_hooks import blocks


def check_the_whole_tool(guest):
    guest.add("cpu_family.c")
    guest.add("wait_kinds.c", guest.machine.prefix / "lib/libweft.a")
    guest.add("probed.c", "-ldl")
    guest.add("unaware.c", "-ldl")
    guest.run("""
        unchanged family '--sample 250' /programs/cpu_family
        weft record -o waits.weft --waits --locks --heap --calls usleep wait_kinds \\
            > waits.said 2>&1
        unchanged shapes '--no-sample --probe weigh' probed shapes
        sysctl -q -w kernel.perf_event_paranoid=2
        su user -c 'ulimit -l 0; weft record -o small.weft --sample 250 cpu_family' \\
            > /dev/null 2> small.said
        serve unaware v; read -r answer <&4
        attach heap --heap --locks; tell grow; tell contend; detach; tell progress; finish
        weft query family.weft --format json "SELECT count(*) AS n FROM samples
            WHERE stack IN (SELECT stack FROM stacks WHERE function REGEXP '^in_w')" > counted
        weft annotate family.weft spin --asm > annotated 2> /dev/null
        weft view waits.weft --no-open > url 2> view.said & viewer=$!
        until [ -s url ] || ! kill -0 $viewer; do sleep 0.2; done
        wget -q -O page $(cat url); wget -q -O served "$(cat url)api/report?kind=zones"
        kill $viewer; wait $viewer""")
    family = samples_of(guest.trace("family"))
    for function in "in_main_thread", "in_worker", "in_child", "after_exec":
        own = within(family, function)
        assert own and all(sample.complete for sample in own), function
    assert guest.trace("family").value("SELECT max(by_timer) FROM samples") == 0
    assert within(samples_of(guest.trace("small")), "in_worker"), guest.trace("small").said
    assert guest.trace("small").value("SELECT max(by_timer) FROM samples") == 0

    waits = guest.trace("waits")
    zones = {zone["name"]: zone for zone in waits.report_json("zones")["zones"]}
    assert 55 * MS < zones["nap"]["blocked_ns"] <= zones["nap"]["total_ns"]
    assert "usleep < nap" in waits.report("waits") and call_counts(waits)["usleep"] >= 3
    assert guest.trace("shapes").value("SELECT result FROM calls WHERE name = 'weigh'") == -464
    heap = guest.trace("heap")
    assert blocks(heap).get("grow_cache") == (1000, 1_000_000), heap.said
    assert "hold_ledger" in heap.report("locks")

    assert json.loads(guest.text("counted")) == [{"n": len(within(family, "in_worker"))}]
    assert re.search(r" (cmp|subs?) .*burn.h", guest.text("annotated"))
    assert "<script" in guest.text("page")
    served = json.loads(guest.text("served"))["report"]["zones"]
    assert {zone["name"] for zone in served} == set(zones)


def add_exits(guest):
    """A C++ program that leaves calls by exceptions, longjmp and cancellation."""
    called = guest.add("called.c", "-shared", "-fPIC", VERSIONS, "-Wl,-soname,called")
    guest.add("call_exits.cpp", called, "-rdynamic", "-Wl,-rpath,/programs")
