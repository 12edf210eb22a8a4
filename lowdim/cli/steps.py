"""The fits that one `lowdim run` asks for: their order, and whose each setting is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from algorithms.catalog import find_method
from algorithms.core.errors import InputError
from algorithms.core.validation import Strict, parse
from algorithms.data.names import unique_names
from algorithms.methods.method import AnyMethod
from algorithms.operations.sweep import MAX_SWEEP_VALUES
from lowdim.cli.flags import parse_value, split_pair


class _Members(Strict):
    """A request's members, before they are shared out among the steps."""

    method: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    prepare: dict[str, Any] = Field(default_factory=dict)
    over: dict[str, Any] = Field(default_factory=dict)
    extras: list[str] = Field(default_factory=list)
    seed: int = 0


@dataclass
class Step:
    name: str
    """What flags and folders call it: its method's name, with a suffix if that is taken."""
    method: AnyMethod
    after: Step | None
    """The step whose result is its data; None for one that works on the file."""
    seed: int
    params: dict[str, Any] = field(default_factory=dict)
    prepare: dict[str, Any] = field(default_factory=dict)
    over: dict[str, Any] = field(default_factory=dict)
    extras: list[str] = field(default_factory=list)


def plan_steps(methods: str, members: Mapping[str, Any], over: Sequence[str]) -> list[Step]:
    """The steps, in the order in which they run.

    Args:
        methods: Names, where a comma means "and on its result", and a plus "and beside it".
        members: Those of a request. A name in `params`, `prepare` or `over` may begin with that
            of its step, as `pca.n_components` does.
        over: More parameters to sweep, each as `name=values`.
    """
    request = parse(_Members, members)
    if request.method not in (None, methods):
        raise InputError(f"The spec is for {request.method}, not {methods}.")
    steps = _parse_methods(methods, request.seed)
    for name, value in request.params.items():
        step, name = _owner_of_parameter(name, steps)
        step.params[name] = value
    for name, values in (request.over | dict(map(_parse_values, over))).items():
        step, name = _owner_of_parameter(name, steps)
        if step.over:
            raise InputError(f"--over can vary only one parameter of {step.name} at a time.")
        step.over[name] = values
    for name, value in request.prepare.items():
        named, name = _named_step(name, steps)
        for step in [named] if named else [each for each in steps if each.after is None]:
            is_listed = name == "columns" and isinstance(value, str)
            step.prepare[name] = value.split(",") if is_listed else value
    for extra in request.extras:
        # Where no step has it, the last one's refusal says which there are.
        for step in [each for each in steps if extra in each.method.extras] or steps[-1:]:
            step.extras.append(extra)
    return steps


def _parse_methods(methods: str, seed: int) -> list[Step]:
    groups = [
        [find_method(name.strip()) for name in each.split("+")] for each in methods.split(",")
    ]
    names = iter(unique_names(method.name for group in groups for method in group))
    steps: list[Step] = []
    after = None
    for group in groups:
        if after and after.method.output.as_data is None:
            raise InputError(
                f"The result of {after.name} cannot be the data of {group[0].name}. To run both "
                f"on the same data, write {after.method.name}+{group[0].name}."
            )
        steps += [Step(next(names), method, after, seed) for method in group]
        after = steps[-len(group)]
    return steps


def _named_step(name: str, steps: Sequence[Step]) -> tuple[Step | None, str]:
    prefix, dot, rest = name.partition(".")
    named = next((step for step in steps if step.name == prefix), None)
    if dot and named is None:
        raise InputError(f"{name} is for {prefix}, but the methods are {_names(steps)}.")
    return (named, rest) if dot else (None, name)


def _owner_of_parameter(name: str, steps: Sequence[Step]) -> tuple[Step, str]:
    named, name = _named_step(name, steps)
    candidates = [named] if named else steps
    owners = [step for step in candidates if name in step.method.params.model_fields]
    if not owners:
        known = (f"{s.name} has {', '.join(s.method.params.model_fields)}" for s in candidates)
        raise InputError(f"There is no parameter {name!r}; {'; '.join(known)}.")
    if len(owners) > 1:
        raise InputError(
            f"{name} is a parameter of each of {_names(owners)}. Say whose it is, as in "
            f"{owners[0].name}.{name}."
        )
    return owners[0], name


def _parse_values(pair: str) -> tuple[str, Any]:
    """`name=2..8`, `name=0.5,1,2`, or a JSON list."""
    name, text = split_pair(pair)
    if span := re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})", text):
        values = range(int(span[1]), int(span[2]) + 1)
        if not 0 < len(values) <= MAX_SWEEP_VALUES:
            raise InputError(f"--over {pair} must span from 1 to {MAX_SWEEP_VALUES} values.")
        return name, list(values)
    listed = parse_value(text)
    return name, listed if isinstance(listed, list) else list(map(parse_value, text.split(",")))


def _names(steps: Sequence[Step]) -> str:
    return ", ".join(step.name for step in steps)
