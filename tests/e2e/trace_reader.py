"""A second reader of trace files, which follows docs/file-format.md and not weft's code."""
import ctypes
import struct
from collections import defaultdict, namedtuple

from trace_format import HEADER, HEADER_BYTES, HEAP, MAGIC, TABLES, ZONES, checksum, fields_of

zstd = ctypes.CDLL("libzstd.so.1")


def unzigzag(code):
    return -(code + 1) // 2 if code & 1 else code // 2


class Column:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, length):
        self.at += length
        return self.data[self.at - length:self.at]

    def varint(self):
        byte = self.take(1)[0]
        return byte if byte < 128 else byte & 127 | self.varint() << 7

    def text(self):
        length = self.data.index(0, self.at) - self.at
        return self.take(length + 1)[:-1].decode(errors="surrogateescape")

    def real(self):
        code = self.varint()
        if code == 1:
            return struct.unpack("<d", struct.pack("<Q", self.varint()))[0]
        return float(unzigzag(code >> 1))


def unpack_columns(payload):
    for size in [payload.varint() for _ in range(payload.varint())]:
        stored = payload.take(payload.varint())
        if len(stored) != size:
            raw = ctypes.create_string_buffer(size)
            assert zstd.ZSTD_decompress(raw, ctypes.c_size_t(size), stored,
                                        ctypes.c_size_t(len(stored))) == size
            stored = raw.raw
        yield Column(stored)


Block = namedtuple("Block", "kind offset end track count first_ns columns")


def read_blocks(data):
    assert data.startswith(MAGIC)
    offset = 16
    while offset < len(data):
        _, kind, _, size, track, count, first_ns, _, expected = HEADER.unpack_from(data, offset)
        end = offset + HEADER_BYTES + size
        assert checksum(data[end - size:end]) == expected
        yield Block(kind, offset, end, track, count, first_ns,
                    list(unpack_columns(Column(data[end - size:end]))))
        offset = end


def read_rows(data, table):
    for found in (found for found in read_blocks(data) if found.kind == TABLES[table][0]):
        row = defaultdict(int)
        for _ in range(found.count):
            for (name, coding), column in zip(fields_of(table), found.columns):
                if coding == "d":
                    row[name] += unzigzag(column.varint())
                else:
                    row[name] = {"": column.varint, "r": column.real, "t": column.text}[coding]()
            yield dict(row)


def read_run(runs, steps, begins, ends, *_):
    thread, now, _ = runs.varint(), unzigzag(runs.varint()), runs.varint()
    open_zones = [(runs.varint(), now - runs.varint(), runs.varint())[:2]
                  for _ in range(runs.varint())]
    while True:
        site, ended = divmod(steps.varint(), 4)
        for _ in range(ended + steps.varint() if ended == 3 else ended):
            now += ends.varint()
            yield (thread, *open_zones.pop(), now)
        if not site:
            return
        now += begins.varint()
        open_zones.append((site, now))


def read_zones(data):
    """Yields each zone's thread, site, start and end."""
    for found in (found for found in read_blocks(data) if found.kind == ZONES):
        while found.columns[0].at < len(found.columns[0].data):
            yield from read_run(*found.columns)


def chunk(size):
    return max(32, size + 23 & ~15)


def size_class(size):
    return chunk(size) // 16 if size <= 1032 else 56 + size.bit_length()


class Addresses:
    """The predictions for one pool of one process."""

    def __init__(self):
        self.last_freed = self.frontier = 0
        self.freed, self.fresh, self.stride = defaultdict(list), defaultdict(int), defaultdict(int)

    def free(self, address, size):
        stack = self.freed[size_class(size)]
        if len(stack) == 32768:
            del stack[:16384]
        stack.append(address)
        self.last_freed = address

    def allocate(self, step, size, numbers):
        kind = size_class(size)
        if step < 16:
            return self.freed[kind].pop(-1 - step)
        number, fresh = unzigzag(numbers.varint()) if step >= 19 else 0, self.fresh[kind]
        address = [self.last_freed, self.frontier, fresh + self.stride[kind],
                   self.frontier + 16 * number, fresh + 16 * number,
                   self.frontier + number][step - 16] % 2**64
        self.frontier = address + chunk(size)
        self.fresh[kind], self.stride[kind] = address, address - fresh
        return address


def replay_heap_block(found, blocks, pools):
    start, steps, contexts, allocated, freed, stacks, sizes, addresses, numbers = found.columns
    _, last_number = start.varint(), start.varint()
    now, context = found.first_ns, {34: 0, 35: 0}
    for step in steps.data:
        if step in context:
            context[step] = contexts.varint()
        elif step in (32, 33):
            now, code = now + freed.varint(), numbers.varint()
            last_number += unzigzag(code) if step == 33 else 0
            block = blocks[last_number if step == 33 else -1 - code]
            block["freed_ns"] = now
            pools[block["pool"]].free(block["address"], block["size"])
        elif step in (37, 38, 39):
            last_number += unzigzag(numbers.varint()) * (step != 37)
        elif step < 32:
            now, size = now + allocated.varint(), sizes.varint()
            blocks.append(dict(thread=context[34], pool=context[35], stack=stacks.varint(),
                               address=pools[context[35]].allocate(step, size, addresses),
                               size=size, time_ns=now, freed_ns=None))


def read_allocations(data):
    processes = defaultdict(lambda: ([], defaultdict(Addresses)))
    for found in (found for found in read_blocks(data) if found.kind == HEAP):
        replay_heap_block(found, *processes[found.track])
    return [block for blocks, _ in processes.values() for block in blocks]
