"""Short ways to write a file and read it."""

import io

import numpy as np
import pytest

from algorithms.core.errors import InputError
from service.readers import Limits, ReadOptions, read_data

MATRIX = np.array([[5.1, 3.5, -1.25], [4.9, 3.0, 0.002], [6.3, 2.75, 1400.5], [5.8, 2.7, 5.1]])
NAMES = ["length", "width", "mass"]
SPECIES = ["ash", "ash", "oak", "oak"]


def read(content, labels=None, limits=None, **options):
    content, labels = (
        each.encode() if isinstance(each, str) else each for each in (content, labels)
    )
    return read_data(content, ReadOptions(**options), limits or Limits(), labels)


def values(reading):
    return reading.table.matrix.dense().tolist()


def refusal(content, error=InputError, **options):
    with pytest.raises(InputError) as caught:
        read(content, **options)
    assert type(caught.value) is error
    return caught.value.detail


def written(write, *arguments, **keywords):
    """The bytes that a function such as `numpy.save` writes to the file it is given first."""
    file = io.BytesIO()
    write(file, *arguments, **keywords)
    return file.getvalue()


def idx(array):
    shape = np.array(array.shape, ">u4").tobytes()
    return bytes([0, 0, 8, array.ndim]) + shape + array.astype(np.uint8).tobytes()
