"""Litmus tests of the table of memory order in docs/protocol.md, under Arm's rules.

Emulators keep this machine's stronger order, so every order that Arm allows is tried here instead.
Arm makes a store visible to all other cores at once. So a run is an interleaving, in which a thread
may do its accesses in any order, except that it keeps:

- two accesses of one place, and all around a full fence;
- what follows an acquire, what precedes a release, and a release before an acquire.

Dependencies would keep more, and are not relied on. Each access has the order that its statement in
the source has.
"""
import functools
import itertools
import re
from typing import NamedTuple

import pytest

from harness import ROOT


class Access(NamedTuple):
    place: str  # or "" for a fence
    stores: bool = False  # it stores 1, where all starts as 0
    order: str = "RELAXED"


def is_kept(first, second):
    acquires = [not access.stores and access.order in ("ACQUIRE", "SEQ_CST")
                for access in (first, second)]
    releases = [access.stores and access.order in ("RELEASE", "SEQ_CST")
                for access in (first, second)]
    return (not first.place or not second.place or first.place == second.place
            or acquires[0] or releases[1] or (releases[0] and acquires[1]))


def orders_of(thread):
    for order in itertools.permutations(range(len(thread))):
        if not any(is_kept(thread[later], thread[earlier]) for at, earlier in enumerate(order)
                   for later in order[at + 1:] if later < earlier):
            yield tuple(thread[index] for index in order)


@functools.cache
def results_of(threads, stored=frozenset()):
    """Each is the places whose loads gave 1. No test loads a place twice."""
    results = set() if any(threads) else {frozenset()}
    for number, thread in enumerate(threads):
        if thread:
            access, rest = thread[0], (*threads[:number], thread[1:], *threads[number + 1:])
            seen = {access.place} & stored if not access.stores else set()
            after = stored | {access.place} if access.stores else stored
            results |= {result | seen for result in results_of(rest, after)}
    return results


def can_see_only(places, *threads):
    return any(frozenset(places) in results_of(orders)
               for orders in itertools.product(*map(orders_of, threads)))


def order_in(file, statement):
    """The first order that the file names after that text."""
    text = " ".join((ROOT / "src" / file).read_text().split())
    found = re.search(r"__ATOMIC_(\w+)|stlxr|stxr", text[text.index(statement) + len(statement):])
    return found[1] or {"stlxr": "RELEASE", "stxr": "RELAXED"}[found[0]]


def load(place, *source):
    return Access(place, False, order_in(*source) if source else "RELAXED")


def store(place, *source):
    return Access(place, True, order_in(*source) if source else "RELAXED")


def fence(*source):
    return Access("", False, order_in(*source))


RUNTIME, DRAIN = "inprocess/runtime/", "tool/record/drain/"
SWAP = ("common/arch/aarch64/arch.h", "arch_local_swap")
FREES = ("common/wire/layout.h", "__atomic_store_n(chunk.owner")
CLAIMS = (RUNTIME + "chunks.c", "__atomic_compare_exchange_n(&owners[i]")
READS_WORD = (DRAIN + "decoder.c", "word = __atomic_load_n(&words[chunk->position]")
READS_CURRENT = (DRAIN + "stream.c", "stream->current.word = __atomic_load_n")
CLEARS = (DRAIN + "slots.c", "__atomic_fetch_and(&memory->taken_slots")
BEATS = (DRAIN + "shared.c", "&shared->heartbeat, 1, __ATOMIC_RELAXED)")
TAKES_SLOT = (RUNTIME + "writers.c", "__atomic_fetch_or(taken")

# What must never be all that the loads see, and the threads.
TESTS = {
    "a thread finds the blanks of a chunk that it takes": (
        {"free"}, [store("blank"), store("free", *FREES)], [load("free", *CLAIMS), load("blank")]),
    "the recorder never reads the next lease's word as its own": (
        {"free", "word"}, [load("word"), store("free", *FREES)],
        [load("free"), store("word", *SWAP)]),
    "a word comes after the earlier ones": (
        {"second"}, [store("first"), store("second", *SWAP)],
        [load("second", *READS_WORD), load("first")]),
    "a finished lease is whole": (
        {"current"}, [store("word"), store("current", *SWAP)],
        [load("current", *READS_CURRENT), load("word")]),
    "a signed slot has its identity": (
        {"signature"},
        [store("identity"), store("signature", RUNTIME + "writers.c", "(&slot->signature")],
        [load("signature", DRAIN + "slots.c", "(&slot->signature"), load("identity")]),
    "an ended thread's words are there": (
        {"lock"}, [store("word"), store("lock", "common/os/linux/system.c", "__atomic_store_n((u")],
        [load("lock", "common/os/linux/system.c", "__atomic_load_n((const"), load("word")]),
    "a slot is clear when it is taken again": (
        {"bit"}, [store("clear"), store("bit", *CLEARS)],
        [load("bit", *TAKES_SLOT), load("clear")]),
    "the recorder finds the text of a site that another thread shared": (
        {"entry", "word"},
        [store("text"), store("entry", RUNTIME + "sites.c", "__atomic_store_n(entry")],
        [load("entry"), store("word", *SWAP)], [load("word", *READS_WORD), load("text")]),
    "a new heartbeat shows the chunks that were freed": (
        {"beat"}, [store("free"), store("beat", *BEATS)],
        [load("beat", RUNTIME + "chunks.c", "memory->heartbeat"), load("free")]),
    "no wake-up is lost": (
        set(), [store("waiting"), fence(RUNTIME + "waiting.c", "thread_fence"), load("free")],
        [store("free"), fence(DRAIN + "shared.c", "thread_fence"), load("waiting")]),
}


@pytest.mark.parametrize("name", TESTS)
def test_it_holds_and_needs_each_of_its_orders(name):
    wrong, *threads = TESTS[name]
    assert all(access.order == "SEQ_CST" for thread in threads for access in thread
               if not access.place)
    assert not can_see_only(wrong, *threads)
    for number, thread in enumerate(threads):
        others = threads[:number] + threads[number + 1:]
        for at, access in enumerate(thread):
            weaker = [access._replace(order="RELAXED")] if access.place else []
            if access.order != "RELAXED":
                assert can_see_only(wrong, thread[:at] + weaker + thread[at + 1:], *others), access
