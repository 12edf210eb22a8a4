"""The entry point of the `lowdim` command."""

from worker.runtime.startup import run_main


def start() -> None:
    run_main("lowdim.cli.main:main")
