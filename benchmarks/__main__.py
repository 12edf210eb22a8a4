"""Run benchmark rows beside their peers: `python -m benchmarks [--only lowdim] [ROW ...]`."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from algorithms.core.threads import available_cores
from benchmarks.data import real_file
from benchmarks.harness import OURS, Row, all_rows, measure


def report(row: Row, only: list[str] | None) -> None:
    print(f"\n{row.name}: {row.title}", flush=True)
    seconds = {}
    for contender in row.contenders:
        if only and contender not in only:
            continue
        # A process each, so that no library inherits another's threads or memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            try:
                result = process.submit(measure, row.name, contender).result()
            except (ImportError, BrokenProcessPool) as error:
                print(f"  {contender:<30} did not run: {error}", flush=True)
                continue
        seconds[contender] = result.seconds
        quality = ", ".join(f"{name} {value:.6g}" for name, value in result.quality.items())
        megabytes = result.peak_bytes / 1e6
        print(f"  {contender:<30}{result.seconds:9.3f} s{megabytes:7.0f} MB  {quality}", flush=True)
    if (ours := seconds.pop(OURS, None)) and seconds:
        print(f"  {min(seconds.values()) / ours:.2f}× the fastest peer (target {row.target:g}×)")


def main() -> None:
    rows = all_rows()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"starts of names, from: {', '.join(rows)}")
    parser.add_argument("--only", action="append", help="run this contender alone (repeatable)")
    arguments = parser.parse_args()
    print(f"{available_cores()} cores; {'MNIST' if real_file('mnist.npz') else 'generated digits'}")
    for name, row in rows.items():
        if name.startswith(tuple(arguments.rows) or ""):
            report(row, arguments.only)


if __name__ == "__main__":
    main()
