"""The survey of reading each kind of file, and of grading a class."""

import shutil
import tarfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import polars as pl
from scipy import io, sparse

import lowdim
from benchmarks.survey_tables import Timer
from tests import servers

FILE_SHAPES = {"long": (50_000, 100), "wide": (1000, 5000)}
FILE_COLUMNS = ["MB", "import", "HTTP"]
_SPARSE_CELLS_PER_VALUE = 20
_CLASS_SIZES = 1, 30
_ASSIGNMENT = Path(__file__).parents[1] / "examples" / "autograder"


def file_readings(
    client: servers.Client, folder: Path, shape: tuple[int, int], seconds: Timer
) -> Iterable[list[str]]:
    """The formats for sparse data hold as many values as the others, among many more zeros."""
    random = np.random.default_rng(3)
    rows = random.normal(size=shape).round(4)
    counts = sparse.random_array(
        (shape[0], _SPARSE_CELLS_PER_VALUE * shape[1]),
        density=1 / _SPARSE_CELLS_PER_VALUE,
        format="csr",
        rng=random,
        data_sampler=lambda size: 1 + random.poisson(1, size),
        dtype=np.int32,
    )
    writers: dict[str, Callable[[Path], Any]] = {
        "CSV": pl.DataFrame(rows).write_csv,
        "Parquet": pl.DataFrame(rows).write_parquet,
        "JSON Lines": pl.DataFrame({"vector": rows}).write_ndjson,
        "ARFF": partial(_write_arff, rows),
        "word2vec": partial(_write_word2vec, rows),
        "GCT": partial(_write_gct, rows),
        "GEO series": partial(_write_series, rows),
        "LIBSVM": partial(_write_libsvm, counts),
        "10x .h5": partial(_write_tenx, counts),
        "10x folder": partial(_write_tenx_folder, counts),
    }

    def upload(file: Path) -> None:
        client.delete(f"/v1/datasets/{client.upload(file)['id']}")

    for name, write in writers.items():
        write(file := folder / "upload")
        times = seconds(partial(lowdim.read, file)), seconds(partial(upload, file))
        yield [name, f"{file.stat().st_size / 1e6:.0f}", *times]


def gradings(folder: Path, seconds: Timer) -> Iterable[list[str]]:
    """Of the example assignment, with copies of its solution as the class."""

    def grade(*arguments: Any) -> str:
        command = "grade", _ASSIGNMENT / "assignment.toml", *arguments
        return seconds(lambda: servers.lowdim(*command).check_returncode())

    for size in _CLASS_SIZES:
        students = [folder / f"class of {size}" / str(number) for number in range(size)]
        for student in students:
            shutil.copytree(_ASSIGNMENT / "submission", student)
        yield [f"{size} student(s)", grade(*students, "--out", folder / "results")]
    yield ["a dry run", grade("--dry-run")]


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(count)]


def _lines(rows: Any, separator: str, *names: list[str]) -> str:
    leading = [pl.Series(f"name {at}", each) for at, each in enumerate(names)]
    table = pl.DataFrame(leading).hstack(pl.DataFrame(rows)) if names else pl.DataFrame(rows)
    return table.write_csv(separator=separator, include_header=False)


def _write_arff(rows: Any, file: Path) -> None:
    header = "".join(f"@attribute {name} real\n" for name in _names("a", rows.shape[1]))
    file.write_text(f"@relation survey\n{header}@data\n{_lines(rows, ',')}")


def _write_word2vec(rows: Any, file: Path) -> None:
    file.write_text("{} {}\n".format(*rows.shape) + _lines(rows, " ", _names("word", len(rows))))


def _write_gct(rows: Any, file: Path) -> None:
    header = "\t".join(["Name", "Description", *_names("sample", len(rows))])
    genes = _names("gene", rows.shape[1])
    sizes = f"{len(genes)}\t{len(rows)}"
    file.write_text(f"#1.2\n{sizes}\n{header}\n{_lines(rows.T, '\t', genes, genes)}")


def _write_series(rows: Any, file: Path) -> None:
    header = "\t".join(["ID_REF", *_names("GSM", len(rows))])
    table = f"{header}\n{_lines(rows.T, '\t', _names('probe', rows.shape[1]))}"
    file.write_text(
        f"!Series_title\tsurvey\n!series_matrix_table_begin\n{table}!series_matrix_table_end\n"
    )


def _write_libsvm(counts: Any, file: Path) -> None:
    pairs = [f"{at + 1}:{value}" for at, value in zip(counts.indices, counts.data, strict=True)]
    spans = zip(counts.indptr[:-1], counts.indptr[1:], strict=True)
    file.write_text("".join(f"{a % 2} {' '.join(pairs[a:b])}\n" for a, b in spans))


def _write_tenx(counts: Any, file: Path) -> None:
    arrays = {name: getattr(counts, name) for name in ("data", "indices", "indptr")} | {
        "shape": counts.shape[::-1],
        "barcodes": np.array(_names("cell", counts.shape[0]), "S"),
        "gene_names": np.array(_names("gene", counts.shape[1]), "S"),
    }
    with h5py.File(file, "w") as root:
        for name, values in arrays.items():
            root.create_dataset(f"genome/{name}", data=values, compression="gzip")


def _write_tenx_folder(counts: Any, file: Path) -> None:
    (parts := file.with_name("counts")).mkdir(exist_ok=True)
    io.mmwrite(parts / "matrix.mtx", counts.T)
    (parts / "barcodes.tsv").write_text("\n".join(_names("cell", counts.shape[0])))
    (parts / "features.tsv").write_text("\n".join(_names("gene", counts.shape[1])))
    with tarfile.open(file, "w:gz", compresslevel=1) as archive:
        archive.add(parts, parts.name)
