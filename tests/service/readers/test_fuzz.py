"""Mangled files give a table or a refusal. Set LOWDIM_FUZZ_ROUNDS for a longer run."""

import os
import random
import subprocess
import sys

import pytest

from algorithms.core.errors import InputError
from service.readers import Limits
from tests.service.readers.samples import CSV, FILES, IMAGES
from tests.service.readers.support import idx, read
from tests.service.readers.test_expression import EXPRESSION
from tests.service.readers.test_text import WITH_HEADER, WITHOUT_HEADER

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("LOWDIM_FUZZ_ROUNDS", "1500"))
LIMITS = Limits(max_decompressed_bytes=1 << 22, max_cells=1 << 18)
PIECES = [
    *(bytes([code]) for code in b',;\t \n\r"#.-0e[]{}:\0\xff'),
    *(
        word.encode()
        for word in ("NA", "inf", "é", "\xa0", "1,234", "label", "Total", "null", "9" * 30)
    ),
]
OPTIONS = [{}] * 8 + [
    {"transpose": True},
    {"header": True},
    {"header": False},
    {"decimal": ","},
    {"delimiter": "space"},
    {"label": 0},
    {"drop": "1"},
    {"na": "-,1"},
    {"kind": "distances"},
]
TEXTS = [
    *(text.encode() for text in (WITH_HEADER | WITHOUT_HEADER).values() if isinstance(text, str)),
    *(content for name, content in FILES.items() if name.startswith("json")),
    b'id,day,v,p\n7,1/2/2026,"[1.5, 2]",5%\n3,13/2/2026 1:30,"[3, 4]",7%\n',
    b",a,b\na,0,1\nb,1,0\n",
    b"x,label\n1,a\n2,a\n",
    b"a\nb\na\nb\n",
]
DECLARED = [
    *(content for name, content in FILES.items() if name.startswith(("arff", "libsvm", "word"))),
    *(content for name, content in EXPRESSION.items() if name.startswith(("gct", "geo"))),
]
ARRAYS = [idx(IMAGES), *(content for name, content in FILES.items() if name.startswith("np"))]


def mangle(content, chance):
    data = bytearray(content)
    for _ in range(chance.randint(1, 5)):
        start = chance.randrange(len(data) + 1)
        data[start : start + chance.choice([0, 0, 1, 1, 3, 40])] = chance.choice([b"", *PIECES])
    return bytes(data)


@pytest.mark.parametrize("samples", [TEXTS, DECLARED, ARRAYS], ids=["text", "declared", "arrays"])
def test_mangled_files_give_a_table_or_a_refusal(samples):
    outcomes = set()
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        content, options = mangle(chance.choice(samples), chance), chance.choice(OPTIONS)
        files = (content, None) if seed % 8 else (CSV, content)
        try:
            table = read(*files, limits=LIMITS, **options).table
        except InputError as error:
            outcomes.add("refused")
            # For text, the catch-all's message would mean a fault in our own parsing.
            is_faulty = samples is TEXTS and "could not be read" in error.detail
            assert not is_faulty, (content, options)
        else:
            outcomes.add("read")
            n_rows, n_columns = table.matrix.shape
            assert table.columns is None or len(set(table.columns)) == n_columns
            assert all(len(column) == n_rows for column in table.annotations.values())
    assert outcomes == {"read", "refused"}


def test_mangled_binary_files_give_a_sound_table_or_a_refusal(pytestconfig):
    outcomes, n_files = [], ROUNDS // 5
    while len(outcomes) < n_files:
        seeds = str(len(outcomes)), str(n_files - 1)
        run = subprocess.run(
            [sys.executable, "-m", "tests.service.readers.fuzz_binary", *seeds],
            capture_output=True,
            text=True,
            cwd=pytestconfig.rootpath,
        )
        outcomes += run.stdout.split()[1::2]
        assert run.returncode <= 0, f"seed {len(outcomes)}: {run.stderr}"
        # A signal is a crash in a library, which the API's helper processes are there to survive.
        outcomes += ["crashed"] * (run.returncode < 0)
    assert {"read", "refused"} <= set(outcomes)
    assert outcomes.count("crashed") <= n_files / 50
