"""Students' answers, which may hold the bare NaN and Infinity that Python's `json.dump` writes."""

from typing import Any

import pydantic_core

from algorithms.core.errors import InputError


def load_lenient_json(raw: bytes) -> Any:
    try:
        return pydantic_core.from_json(raw.decode("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"This is not valid JSON: {error}.") from None
