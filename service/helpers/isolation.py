"""A helper process, for work that may crash or never end.

A thread would not do: it takes its process along when C code crashes, and cannot be stopped.
"""

import logging
import math
import signal
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

from algorithms.core.errors import InputError, TooLargeError
from algorithms.core.memory import giving_memory_back
from algorithms.core.threads import using_threads
from worker.runtime.children import python_call

# A helper that has grown past this is replaced, since not every allocator gives memory back.
_REPLACE_ABOVE_BYTES = 600_000_000
_ORPHAN_GRACE_SECONDS = 5

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # the command line keeps no log


class Helper:
    def __init__(self, main: str = "service.helpers.isolation:answer_calls") -> None:
        """`main` names the function that the process runs, on its end of the pipe."""
        ours, theirs = socket.socketpair()
        with theirs:
            command = python_call(main, theirs.fileno())
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
            )
        self._pipe = Connection(ours.detach())

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...], seconds: float) -> Any:
        try:
            self._pipe.send((function, arguments, seconds))
            reply = self._pipe.recv() if self._pipe.poll(seconds) else None
        except EOFError, OSError:
            self.kill()
            log.warning("a helper died", extra={"exit_code": self._process.returncode})
            raise InputError(
                "The process that handled this data died. It may be too large for this machine's "
                "memory or, if it is a file, damaged; try less of it, or another format."
            ) from None
        if reply is None:
            self.kill()
            raise TooLargeError(
                f"Handling this data took over {seconds:g} s. Unless it is a damaged file, try "
                "less at once, use .npy, or raise LOWDIM_HELPER_TIME_LIMIT_SECONDS."
            )
        value, error = reply
        if error:
            raise error
        return value

    def is_healthy(self) -> bool:
        """Whether it is alive, and small enough to keep."""
        with suppress(psutil.NoSuchProcess):
            if self._process.poll() is None:
                size: int = psutil.Process(self._process.pid).memory_info().rss
                return size < _REPLACE_ABOVE_BYTES
        return False

    def interrupt(self) -> None:
        """End the call that another thread is making, and the process with it."""
        self._process.kill()
        self._process.wait()

    def kill(self) -> None:
        self.interrupt()
        self._pipe.close()


def answer_calls(
    descriptor: int, *first: Any, refusals: tuple[type[Exception], ...] = (InputError,)
) -> None:
    """Answers with `function(*first, *arguments)`, until the other end of the pipe closes."""
    pipe = Connection(descriptor)
    with suppress(EOFError, ConnectionError), using_threads():
        while True:
            function, arguments, seconds = pipe.recv()
            # Ends a call that hangs after the parent was killed, and so cannot end it.
            signal.alarm(math.ceil(seconds) + _ORPHAN_GRACE_SECONDS)
            with giving_memory_back():
                pipe.send(_outcome(function, (*first, *arguments), refusals))
            signal.alarm(0)


def _outcome(
    function: Callable[..., Any], arguments: tuple[Any, ...], refusals: tuple[type[Exception], ...]
) -> tuple[Any, Exception | None]:
    try:
        return function(*arguments), None
    except refusals as error:
        return None, error
    except MemoryError:
        return None, TooLargeError("This data does not fit in memory; try less at once.")
    except Exception as error:
        log.exception("a helper's call raised")
        return None, RuntimeError(repr(error))
