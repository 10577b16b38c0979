"""What the tests of importing share."""
ZONES = "SELECT name, start_ns, dur_ns, depth, ended FROM zones ORDER BY start_ns, depth"


def import_path(weft, path, **options):
    trace = weft.new_trace()
    trace.result = weft.run("import", path, "-o", trace.path, **options)
    return trace


def import_file(weft, content, **options):
    """The file's name says nothing of its format."""
    (weft.folder / "foreign").write_bytes(content.encode() if isinstance(content, str) else content)
    return import_path(weft, "foreign", **options)


def folded(trace, *options):
    text = trace.weft.run("export", trace.path, "--format", "folded", "-o", "-", *options).stdout
    return {stack: int(count)
            for stack, count in (line.rsplit(" ", 1) for line in text.splitlines())}
