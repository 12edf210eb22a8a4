"""The ways a computation ends without a result."""


class InputError(ValueError):
    """The request or its data cannot give a result; `detail` names the cause and the remedy."""

    def __init__(self, detail: str, pointer: str | None = None) -> None:
        super().__init__(detail, pointer)
        self.detail = detail
        self.pointer = pointer
        """JSON pointer to the member at fault, such as `/params/perplexity`."""

    def __str__(self) -> str:
        return self.detail


class InvalidMembersError(InputError):
    """One or more members of a request are wrong, each for its own reason."""

    def __init__(self, faults: list[InputError]) -> None:
        self.faults = faults[:20]
        super().__init__(" ".join(fault.detail for fault in self.faults), faults[0].pointer)

    def __reduce__(self) -> tuple[type, tuple[list[InputError]]]:
        return type(self), (self.faults,)


class TooLargeError(InputError):
    """The input is past a stated limit on size."""


class Stopped(BaseException):
    """Raised by a progress callback to stop a run; no `except Exception` swallows it."""
