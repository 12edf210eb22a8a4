"""Turns the files people have into a `Table`, or says exactly why it cannot."""

from service.readers.formats import can_crash_reader, is_plain_text
from service.readers.options import Limits, ReadOptions
from service.readers.reading import Reading
from service.readers.tables import read_data, read_inline
from service.readers.text.json_text import load_json

__all__ = [
    "Limits",
    "ReadOptions",
    "Reading",
    "can_crash_reader",
    "is_plain_text",
    "load_json",
    "read_data",
    "read_inline",
]
