"""Calling a student's function in a process of its own, whatever it then does."""

import json
import os
import pwd
import re
import select
import shutil
import signal
import site
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Self

from algorithms.core.errors import InputError
from algorithms.grading.verdict import graded_fields
from lowdim.grading import runner
from lowdim.grading.assignment import Assignment, Task

# The process ends itself when its time is up. This much later it is killed.
_GRACE_SECONDS = 2
_STARTUP_SECONDS = 60
_LONGEST_OUTCOME, _LONGEST_TRACE, _LONGEST_MESSAGE = 1 << 28, 1 << 16, 1000
_TRACED_PLACE = re.compile(r'File "(.*)", line (\d+)')
_NOT_COPIED = shutil.ignore_patterns(".git", ".venv", "venv", "__pycache__", "__MACOSX")


class CallError(Exception):
    """A call gave no answer. The message is for the student."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause, self.message = cause, message


class StudentProcess:
    """Makes one call at a time, through a `runner` that it starts again if that is lost.

    Args:
        assignment: Holds the limits, and the forbidden modules.
        user: The account to run students' code as, which needs root; by default, this process's.
    """

    def __init__(self, assignment: Assignment, user: str | None = None) -> None:
        self._assignment, self._user = assignment, _ids_of(user) if user else None
        self._runner: subprocess.Popen[bytes] | None = None
        self._home = TemporaryDirectory(prefix="lowdim-home-", ignore_cleanup_errors=True)
        self._hand_over(Path(self._home.name))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_runner()
        self._home.cleanup()

    def answer(self, task: Task, submission: Path) -> Any:
        """What the submission's function returns, as result fields. Raises `CallError`."""
        question = task.question
        file, _, function = question.call.rpartition(":")
        graded = list(question.points)
        order = {
            "file": file,
            "function": function,
            "returns": question.returns or (graded if len(graded) == 1 else []),
            "graded": graded,
            "fields": list(graded_fields(task.reference)),
            "seconds": self._assignment.seconds,
            "megabytes": self._assignment.megabytes,
            "forbidden": self._assignment.forbidden,
            "user": self._user,
        }
        with TemporaryDirectory(prefix="lowdim-call-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            work = folder / runner.WORK
            # A copy, so that no call can spoil the submission for the next.
            with suppress(shutil.Error):  # the files that could be copied have been
                shutil.copytree(_root_of(submission, file), work, symlinks=True, ignore=_NOT_COPIED)
            self._hand_over(work)
            folder.chmod(0o711)
            (folder / runner.ORDER).write_text(json.dumps(order))
            (folder / runner.ARGUMENTS).touch(0o600)
            (folder / runner.ARGUMENTS).write_bytes(task.arguments)
            # Opened first, since the student's code could put something else at these paths.
            with (
                (folder / runner.OUTCOME).open("w+b") as outcome,
                (folder / runner.TRACE).open("w+b") as trace,
            ):
                return self._interpret(self._run(folder), outcome, trace, work)

    def _run(self, folder: Path) -> int | None:
        """The exit code of the call's process; None if it had to be killed."""
        if self._runner is None or self._runner.poll() is not None:
            self._stop_runner()
            self._runner = self._start_runner()
        assert self._runner.stdin
        self._runner.stdin.write(json.dumps(str(folder)).encode() + b"\n")
        process = code = None
        try:
            process = self._next_number(_STARTUP_SECONDS)
            code = self._next_number(self._assignment.seconds + _GRACE_SECONDS)
        except EOFError:
            return -signal.SIGKILL
        finally:
            if process:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process, signal.SIGKILL)
            if code is None:
                self._stop_runner()
        return code

    def _interpret(self, code: int | None, outcome: BinaryIO, trace: BinaryIO, work: Path) -> Any:
        with suppress(ValueError, RecursionError, TypeError, KeyError):
            found = json.loads(outcome.read(_LONGEST_OUTCOME))
            if "answer" in found:
                return found["answer"]
            raise CallError(_printable(found["cause"]), _printable(found["message"]))
        dump = trace.read(_LONGEST_TRACE).decode(errors="replace")
        place = runner.locate(_TRACED_PLACE.findall(dump), work)
        if code is None or dump.startswith("Timeout"):
            limit = f"{self._assignment.seconds:g} seconds"
            raise CallError("timed_out", f"{place}Your code was still running after {limit}.")
        if code < 0:
            raise CallError(
                "crashed", f"{place}Python itself was stopped ({signal.strsignal(-code)})."
            )
        raise CallError(
            "exited", f"Your code exited with code {code}, where it should have returned."
        )

    def _start_runner(self) -> subprocess.Popen[bytes]:
        single_threaded = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
        environment = {
            "PATH": os.defpath,
            "HOME": self._home.name,
            "MPLBACKEND": "Agg",  # so that a leftover plt.show() does not wait for a window
            "PYTHONUTF8": "1",
            "PYTHONHASHSEED": "0",
            **dict.fromkeys(single_threaded, "1"),
            "PYTHONUSERBASE": site.getuserbase(),  # where pip's --user put NumPy
        }
        return subprocess.Popen(
            [sys.executable, "-P", "-B", runner.__file__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )

    def _stop_runner(self) -> None:
        if self._runner:
            with self._runner:
                self._runner.kill()
            self._runner = None

    def _next_number(self, seconds: float) -> int | None:
        """The runner's next line, or None if it does not come in time."""
        assert self._runner
        assert self._runner.stdout
        if not select.select([self._runner.stdout], [], [], seconds)[0]:
            return None
        if not (line := self._runner.stdout.readline()):
            raise EOFError
        return int(line)

    def _hand_over(self, folder: Path) -> None:
        if self._user:
            for path in (folder, *folder.rglob("*")):
                os.chown(path, *self._user, follow_symlinks=False)


def _root_of(submission: Path, file: str) -> Path:
    """The submission, or the one folder inside it that has the file, as a zipped folder gives."""
    if (submission / file).is_file():
        return submission
    found = [each for each in submission.glob(f"*/{file}") if each.is_file()]
    if len(found) != 1:
        raise CallError("missing_file", f"The submission has no file {file}.")
    return submission / found[0].relative_to(submission).parts[0]


def _ids_of(user: str) -> tuple[int, int]:
    if os.geteuid():
        raise InputError("Only root can run students' code as another user.")
    try:
        entry = pwd.getpwnam(user)
    except KeyError:
        raise InputError(f"There is no user {user!r}.") from None
    return entry.pw_uid, entry.pw_gid


def _printable(text: object) -> str:
    return str(text)[:_LONGEST_MESSAGE].encode(errors="replace").decode()
