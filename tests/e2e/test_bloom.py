"""Bloom filters through redis-py's bf() API, which parses the replies as RedisBloom's."""

import pytest
import redis

from harness.programs import MissingProgramError


@pytest.fixture(params=[2, 3], ids=["resp2", "resp3"])
def client(request, cardis):
    if request.param == 3 and redis.VERSION < (5,):
        raise MissingProgramError("RESP3 needs redis-py 5 or later")
    options = {"protocol": 3} if request.param == 3 else {}
    with redis.Redis("127.0.0.1", cardis.port, **options) as connected:
        yield connected


def test_a_filter_that_fills(client):
    bloom = client.bf()
    assert bloom.insert("f", ["a"], capacity=2, error=0.001, expansion=2, noScale=True) == [1]
    *added, error = bloom.madd("f", "a", "b", "c", "a")
    assert (added, str(error)) == ([0, 1], "non scaling filter is full")
    assert bloom.mexists("f", "b", "c") == [1, 0]
    info = bloom.info("f")
    assert (info[b"Capacity"] if isinstance(info, dict) else info.capacity) == 2
    with pytest.raises(redis.ResponseError, match="bad error rate"):
        bloom.create("g", "x", 10)
    client.set("text", "a")
    assert bloom.exists("text", "a") == 0


def test_the_documented_dump_loop_copies_a_filter_for_good(client, cardis):
    bloom = client.bf()
    bloom.madd("f", *range(1000))
    chunks, iterator = [], 0
    while True:
        iterator, data = bloom.scandump("f", iterator)
        if iterator == 0:
            break
        chunks.append((iterator, data))
    for chunk in chunks:
        bloom.loadchunk("copy", *chunk)
    assert all(bloom.mexists("copy", *range(1000)))
    cardis.restart()
    assert cardis.call("DUMP", "copy") == cardis.call("DUMP", "f")
