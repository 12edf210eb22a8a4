"""A program that forks a fresh process for each call of a student's function.

It is run as a script, in an empty environment, and imports nothing of lowdim's. Forking it takes
milliseconds, where starting Python and importing NumPy would take a fifth of a second. It reads a
folder's path from each line of its input, and answers with the new process's id and then its exit
code. It never reads the folder itself, so one call's process inherits nothing of another's.
"""

import faulthandler
import importlib.util
import json
import math
import os
import pickle
import random
import resource
import sys
import traceback
from collections.abc import Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import numpy.random

# The files of a call's folder.
ORDER, ARGUMENTS, OUTCOME, TRACE, WORK = "order.json", "arguments", "outcome.json", "trace", "work"
_LONGEST_MESSAGE = 300


class ForbiddenImportError(ImportError):
    pass


class ImportGuard:
    """Refuses the forbidden modules, unless the submission has a file of that name."""

    def __init__(self, forbidden: list[str], folder: Path) -> None:
        self.forbidden = [n for n in forbidden if not PathFinder.find_spec(n, [str(folder)])]

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name in self.forbidden:
            raise ForbiddenImportError(f"This assignment does not allow {name}.")


def serve() -> None:
    for line in sys.stdin:
        if not (child := os.fork()):
            try:
                run_call(Path(json.loads(line)))
            finally:
                os._exit(1)
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def run_call(folder: Path) -> NoReturn:
    os.setsid()  # so that whatever it starts can be ended with it
    order = json.loads((folder / ORDER).read_text())
    arguments = pickle.loads((folder / ARGUMENTS).read_bytes())
    outcome_file, trace = (folder / OUTCOME).open("w"), (folder / TRACE).open("w")
    confine(order, folder / WORK)
    # These give the line even from within compiled code, where no Python handler would run.
    faulthandler.enable(trace)
    faulthandler.dump_traceback_later(order["seconds"], exit=True, file=trace)
    process = os.getpid()
    try:
        outcome = json.dumps(call(order, folder / WORK, *arguments))
    except BaseException as error:
        outcome = json.dumps(describe(error, folder / WORK))
    if os.getpid() == process:  # not a copy that the student's code forked
        outcome_file.write(outcome)
        outcome_file.flush()
    os._exit(0)


def confine(order: dict[str, Any], work: Path) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    os.chdir(work)
    most_bytes, most_seconds = order["megabytes"] << 20, math.ceil(2 * order["seconds"]) + 5
    limits = {
        resource.RLIMIT_AS: most_bytes,
        resource.RLIMIT_FSIZE: most_bytes,
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: most_seconds,  # in case the grader is no longer there to end it
    }
    for kind, wanted in limits.items():
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (wanted if hard < 0 else min(wanted, hard),) * 2)
    if order["user"]:
        user, group = order["user"]
        os.setgroups([])
        os.setgid(group)
        os.setuid(user)
    # The same submission then gets the same score, unless it seeds a generator from the system.
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002


def call(
    order: dict[str, Any], work: Path, args: list[Any], keywords: dict[str, Any]
) -> dict[str, Any]:
    file, name = work / order["file"], order["function"]
    sys.argv[:], sys.path[:0] = [file.name], [str(file.parent)]
    sys.meta_path.insert(0, ImportGuard(order["forbidden"], file.parent))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec and spec.loader, "the file's name ends in .py"  # noqa: PT018
    module = sys.modules[file.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not callable(function := getattr(module, name, None)):
        return {"cause": "missing_function", "message": f"{file.name} has no function {name}."}
    returned = function(*args, **keywords)
    if (answer := as_answer(returned, order["returns"], order["fields"])) is not None:
        return {"answer": answer}
    found = "None" if returned is None else f"a {type(returned).__name__}"
    if isinstance(returned, tuple | list):
        found += f" of {len(returned):,}"
    wanted = f"a dict with {', '.join(order['graded'])}"
    if len(order["returns"]) > 1:
        wanted = f"a tuple of {len(order['returns'])}: ({', '.join(order['returns'])})"
    code = getattr(function, "__code__", None)
    place = f"{Path(code.co_filename).name}, line {code.co_firstlineno}: " if code else ""
    message = f"{place}{name} returned {found}, but must return {wanted}."
    return {"cause": "wrong_return", "message": message}


def as_answer(returned: Any, parts: list[str], fields: list[str]) -> dict[str, Any] | None:
    """The result fields in what a function returned; None if it has not the form asked for."""
    if isinstance(returned, Mapping):
        named = returned
    elif isinstance(returned, tuple | list) and len(returned) == len(parts):
        named = dict(zip(parts, returned, strict=True))
    elif hasattr(returned, "_asdict"):
        named = returned._asdict()
    elif len(parts) == 1 and returned is not None and not isinstance(returned, tuple):
        named = {parts[0]: returned}
    else:
        return None
    return {name: as_json(named[name]) for name in fields if name in named}


def as_json(value: Any) -> Any:
    """Numbers in nested lists. Whatever else becomes text, which the check then names as such."""
    if hasattr(value, "detach"):  # a tensor
        value = value.detach()
    if hasattr(value, "toarray"):
        value = value.toarray()
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        return {}
    array = np.asarray(value)
    if array.dtype.kind == "c":  # as np.linalg.eig returns for a matrix that is nearly symmetric
        is_real = np.abs(array.imag).max(initial=0) <= 1e-8 * np.abs(array).max(initial=0)
        array = array.real if is_real else np.full(array.shape, np.nan)
    if array.dtype.kind in "iuf":
        return array.astype(float).tolist()
    return as_json(array.tolist()) if array.ndim else "text"


def describe(error: BaseException, work: Path) -> dict[str, str]:
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    cause, what = "crashed", f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
        what = f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, ForbiddenImportError):
        cause, what = "forbidden_import", str(error)
    elif isinstance(error, MemoryError):
        cause, what = "out_of_memory", "Your code asked for more memory than is allowed."
    elif isinstance(error, SystemExit):
        cause, what = "exited", "Your code exited, where it should have returned."
    return {"cause": cause, "message": locate(places[::-1], work) + what[:_LONGEST_MESSAGE]}


def locate(places: list[tuple[str, Any]], work: Path) -> str:
    """The first of these files and lines that is the student's, as the start of a message."""
    own = [(Path(file), line) for file, line in places if Path(file).is_relative_to(work)]
    return f"{own[0][0].relative_to(work)}, line {own[0][1]}: " if own else ""


if __name__ == "__main__":
    serve()
