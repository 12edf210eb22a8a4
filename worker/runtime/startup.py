"""How each of lowdim's processes begins."""

import atexit
import gc
from importlib import import_module


def run_main(function: str, *arguments: object) -> None:
    """Import and call `"module:name"`, sparing the garbage collector the objects of modules.

    They never die, and walking them takes a fifth of a start, stalls requests and slows the exit.
    """
    module, name = function.split(":")
    gc.disable()
    main = getattr(import_module(module), name)
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    main(*arguments)
