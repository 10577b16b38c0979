"""Rewrites a Linux recording as the records that Windows' kernel logger would deliver.

A stack there does not say what caused it, and each CPU's records come in buffers of their own.
"""
import itertools
import struct
from collections import defaultdict, namedtuple

from trace_reader import read_rows

PROCESS, THREAD, IMAGE, PROFILE, STACK = 0x3d6fa8d0, 0x3d6fa8d1, 0x2cb15d1d, 0xce1dbfb4, 0xdef2fe46
TICK_NS, TICKS_PER_SECOND = 100, 10**7
ORIGIN = 1000 * TICKS_PER_SECOND
READY, WAITING = 1, 5
STRANGER_PID, STRANGER_TID = 4, 8
SWITCH_CODE, LOOSE_CODE = ("[kernel]", 0xfffff80000001230), ("[generated]", 0x1230)

Record = namedtuple("Record", "ticks cpu provider opcode payload")
Turn = namedtuple("Turn", "start end cpu")
# A stack is a tuple of (module, offset), innermost first.
Sample = namedtuple("Sample", "tid time_ns stack complete in_kernel")
Wait = namedtuple("Wait", "tid time_ns dur_ns preempted cpu stack complete waker woken_ns")
Cause = namedtuple("Cause", "ticks cpu stack")


class Tables:
    def __init__(self, path):
        data = path.read_bytes()
        for table in ("processes", "threads", "modules", "locations", "stacks"):
            setattr(self, table, {row["id"]: row for row in read_rows(data, table)})
        self.samples, self.waits, blocked = list(read_rows(data, "samples")), [], {}
        for row in read_rows(data, "waits"):  # each stretch off the CPU in one piece
            if row["woken"] and row["preempted"]:
                whole = blocked.pop(row["thread"])
                whole["dur_ns"] += row["dur_ns"]
                whole["woken_ns"] = row["time_ns"]
            else:
                self.waits.append(blocked.setdefault(row["thread"], row) if row["woken"] else row)

    def stack(self, id):
        frames = []
        while id:
            location = self.locations[self.stacks[id]["location"]]
            frames.append((self.modules[location["module"]]["path"], location["offset"]))
            id = self.stacks[id]["caller"]
        return tuple(frames)


def rows_of(path):
    """The samples and the ended waits of a trace, each thread's in the order of the file."""
    tables = Tables(path)
    tids = {0: 0, **{id: thread["tid"] for id, thread in tables.threads.items()}}
    samples = [Sample(tids[row["thread"]], row["time_ns"], tables.stack(row["stack"]),
                      row["complete"], row["in_kernel"]) for row in tables.samples]
    waits = [Wait(tids[row["thread"]], row["time_ns"], row["dur_ns"], row["preempted"], row["cpu"],
                  tables.stack(row["stack"]), row["complete"], tids[row["waker"]],
                  row.get("woken_ns"))
             for row in tables.waits if row["ended"]]
    return [sorted(rows, key=lambda row: row.tid) for rows in (samples, waits)]


def wide(text):
    return (text + "\0").encode("utf-16-le")


def ticks_of(time_ns):
    return ORIGIN + time_ns // TICK_NS


def time_of(ticks):
    return (ticks - ORIGIN) * TICK_NS


def pid_of(process):
    return 100000 + 4 * process


def tid_of(thread):
    return 1000 + 4 * thread


def halves_of(stack):
    kernel = tuple(itertools.takewhile(lambda frame: frame[0] == "[kernel]", stack))
    return kernel, stack[len(kernel):]


class Stream:
    """`records`, in order of time, and the `samples` and `waits` that they stand for."""

    def __init__(self, tables, random, splits_stacks=True, switch_stacks=True):
        self.tables, self.random = tables, random
        self.splits_stacks, self.switch_stacks = splits_stacks, switch_stacks
        self.records, self.samples, self.waits = [], [], []
        self.bases = {module["path"]: id << 36 for id, module in tables.modules.items()
                      if module["build_id"]}
        self.waits_by_thread = defaultdict(list)
        for wait in tables.waits:
            if wait["ended"]:
                self.waits_by_thread[wait["thread"]].append(wait)
        self.turns = {id: list(self.turns_of(id)) for id in self.waits_by_thread}
        self.cpus = 1 + max(turn.cpu for turns in self.turns.values() for turn in turns)
        self.add_process(ORIGIN - 1000, STRANGER_PID, 0)
        self.add_thread_record(ORIGIN - 1000, 0, 3, STRANGER_PID, STRANGER_TID, "stranger")
        for id, process in tables.processes.items():
            if process["parent"]:
                self.add_process(ORIGIN - 500 + id, pid_of(id), pid_of(process["parent"]))
            self.add_images(ORIGIN - 500 + id, pid_of(id))
        for id in sorted(self.turns):
            self.add_thread(id)
        self.records.sort(key=lambda record: record.ticks)

    def turns_of(self, id):
        waits = self.waits_by_thread[id]
        ends = [wait["time_ns"] for wait in waits[1:]] + [self.tables.threads[id]["end_ns"]]
        for wait, end_ns in zip(waits, ends):
            yield Turn(ticks_of(wait["time_ns"] + wait["dur_ns"]), ticks_of(end_ns), wait["cpu"])

    def add(self, *fields):
        self.records.append(Record(*fields))

    def add_process(self, ticks, pid, parent):
        self.add(ticks, 0, PROCESS, 1, struct.pack("<QIIIiQ", 2**63, pid, parent, 1, 259, 0))

    def add_images(self, ticks, pid):
        for module in self.tables.modules.values():
            if module["build_id"]:
                base = self.bases[module["path"]]
                self.add(ticks, 0, IMAGE, self.random.choice([3, 10]),
                         struct.pack("<QQIIIIQ4I", base, 1 << 32, pid, 1, 2, 0, base, 0, 0, 0, 0)
                         + wide(f"{module['path']}|{module['build_id']}"))

    def add_thread_record(self, ticks, cpu, opcode, pid, tid, name):
        self.add(ticks, cpu, THREAD, opcode,
                 struct.pack("<II7QI4B", pid, tid, *range(1, 8), 0, 8, 5, 2, 0) + wide(name))

    def add_switch(self, ticks, cpu, new, old, state):
        self.add(ticks, cpu, THREAD, 36,
                 struct.pack("<IIbbBbbbbbII", new, old, 8, 8, 0, 0, 6, 1, state, 0, 0, 0))

    def address_of(self, frame):
        return self.bases.get(frame[0], 0) + frame[1]

    def add_stack(self, cause, stamp, pid, tid, *halves):
        addresses = [self.address_of(frame) + (depth > 0)
                     for half in halves for depth, frame in enumerate(half)]
        self.add(cause.ticks, cause.cpu, STACK, 32,
                 struct.pack(f"<QII{len(addresses)}Q", stamp, pid, tid, *addresses))

    def stack_of(self, row):
        """Every stack of a program on Windows has a user half."""
        kernel, user = halves_of(self.tables.stack(row["stack"]))
        if user and all(frame[0] in self.bases for frame in user):
            return kernel + user, row["complete"]
        return kernel + (LOOSE_CODE,), 0

    def add_wakeup(self, wait, start, end):
        """At the last moment that the waker ran during the wait. Returns its tid and the time."""
        # The waker of a new thread's first wait is its creator, which no record of these names.
        for turn in reversed([] if wait["preempted"] else self.turns.get(wait["waker"], [])):
            ticks = min(turn.end, end) - 1
            if ticks > max(turn.start, start):
                by_interrupt = self.random.random() < 0.2
                self.add(ticks, turn.cpu, THREAD, 50,
                         struct.pack("<Ibbbb", tid_of(wait["thread"]), 1, 1, by_interrupt, 0))
                return 0 if by_interrupt else tid_of(wait["waker"]), time_of(ticks)
        return 0, None

    def add_wait(self, tid, wait, before, turn):
        start = before.end if before else ticks_of(wait["time_ns"])
        if before:
            self.add_switch(start, before.cpu, STRANGER_TID, tid,
                            READY if wait["preempted"] else WAITING)
            self.add_stack(Cause(start, before.cpu, ()), start, STRANGER_PID, STRANGER_TID,
                           [SWITCH_CODE], [LOOSE_CODE])
        self.add_switch(turn.start, turn.cpu, tid, STRANGER_TID, READY)
        stack, complete = self.stack_of(wait)
        stack = (SWITCH_CODE, *stack)
        keeps_stack = self.switch_stacks and not wait["preempted"]
        self.waits.append(Wait(tid, time_of(start), (turn.start - start) * TICK_NS,
                               wait["preempted"], turn.cpu, stack if keeps_stack else (),
                               complete if keeps_stack else 0,
                               *self.add_wakeup(wait, start, turn.start)))
        return [Cause(turn.start, turn.cpu, stack)] if self.switch_stacks else []

    def add_samples(self, tid, rows, turn):
        rows = [row for row in rows if turn.start < ticks_of(row["time_ns"]) < turn.end]
        for number, row in enumerate(rows):
            shares_tick_with_switch = number == 0 and self.random.random() < 0.5
            ticks = turn.start if shares_tick_with_switch else ticks_of(row["time_ns"])
            stack, complete = self.stack_of(row)
            self.add(ticks, turn.cpu, PROFILE, 46,
                     struct.pack("<QII", self.address_of(stack[0]), tid, 1))
            self.samples.append(
                Sample(tid, time_of(ticks), stack, complete, stack[0][0] == "[kernel]"))
            yield Cause(ticks, turn.cpu, stack)

    def add_stacks(self, pid, tid, causes):
        """Causes in a row that are in the kernel from one place may share a late user half."""
        def place_of(causes):
            kernel, user = halves_of(causes[0].stack)
            return user if self.splits_stacks and kernel and len(causes) == 1 else None

        by_tick = [list(group) for _, group in itertools.groupby(causes, lambda c: c.ticks)]
        for user, groups in itertools.groupby(by_tick, place_of):
            run = [cause for group in groups for cause in self.random.sample(group, len(group))]
            is_split = user and self.random.random() < 0.7
            for cause in run:
                halves = halves_of(cause.stack)
                self.add_stack(cause, cause.ticks, pid, tid, *halves[:1 if is_split else 2])
            if is_split:
                self.add_stack(run[-1], self.random.choice(run).ticks, pid, tid, user)

    def add_thread(self, id):
        thread, turns, waits = self.tables.threads[id], self.turns[id], self.waits_by_thread[id]
        pid, tid = pid_of(thread["process"]), tid_of(id)
        samples = [row for row in self.tables.samples if row["thread"] == id]
        self.add_thread_record(ticks_of(waits[0]["time_ns"]), turns[0].cpu, 1, pid, tid, "é𝄞")
        if id % 2:
            self.add(turns[0].start, turns[0].cpu, THREAD, 72,
                     struct.pack("<II", pid, tid) + wide(f"renamed {id}"))
        causes = []
        for wait, before, turn in zip(waits, [None, *turns], turns):
            causes += [*self.add_wait(tid, wait, before, turn),
                       *self.add_samples(tid, samples, turn)]
        self.add_stacks(pid, tid, causes)
        self.add_thread_record(turns[-1].end, turns[-1].cpu, 2, pid, tid, "")

    def delivered(self, records=None):
        """As bytes. Each CPU's buffers keep their order, and come up to a second late."""
        buffers = []
        for cpu in range(self.cpus):
            rest = [record for record in records or self.records if record.cpu == cpu]
            due, lag = 0, self.random.choice([0.001, 0.03, 1])
            while rest:
                count = self.random.randint(1, 60)
                buffer, rest = rest[:count], rest[count:]
                due = max(due, buffer[-1].ticks + self.random.random() * lag * TICKS_PER_SECOND)
                buffers.append((due, buffer))
        return b"".join(
            struct.pack("<QIHBB", record.ticks, record.provider, len(record.payload), record.cpu,
                        record.opcode) + record.payload
            for _, buffer in sorted(buffers, key=lambda pair: pair[0]) for record in buffer)
