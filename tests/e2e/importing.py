"""What the tests of importing share."""
ZONES = "SELECT name, start_ns, dur_ns, depth, ended FROM zones ORDER BY start_ns, depth"


def import_path(weft, path, *arguments, **options):
    trace = weft.new_trace()
    trace.result = weft.run("import", path, "-o", trace.path, *arguments, **options)
    return trace


def import_file(weft, content, **options):
    """The file's name says nothing of its format."""
    (weft.folder / "foreign").write_bytes(content.encode() if isinstance(content, str) else content)
    return import_path(weft, "foreign", **options)


def folded(trace, *options):
    text = trace.weft.run("export", trace.path, "--format", "folded", "-o", "-", *options).stdout
    return {stack: int(count)
            for stack, count in (line.rsplit(" ", 1) for line in text.splitlines())}


def weights(trace):
    """Time or counts by stack."""
    counts = trace.rows("SELECT 1 FROM info WHERE key = 'sample_event'")
    return folded(trace) if counts else folded(trace, "--value", "cpu")


def places(trace):
    return set(trace.rows("SELECT function, file, line FROM stacks"))


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protocol Buffers from pairs of a number and an integer, bytes, text or a list to pack."""
    def encode(number, value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        if isinstance(value, list):
            value = b"".join(map(varint, value))
        value = value.encode() if isinstance(value, str) else value
        return varint(number << 3 | 2) + varint(len(value)) + value
    return b"".join(encode(*field) for field in fields)
