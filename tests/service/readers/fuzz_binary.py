"""Reads mangled binary files, in a process of its own since their parsers are C and may crash.

Run as `python -m tests.service.readers.fuzz_binary FIRST_SEED LAST_SEED`. It prints a line for each
seed, and ends with a traceback if anything but a sound table or a refusal comes of one.
"""

import faulthandler
import io
import random
import sys
import zipfile

import numpy as np

from algorithms.core.errors import InputError
from service.readers import Limits
from tests.service.readers.samples import FILES, archive
from tests.service.readers.support import read, written
from tests.service.readers.test_expression import EXPRESSION

LIMITS = Limits(max_decompressed_bytes=1 << 22, max_cells=1 << 18)
SECONDS_A_FILE = 20
_TEXT = ("json", "text", "npy", "arff", "libsvm", "word2vec", "gct", "geo")
SAMPLES = [each for name, each in (FILES | EXPRESSION).items() if not name.startswith(_TEXT)]


def overwrite(content, chance):
    """Keeps the length, so that offsets still lead the parser to the damage."""
    data = bytearray(content)
    filled = [at for at, byte in enumerate(data) if byte] or [0]
    for _ in range(chance.randint(1, 3)):
        at = min(chance.choice(filled) + chance.choice([0, 0, 1, 3]), len(data) - 1)
        data[at] = chance.choice([0, 1, 127, 255, data[at] ^ 1, *b"09", chance.randrange(256)])
    return bytes(data)


def mangle(content, chance):
    if chance.random() < 0.05:
        return content[: chance.randrange(len(content))]
    if not content.startswith(b"PK"):
        return overwrite(content, chance)
    # Packed again, or the checksum would be all that is tested.
    with zipfile.ZipFile(io.BytesIO(content)) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    name = chance.choice(list(members))
    kept = 128 if name.endswith(".npy") and chance.random() < 0.8 else 0
    members[name] = members[name][:kept] + overwrite(members[name][kept:] or b"1", chance)
    return written(archive, **members)


def check_indices(matrix):
    pointers = matrix.indptr.astype(np.int64)
    assert len(pointers) == matrix.shape[0] + 1
    assert (pointers[0], pointers[-1]) == (0, len(matrix.data))
    assert (np.diff(pointers) >= 0).all()
    assert len(matrix.indices) == len(matrix.data)
    assert ((matrix.indices >= 0) & (matrix.indices < matrix.shape[1])).all()


def outcome(seed):
    chance = random.Random(seed)
    content = mangle(SAMPLES[seed % len(SAMPLES)], chance)
    try:
        table = read(content, limits=LIMITS, transpose=chance.random() < 0.2).table
    except InputError:
        return "refused"
    if table.matrix.is_sparse:
        check_indices(table.matrix.values)
    assert table.summary().n_cells <= LIMITS.max_cells
    return "read"


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        faulthandler.dump_traceback_later(SECONDS_A_FILE, exit=True)
        print(seed, outcome(seed), flush=True)
