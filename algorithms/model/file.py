"""A saved model: a ZIP archive of `model.json` and `.npy` arrays, with no pickle.

Whatever a released version has written must go on loading. A change to what the file holds raises
`FORMAT_VERSION`, and `tests/algorithms/model/files/` has a file of each version.
"""

import io
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
from numpy.lib import format as npy

from algorithms.core.errors import InputError
from algorithms.core.validation import parse
from algorithms.data.dataset import Dataset
from algorithms.data.matrix import Matrix
from algorithms.data.summary import Summary
from algorithms.data.table import NO_ROWS, Table
from algorithms.model.chain import Link, Model
from algorithms.model.codec import Section, decode_table, encode_table, prefixed
from algorithms.model.consistency import check_chain, saved_fields
from algorithms.model.options import FitOptions
from algorithms.model.run import Run

FORMAT_VERSION = 1
_FORMAT_NAME = "lowdim model"
_INDEX = "model.json"
# What reading raises where a part is absent, cut short, or of the wrong type or size.
_INCONSISTENCIES = (
    *(LookupError, ValueError, TypeError, AttributeError, ArithmeticError),
    *(EOFError, RuntimeError, MemoryError),
)


def saveable_model(run: Run) -> Model:
    """The job's model, unless it could do nothing with new rows."""
    if run.model.last.method.transform is None:
        raise InputError(
            f"{run.method.name} cannot transform new rows, so it has no model to save."
        )
    return run.model


def dump_model(model: Model) -> bytes:
    """The file's content, which is the same for the same model."""
    values: dict[str, Any] = {}
    for index, link in enumerate(model.links):
        values |= prefixed(f"{index}/", _link_values(link))
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    index_content = {
        "format": _FORMAT_NAME,
        "version": FORMAT_VERSION,
        "n_links": len(model.links),
        "arrays": list(arrays),
        "values": {name: value for name, value in values.items() if name not in arrays},
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        text = orjson.dumps(index_content, option=orjson.OPT_SERIALIZE_NUMPY)
        archive.writestr(zipfile.ZipInfo(_INDEX), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, np.ascontiguousarray(array), allow_pickle=False)
    return file.getvalue()


def load_model(content: bytes) -> Model:
    """Raises `InputError` for a file that is damaged, inconsistent or of a later version."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        index = orjson.loads(_read(archive, _INDEX))
        if index["format"] != _FORMAT_NAME:
            raise ValueError("it is of another format")
        if index["version"] <= FORMAT_VERSION:
            return _read_model(archive, index)
    except (zipfile.BadZipFile, *_INCONSISTENCIES) as error:
        reason = f"it lacks {error}" if type(error) is KeyError else str(error).rstrip(".")
        raise InputError(
            f"This is not a lowdim model, or it is damaged: {reason}. Save or download it again."
        ) from None
    raise InputError(
        f"The model has format version {index['version']}, but this lowdim reads only up to "
        f"version {FORMAT_VERSION}. Upgrade lowdim."
    )


def _link_values(link: Link) -> dict[str, Any]:
    """Nothing is said of the columns that the link does not use, nor of which rows it used."""
    unused = {"side_columns", "side_roles", "first_missing"}
    replaced = {"columns"} if link.options.prepare.chooses_columns else set()  # by the selection
    options = link.options.model_dump(mode="json", exclude={"extras": True, "prepare": {"subset"}})
    gaps = {"n_missing", "n_incomplete_rows"}
    about = {
        "options": options,
        "input": link.input.model_dump(mode="json", exclude=unused | replaced | gaps),
        "output": link.output and link.output.model_dump(mode="json", exclude=unused),
    }
    values = about | {f"value.{each.name}": link.fitted[each.name] for each in saved_fields(link)}
    if link.method.needs_training:
        values |= prefixed("training.", encode_table(_saved_training(link)))
    return values


def _saved_training(link: Link) -> Table:
    """Without the rows' labels and annotations. Of numbers that `transform` never reads, such as
    the distances between training rows, only the shape is kept."""
    training = link.training.table
    if training.kind == "features" and link.method.reads_training(link.params):
        return Table(training.matrix)
    from scipy.sparse import csr_array  # slow to import, and most models never need it

    return Table(Matrix(csr_array(training.matrix.shape)), kind=training.kind)


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed, and lowdim never compresses a model")
    return archive.read(name)


def _read_model(archive: zipfile.ZipFile, index: Mapping[str, Any]) -> Model:
    values = dict(index["values"])
    for name in index["arrays"]:
        array = npy.read_array(io.BytesIO(_read(archive, f"{name}.npy")), allow_pickle=False)
        values[name] = np.ascontiguousarray(array)
    model = Model(tuple(_read_link(Section(f"{i}/", values)) for i in range(index["n_links"])))
    check_chain(model)
    return model


def _read_link(values: Mapping[str, Any]) -> Link:
    training = Section("training.", values)
    return Link(
        parse(FitOptions, values["options"]),
        Summary.model_validate(values["input"]),
        values["output"] and Summary.model_validate(values["output"]),
        dict(Section("value.", values)),
        Dataset(decode_table(training) if training else NO_ROWS),
    )
