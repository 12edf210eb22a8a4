"""Validating the parts of a request, with messages that name each member at fault."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from algorithms.core.errors import InputError, InvalidMembersError


class Strict(BaseModel):
    """A part of a request: unknown members are refused, and docstrings describe the known ones."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def as_type[Model: BaseModel](self, model: type[Model], **changes: Any) -> Model:
        """These members, with some changed, as another model. Nothing is validated again."""
        members = vars(self)
        shared = {name: members[name] for name in model.model_fields if name in members}
        return model.model_construct(**shared | changes)


def parse[Part: BaseModel](model: type[Part], members: Any, pointer: str = "") -> Part:
    """Validate part of a request, naming each member at fault."""
    try:
        return model.model_validate(members)
    except ValidationError as error:
        faults: dict[str, list[str]] = {}
        for fault in error.errors():
            path, known = _locate(model, members, fault["loc"], fault["type"] == "missing")
            message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
            if fault["type"] == "extra_forbidden":
                message = f"is not known; use {', '.join(known)}" if known else "is not known"
            elif fault["type"] == "missing":
                message = "is required"
            elif fault["type"] == "model_type":
                message = "should be an object"
            faults.setdefault(pointer + path, []).append(message)
        raise InvalidMembersError(
            [
                InputError(f"{_dotted(path)} {', or '.join(dict.fromkeys(messages))}.", path)
                for path, messages in faults.items()
            ]
        ) from None


def pointer_step(member: str | int) -> str:
    """What a member's name or index adds to a JSON pointer."""
    return "/" + str(member).replace("~", "~0").replace("/", "~1")


def _locate(
    model: Any, members: Any, location: tuple[int | str, ...], absent: bool
) -> tuple[str, list[str]]:
    """A fault's JSON pointer, without pydantic's names of union arms, and its known siblings."""
    path, known = "", []
    for depth, step in enumerate(location, 1):
        if isinstance(members, dict) and (step in members or (absent and depth == len(location))):
            declared = getattr(model, "model_fields", {})
            known = list(declared)
            model = declared[step].annotation if step in declared else None
            members = members.get(step)
        elif isinstance(members, list) and isinstance(step, int):
            members = members[step]
        else:
            continue
        path += pointer_step(step)
    return path, known


def _dotted(pointer: str) -> str:
    return pointer[1:].replace("/", ".") or "The request"
