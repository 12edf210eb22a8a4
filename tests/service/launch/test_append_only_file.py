import pytest

from service.launch.append_only_file import cut_torn_tail


def command(*words):
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)


# The value looks like the end of a transaction, and ends in zeros.
TRANSACTION = [("MULTI",), ("HSET", "a", "b", "*1\r\n$4\r\nEXEC\r\n\0\0"), ("DEL", "c"), ("EXEC",)]
WHOLE = [
    command(b"SELECT", b"0"),
    b"".join(command(*map(str.encode, words)) for words in TRANSACTION),
    command(b"DEL", b"a"),
]
LOG = b"".join(WHOLE)


@pytest.mark.parametrize("zeros", [0, 3000])
def test_a_log_torn_anywhere_keeps_exactly_its_whole_transactions(tmp_path, zeros):
    path, edges = tmp_path / "log", [len(b"".join(WHOLE[:count])) for count in range(4)]
    for length in range(len(LOG) + 1):
        path.write_bytes(LOG[:length] + bytes(zeros))
        kept = max(edge for edge in edges if edge <= length)
        assert cut_torn_tail(path) == length + zeros - kept
        assert path.read_bytes() == LOG[:kept]


@pytest.mark.parametrize("damage", [b"junk", bytes(100)])
def test_damage_with_data_after_it_is_left_alone(tmp_path, damage):
    path = tmp_path / "log"
    path.write_bytes(LOG + damage + LOG)
    assert cut_torn_tail(path) == 0
    assert path.read_bytes() == LOG + damage + LOG
