"""A second writer of trace files, which gives tests traces with exact times."""
import ctypes
import struct
from collections import defaultdict, namedtuple

MAGIC = b"\x89WEFT\r\n\x1a"
HEADER = struct.Struct("<4sHHIIQqqI")
HEADER_BYTES = HEADER.size + 4
ZONES, HEAP, END = 128, 131, 255

# Each field is a number, a (d)elta, a (r)eal or a (t)ext. test_tables.py checks this list.
EVENT = "time_ns:d thread:d "
TABLES = {
    "info": (1, "key:t value:t"),
    "processes": (2, "id:d pid:d parent:d ending status start_ns:d end_ns:d command:t untraced:t "
                     "blind_spot:t unscanned:t paused_ns resumed_ns host labels:t"),
    "threads": (3, "id:d process:d tid:d ended start_ns:d end_ns:d name:t is_fiber groups_of:d"),
    "sites": (4, "id:d line color name:t file:t function:t location:d"),
    "modules": (5, "id:d path:t build_id:t fingerprint:t pid language"),
    "locations": (6, "id:d module offset"),
    "stacks": (7, "id:d caller:d location"),
    "symbols": (8, "location:d depth inlined line function:t file:t"),
    "pools": (9, "id:d kind sample_bytes name:t"),
    "hosts": (10, "id:d name:t boot_id:t wall_ns monotonic_ns aligned_by:t correction_ns:d "
                  "uncertainty_ns"),
    "code": (11, "id:d module start size machine bytes:t sources:t"),
    "samples": (32, EVENT + "stack complete in_kernel weight_ns:d by_timer cpu_plus_1 event "
                            "event_count:d"),
    "unsampled_time": (33, EVENT + "kernel_ns"),
    "frame_marks": (34, EVENT + "site step"),
    "counters": (35, EVENT + "site value:r"),
    "messages": (36, EVENT + "text:t stack severity:t file:t line"),
    "stalls": (37, EVENT + "site dur_ns"),
    "losses": (38, EVENT + "count kind:t"),
    "waits": (39, EVENT + "preempted dur_ns ended cpu stack complete waker:d origin woken kind "
                          "target object:d also:d"),
    "lock_waits": (40, EVENT + "stack lock:d dur_ns acquired site owner:d taken_at"),
    "lock_releases": (41, EVENT + "stack lock:d taken_at"),
    "blocking_calls": (42, EVENT + "stack dur_ns complete timeout_ns kind target object:d also:d "
                                   "moves_bytes"),
    "wakes": (43, EVENT + "object:d role stack"),
    "io_calls": (44, EVENT + "site dur_ns kind operation bytes channel:d"),
    "calls": (48, EVENT + "site dur_ns inner_ns depth ended stack arguments:t result:t"),
    "gpu_zones": (49, EVENT + "context site kind depth dur_ns api device has_submit queued_ns"),
    "loads": (50, EVENT + "path:t"),
    "fiber_runs": (56, EVENT + "fiber:d dur_ns id:d is_first"),
    "spans": (57, EVENT + "site dur_ns id:d ended end_thread:d text:t"),
    "flow_steps": (58, EVENT + "site id:d step fiber:d"),
    "memory": (59, EVENT + "resident_bytes:d blocks_bytes:d allocator_bytes:d mappings_bytes:d "
                           "stacks_bytes:d variables_bytes:d files_bytes:d shared_bytes:d "
                           "weft_bytes:d other_bytes:d swapped_bytes:d known_blocks"),
    "page_faults": (60, EVENT + "stack count"),
    "frame_images": (61, EVENT + "frames_ago width height png:t"),
    "event_counts": (62, EVENT + "site stack count"),
}
RUNNING, EXITED, KILLED, REPLACED = range(4)

xxhash = ctypes.CDLL("libxxhash.so.0")
xxhash.XXH3_64bits.restype = ctypes.c_uint64


def checksum(data):
    return xxhash.XXH3_64bits(data, ctypes.c_size_t(len(data))) & 0xffffffff


def fields_of(table):
    return [field.partition(":")[::2] for field in TABLES[table][1].split()]


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def zigzag(value):
    return value * 2 if value >= 0 else -value * 2 - 1


def text(value):
    return value.encode(errors="surrogateescape") + b"\0"


def block(kind, columns, count=0, times=(0,), flags=0, track=0):
    payload = varint(len(columns)) + b"".join(varint(len(column)) for column in columns)
    payload += b"".join(varint(len(column)) + column for column in columns)
    header = HEADER.pack(b"wblk", kind, flags, len(payload), track, count, min(times), max(times),
                         checksum(payload))
    return header + struct.pack("<I", checksum(header)) + payload


def encode_column(values, coding):
    if coding == "t":
        return b"".join(text(value or "") for value in values)
    if coding == "r":
        return b"".join(b"\1" + varint(*struct.unpack("<Q", struct.pack("<d", value)))
                        for value in values)
    if coding == "d":
        values = [zigzag(value - previous) for previous, value in zip([0] + values, values)]
    return b"".join(map(varint, values))


def row_block(table, rows):
    columns = [encode_column([row.get(name, 0) for row in rows], coding)
               for name, coding in fields_of(table)]
    return block(TABLES[table][0], columns, len(rows), [row.get("time_ns", 0) for row in rows])


Zone = namedtuple("Zone", "site start_ns end_ns text ended")


def encode_run(thread, zones, columns):
    runs, steps, begins, ends, notes, _, texts = columns
    now = start_ns = min(zone.start_ns for zone in zones)
    open_zones, unnoted, note_count = [], 0, 0
    last = Zone(0, float("inf"), 0, None, True)
    for zone in sorted(zones, key=lambda zone: (zone.start_ns, -zone.end_ns)) + [last]:
        ended = 0
        while open_zones and open_zones[-1].end_ns <= zone.start_ns:
            inner = open_zones.pop()
            ends += varint(inner.end_ns - now)
            now, ended, unnoted = inner.end_ns, ended + 1, unnoted + 1
            if inner.text or not inner.ended:
                notes += varint(unnoted - 1) + varint(bool(inner.text) | (not inner.ended) << 3)
                texts += text(inner.text) if inner.text else b""
                unnoted, note_count = 0, note_count + 1
        steps += varint(zone.site << 2 | min(ended, 3)) + (varint(ended - 3) if ended > 2 else b"")
        if zone.site:
            begins += varint(zone.start_ns - now)
            now = zone.start_ns
            open_zones.append(zone)
    runs += varint(thread) + varint(zigzag(start_ns)) + varint(note_count) + varint(0)


Allocation = namedtuple("Allocation", "time_ns thread pool address size stack freed_ns")


def heap_block(process, allocations):
    """Spells every address out, as a distance from its pool's frontier."""
    columns = [bytearray(b"\0\0")] + [bytearray() for _ in range(8)]
    _, steps, contexts, allocated, freed, stacks, sizes, addresses, numbers = columns
    allocations = sorted(allocations, key=lambda made: made.time_ns)
    events = [(made.time_ns, False, number) for number, made in enumerate(allocations)]
    events += [(made.freed_ns, True, number) for number, made in enumerate(allocations)
               if made.freed_ns is not None]
    now, count, frontiers = min(events)[0], 0, defaultdict(int)
    for time_ns, is_free, number in sorted(events):
        made = allocations[number]
        steps += bytes([34, 35, 32 if is_free else 21])
        contexts += varint(made.thread) + varint(made.pool)
        (freed if is_free else allocated).extend(varint(time_ns - now))
        now, count = time_ns, count + (not is_free)
        if is_free:
            numbers += varint(count - 1 - number)
        else:
            stacks += varint(made.stack)
            sizes += varint(made.size)
            addresses += varint(zigzag(made.address - frontiers[made.pool]))
            frontiers[made.pool] = made.address + max(32, made.size + 23 & ~15)
    return block(HEAP, columns, count, [event[0] for event in events], track=process)


class Sketch:
    """A trace with exactly the contents that a test needs."""

    def __init__(self):
        self.rows, self.zones, self.ids = defaultdict(list), defaultdict(list), {}
        self.heaps = defaultdict(list)

    def add(self, table, **row):
        self.rows[table].append({"id": len(self.rows[table]) + 1, **row})
        return len(self.rows[table])

    def define(self, table, **row):
        key = (table, *row.items())
        if key not in self.ids:
            self.ids[key] = self.add(table, **row)
        return self.ids[key]

    def process(self, command="app", ending=EXITED, **row):
        pid = 101 + len(self.rows["processes"])
        return self.add("processes", pid=pid, command=command, ending=ending, **row)

    def thread(self, name):
        """Adds a thread to the latest process."""
        process = len(self.rows["processes"]) or self.process()
        return self.add("threads", process=process, tid=1001 + len(self.rows["threads"]), name=name)

    def site(self, name):
        return self.define("sites", name=name, file="src/app.c", line=7)

    def zone(self, thread, name, start_ns, end_ns, text=None, ended=True):
        self.zones[thread].append(Zone(self.site(name), start_ns, end_ns, text, ended))

    def stack(self, path, module="/bin/app"):
        """`path` is like "main>work>helper". Each function has a line of its own.

        A function of another module is like "strdup in /lib/libc.so.6".
        """
        stack = 0
        for function, _, other in (call.partition(" in ") for call in path.split(">")):
            known = len(self.rows["locations"])
            location = self.define("locations", module=self.define("modules", path=other or module),
                                   function=function)
            if location > known:
                self.add("symbols", location=location, function=function, file="src/app.c",
                         line=location)
            stack = self.define("stacks", caller=stack, location=location)
        return stack

    def sample(self, thread, path, time_ns, module="/bin/app", **row):
        self.add("samples", **{"thread": thread, "time_ns": time_ns, "weight_ns": 1000000,
                               "stack": self.stack(path, module), "complete": 1, **row})

    def allocate(self, thread, path, size, time_ns, freed_ns=None, pool="malloc", sample_bytes=0):
        pool = self.define("pools", name=pool, kind=2 * (pool != "malloc"),
                           sample_bytes=sample_bytes)
        heap = self.heaps[self.rows["threads"][thread - 1]["process"]]
        heap.append(Allocation(time_ns, thread, pool, 0x1000 * (len(heap) + 1), size,
                               self.stack(path), freed_ns))

    def zone_block(self):
        columns = [bytearray() for _ in range(7)]
        for thread, zones in self.zones.items():
            encode_run(thread, zones, columns)
        zones = [zone for zones in self.zones.values() for zone in zones]
        return block(ZONES, columns, len(zones), [time for zone in zones for time in zone[1:3]],
                     flags=any(not zone.ended for zone in zones))

    def encode(self, end_ns=0):
        blocks = [row_block(table, self.rows[table]) for table in TABLES if self.rows[table]]
        blocks += [self.zone_block()] if self.zones else []
        blocks += [heap_block(*heap) for heap in self.heaps.items()]
        return MAGIC + struct.pack("<II", 1, 0) + b"".join(blocks) + block(END, [], 0, (0, end_ns))

    def save(self, weft, end_ns=0):
        trace = weft.new_trace()
        trace.path.write_bytes(self.encode(end_ns))
        return trace
