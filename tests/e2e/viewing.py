"""Starts `weft view`, and asks it what its page would."""
import contextlib
import http.client
import json
from urllib.parse import urlencode, urlsplit

import pytest

from harness import BUILD, TIMEOUT, finish, start

needs_page = pytest.mark.skipif(
    "index.html" not in (BUILD / "src/tool/server/assets.c").read_text(),
    reason="the viewer's page was not built: it needs Node.js and npm")


class Client:
    def __init__(self, url):
        self.url = urlsplit(url)

    def send(self, path, body=None, method="POST", **headers):
        """`path` is relative to the page, unless it starts with a slash."""
        connection = http.client.HTTPConnection(self.url.netloc, timeout=TIMEOUT)
        with contextlib.closing(connection):
            connection.request(method, path if path[:1] == "/" else self.url.path + path, body,
                               headers)
            reply = connection.getresponse()
            reply.text = reply.read().decode()
        return reply

    def ask(self, route, **parameters):
        reply = self.send(f"api/{route}", urlencode(parameters))
        assert reply.status == 200, reply.text
        return json.loads(reply.text)

    def refusal(self, route, **parameters):
        reply = self.send(f"api/{route}", urlencode(parameters))
        assert reply.status != 200, reply.text
        return reply.status, reply.text

    def cells(self, start_ns, end_ns, pixels, route="cells", **layers):
        """By layer, owner and depth: (from, to, count, label), or (time, low, high, last)."""
        reply = self.ask(route, **{"from": start_ns, "to": end_ns, "pixels": pixels}, **layers)
        step, rows = reply["grain_ns"] / 16, {}
        for row in reply["rows"]:
            cells, at = rows.setdefault((row["layer"], row["owner"], row["depth"]), []), start_ns
            for first, *rest in zip(*[iter(row["cells"])] * row["stride"]):
                if route == "points":
                    cells.append((start_ns + first * step, *rest))
                else:
                    at += first * step
                    cells.append((at, at + rest[0] * step, rest[1], rest[3]))
        return rows


@contextlib.contextmanager
def viewing(trace, *options, **start_options):
    """Also checks that the server then ends well, which under a sanitizer means without leaks."""
    server = start([trace.weft.binary, "view", trace.path, *options],
                   **{"cwd": trace.weft.folder, "env": {"BROWSER": "true"}, **start_options})
    try:
        url = server.stdout.readline()
        assert url.startswith("http://"), finish(server).stderr
        yield Client(url.strip())
    finally:
        server.terminate()
        result = finish(server)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
