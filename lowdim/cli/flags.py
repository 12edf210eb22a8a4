"""A request's members, from flags and a spec file."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from algorithms.core.errors import InputError
from service.readers import Limits, load_json


def gather_members(
    spec_file: Path | None, params: Sequence[str], prepare: Sequence[str], **flags: Any
) -> dict[str, Any]:
    """A request's members: the spec file's, overridden by flags."""
    members = load_json(spec_file.read_bytes(), Limits()) if spec_file else {}
    if not isinstance(members, dict):
        raise InputError(f"{spec_file} must hold a JSON object.")
    switched_on = [step if "=" in step else f"{step}=true" for step in prepare]
    for name, pairs in (("params", params), ("prepare", switched_on)):
        if pairs and isinstance(members.setdefault(name, {}), dict):
            members[name] |= parse_pairs(pairs)
    for kept_by_a_server in ("name", "ttl"):
        members.pop(kept_by_a_server, None)
    return members | {name: value for name, value in flags.items() if value not in (None, [], {})}


def parse_pairs(pairs: Sequence[str]) -> dict[str, Any]:
    return {name: parse_value(text) for name, text in map(split_pair, pairs)}


def parse_value(text: str) -> Any:
    """JSON, or else plain text."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    return text


def split_pair(pair: str) -> tuple[str, str]:
    name, equals, text = pair.partition("=")
    if not equals:
        raise InputError(f"{pair!r} is not of the form name=value.")
    return name, text
