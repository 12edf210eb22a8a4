"""One small table in every format, and the means of writing others."""

import gzip
import io
import json
import tarfile
import zipfile

import h5py
import numpy as np
import pandas as pd
import polars as pl
import scipy.io
import xlsxwriter
from scipy import sparse

from tests.service.readers.support import (
    MATRIX,
    NAMES,
    written,
)

FRAME = pd.DataFrame(MATRIX, columns=NAMES)
CSV = FRAME.to_csv(index=False).encode()
IMAGES = np.arange(24, dtype=np.uint8).reshape(4, 2, 3)


def workbook(file, **sheets):
    with xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)


def hdf5(fill, **settings):
    file = io.BytesIO()
    with h5py.File(file, "w", **settings) as root:
        fill(root)
    return file.getvalue()


def matlab_73(fill):
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM" + hdf5(fill, userblock_size=512)[128:]


def matlab_sparse(root):
    group, matrix = root.create_group("X"), sparse.csc_array(MATRIX)
    group.attrs["MATLAB_sparse"] = len(MATRIX)
    group.update(data=matrix.data, ir=matrix.indices.astype("u8"), jc=matrix.indptr.astype("u8"))


def anndata(root):
    group, matrix = root.create_group("X"), sparse.csr_array(MATRIX)
    group.attrs.update({"encoding-type": "csr_matrix", "shape": MATRIX.shape})
    group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
    root.update({"obs/_index": list("abcd"), "var/_index": NAMES, "layers/counts": 2 * MATRIX})
    root.update({"obs/kind/codes": [0, 0, 1, 1], "obs/kind/categories": ["ash", "oak"]})
    root["obs/depth"] = [0.5, 1, 2, 3]


def archive(file, **members):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)


def tar(file, **members):
    with tarfile.open(fileobj=file, mode="w") as packed:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            packed.addfile(entry, io.BytesIO(content))


def lines(form, rows):
    return "".join(form.format(*row) + "\n" for row in rows.tolist()).encode()


FILES = {
    "npy": written(np.save, MATRIX),
    "npy by columns, big-endian": written(np.save, np.asfortranarray(MATRIX.astype(">f8"))),
    "npy of records": written(np.save, FRAME.to_records(index=False)),
    "npz": written(np.savez_compressed, M=MATRIX, n=4),
    **{
        f"npz {layout}": written(sparse.save_npz, sparse.coo_array(MATRIX).asformat(layout))
        for layout in ("csr", "csc", "coo", "bsr", "dia")
    },
    "mtx": written(scipy.io.mmwrite, sparse.coo_array(MATRIX)),
    "mtx dense, gzipped": gzip.compress(written(scipy.io.mmwrite, MATRIX)),
    "mat 4": written(scipy.io.savemat, {"M": MATRIX}, format="4"),
    "mat 5": written(scipy.io.savemat, {"M": MATRIX, "note": "trees"}),
    "mat 5 struct": written(scipy.io.savemat, {"trees": {"M": MATRIX, "year": 2024}}),
    "mat 5 sparse": written(scipy.io.savemat, {"M": sparse.csc_array(MATRIX)}),
    "mat 7 sparse": written(scipy.io.savemat, {"M": sparse.csc_array(MATRIX)}, do_compression=True),
    "mat 7.3": matlab_73(lambda root: root.update(M=MATRIX.T)),
    "mat 7.3 sparse": matlab_73(matlab_sparse),
    "hdf5": hdf5(lambda root: root.update({"trees/M": MATRIX})),
    "h5ad": hdf5(anndata),
    "parquet": written(pl.DataFrame(MATRIX, NAMES).write_parquet),
    "parquet of vectors": written(pl.DataFrame({"v": MATRIX.tolist()}).write_parquet),
    "parquet of records": written(pl.DataFrame({"r": FRAME.to_dict("records")}).write_parquet),
    "xlsx": written(workbook, Empty=[], Trees=[["Trees"], [], NAMES, *MATRIX.tolist()]),
    "json rows": FRAME.to_json(orient="values").encode("utf-8-sig"),
    "json records": FRAME.to_json(orient="records", indent=2).encode("utf-16"),
    "json lines": FRAME.to_json(orient="records", lines=True).encode(),
    "json object": FRAME.to_json(orient="split").encode(),
    "json columns": json.dumps(FRAME.to_dict("list")).encode(),
    "json lines of rows": "\n".join(map(json.dumps, [NAMES, *MATRIX.tolist()])).encode(),
    "arff": b"@relation t\n@attribute a real\n@attribute b real\n@attribute c real\n@data\n"
    + CSV.partition(b"\n")[2],
    "arff sparse": b"@relation t\n@attribute a real\n@attribute b real\n@attribute c real\n@data\n"
    + lines("{{0 {}, 1 {},2 {}}}", MATRIX),
    "libsvm": lines("1 1:{} 2:{} 3:{}", MATRIX),
    "word2vec": b"4 3\n" + lines("w{0} {0} {1} {2}", MATRIX),
    "text in a tar": gzip.compress(written(tar, trees=CSV)),
    "text in a zip": written(archive, trees=CSV),
    "text": CSV,
}
