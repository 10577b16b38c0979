"""Large results of SQL in the viewer, and stopping a request."""
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from harness import wait_until
from trace_format import Sketch
from viewing import needs_page, viewing

pytestmark = needs_page
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n {}"


@pytest.fixture
def trace(weft):
    sketch = Sketch()
    sketch.zone(sketch.thread("main"), "Straße", 0, 10)
    return sketch.save(weft)


def test_sql_gives_as_many_rows_as_are_asked_for(trace):
    with viewing(trace) as client:
        reply = client.ask("sql", sql=NUMBERS.format("i", ""), rows=5000)
        assert (len(reply["rows"]), reply["has_more"]) == (5000, True)
        reply = client.ask("sql", sql=NUMBERS.format("hex(zeroblob(2000))", ""), rows=10**9)
        assert 1000 < len(reply["rows"]) < 5000 and reply["has_more"]


def test_csv_comes_whole_as_weft_query_prints_it(weft, trace):
    sql = NUMBERS.format("i, i / 8.0 AS real, NULL AS none, '=a,\"b\"' || char(10, 9) AS text",
                         "LIMIT 50000")
    with viewing(trace) as client:
        reply = client.send("api/sql", urlencode({"sql": sql, "format": "csv"}))
        assert reply.getheader("Transfer-Encoding") == "chunked"
        assert reply.text == weft.run("query", trace.path, sql, "--format", "csv").stdout
        assert client.refusal("sql", sql="SELECT json('{')", format="csv")[0] == 400
        late = NUMBERS.format("iif(i < 90000, i, json('{' || i))", "")
        text = client.send("api/sql", urlencode({"sql": late, "format": "csv"})).text
        assert text.endswith("\n\0SQL: malformed JSON")


def test_a_stop_ends_a_query_even_if_it_comes_first(trace):
    def slow(turn):
        return urlencode({"sql": NUMBERS.format("max(i)", ""), "channel": "a", "turn": turn})

    with ThreadPoolExecutor() as pool, viewing(trace, "--sql-limit", "100s") as client:
        pending = pool.submit(client.send, "api/sql", slow(1))
        client.ask("stop", channel="b", turn=2)
        assert client.ask("sql", sql="SELECT 1")["rows"] and not pending.done()
        client.ask("stop", channel="a", turn=4)
        wait_until(pending.done)
        assert pending.result().status == client.send("api/sql", slow(3)).status == 409
        assert client.ask("sql", sql="SELECT 1", channel="a", turn=5)["rows"] == [[1]]


def test_filters_ignore_case_in_any_script(trace):
    pairs = [("ПОТОК", "поток", 1), ("Σίσυφος", "ΦΟΣ", 1), ("STRAẞE", "ss", 1), ("É", "e", 0),
             ("𐐀", "𐐨", 1), ("abc", "B", 1), ("日本語", "本", 1), ("abc", "я", 0),
             ("Store<Pair<a, b>>::add", "store::ADD", 1), ("Store<int>::add", "Store<…>::add", 1),
             ("Store<int>::add", "Store<long>::add", 0), ("Store<int>::add", "Storeadd", 0)]
    for text, part, expected in pairs:
        assert trace.rows(f"SELECT has_text('{text}', '{part}')") == [(expected,)], text
    with viewing(trace) as client:
        assert client.ask("zones", match="STRASSE")["zones"]
