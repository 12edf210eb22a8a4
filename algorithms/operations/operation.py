"""How an operation declares itself. Its route, its request and its schemas follow from this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from algorithms.core.context import Context
from algorithms.core.fields import Field
from algorithms.core.validation import Strict
from algorithms.methods.method import AnyMethod
from algorithms.model.options import Spec
from algorithms.model.run import Inputs


@dataclass(frozen=True)
class Plan:
    """That a job can run, and what it will need. It is made once, from summaries alone."""

    spec: Spec
    """What is to be run, with whatever planning has decided."""
    params: dict[str, Any] = field(default_factory=dict)
    """The method's parameters, with the defaults filled in."""
    seconds: float = 0
    memory_bytes: float = 0
    result_bytes: float = 0
    kernels: tuple[str, ...] = ()
    trials: Sequence[Plan] = ()
    """The jobs that must end before this one starts."""


@dataclass(frozen=True)
class Outcome:
    """The parts of a `Run` that an operation computes."""

    fields: dict[str, Any]
    state: dict[str, Any] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Operation[OwnSpec: Spec]:
    name: str
    call_name: str
    """Its name in generated clients."""
    description: str
    options: type[Strict]
    """The members that a request may have, apart from its rows."""
    shown_options: tuple[str, ...] = ()
    """Those that the job goes on showing."""
    spec: type[OwnSpec]
    rows_member: Literal["data", "embedding"] | None = "data"
    """The member that holds a request's rows; None where it works on its parent's."""
    parents: tuple[str, ...] = ()
    """The operations whose jobs it builds on; none where it starts from data."""
    applies_to: Callable[[AnyMethod], object] = lambda _: True
    for_students: bool = False
    """Whether a check key may ask for it. Such a job shows nothing of its parent."""
    kernels: tuple[str, ...] = ()
    """The modules whose import compiles its own Numba kernels."""

    fields: Callable[[AnyMethod], Mapping[str, Field]]
    """Every field that its result can hold, by name."""
    plan: Callable[[OwnSpec, Inputs], Plan]
    """Raises `InputError` for whatever the request and the summaries show to be wrong."""
    run: Callable[[OwnSpec, Inputs, Context], Outcome]


type AnyOperation = Operation[Any]
