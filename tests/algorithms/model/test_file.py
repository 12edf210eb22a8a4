"""Saved models: old files go on loading, and no damaged one reaches a kernel."""

import io
import json
import zipfile

import numpy as np
import pytest
from scipy import sparse

from algorithms import InputError, Table, fit
from algorithms.model.file import FORMAT_VERSION, dump_model, load_model
from algorithms.solution import as_data, operate
from tests.algorithms.model.files import snapshot

ROWS = np.random.default_rng(0).normal(size=(30, 4)) + np.arange(30)[:, None] % 3 * 5


@pytest.fixture(scope="module")
def content():
    mapped = fit("tsne", fit("kernel_pca", ROWS, prepare={"standardize": True}), iterations=20)
    return dump_model(fit("gmm", mapped, n_clusters=3).run.model)


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return file.getvalue()


def as_npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_files_of_every_version_load_and_transform(version):
    cases = snapshot.read(version)
    assert cases
    for name, (content, expected) in cases.items():
        run = operate(load_model(content), "transform", as_data(snapshot.NEW_ROWS), None)
        given = run.fields[run.method.output.field]
        np.testing.assert_allclose(given, expected, atol=1e-3 * np.ptp(expected), err_msg=name)


def test_saving_again_gives_the_same_file(content):
    assert dump_model(load_model(content)) == content


@pytest.mark.parametrize("method", ["pca", "kmeans", "tsne"])
def test_only_a_method_that_needs_them_keeps_rows_and_none_keeps_their_names(method):
    names = {"name": np.array([f"patient {i}" for i in range(30)], object)}
    table = Table.of(ROWS, annotations=names, row_names="name", labels=["ill", "well"] * 15)
    params = {"n_clusters": 3} if method == "kmeans" else {}
    content = dump_model(fit(method, table, **params).run.model)
    assert (ROWS[7].tobytes() in content) == (method == "tsne")
    assert b"patient" not in content
    assert b"well" not in content


def test_sparse_training_rows_come_back():
    fitted = fit("kernel_pca", sparse.csr_array(ROWS.clip(2) - 2))
    run = operate(load_model(dump_model(fitted.run.model)), "transform", as_data(ROWS), None)
    assert np.array_equal(run.fields["embedding"], fitted.transform(ROWS))


def test_any_array_that_is_absent_or_does_not_fit_is_refused(content):
    whole = members(content)
    for name in whole.keys() - {"model.json"}:
        array = np.load(io.BytesIO(whole[name]))
        unusable = array + 10**6 if array.dtype.kind == "i" else array * np.nan
        wrongs = [array[1:], array[..., None], array.astype(np.float16), unusable]
        for wrong in [*map(as_npy, wrongs), as_npy(array.astype(object)), whole[name][:-1]]:
            with pytest.raises(InputError, match="damaged"):
                load_model(packed(whole | {name: wrong}))
        with pytest.raises(InputError, match="damaged"):
            load_model(packed({each: whole[each] for each in whole if each != name}))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"n_clusters":3', '"n_clusters":4'),
        ('"covariance":"full"', '"covariance":"diag"'),
        ('"method":"tsne"', '"method":"unknown"'),
        ('"perplexity":9', '"perplexity":-9'),
        ('"standardize":true', '"standardize":false'),
        ('"n_links":3', '"n_links":4'),
        ('"n_links":3', '"n_links":0'),
    ],
)
def test_a_description_that_disagrees_with_the_arrays_is_refused(content, before, after):
    whole = members(content)
    assert before.encode() in whole["model.json"]
    whole["model.json"] = whole["model.json"].replace(before.encode(), after.encode())
    with pytest.raises(InputError, match="damaged"):
        load_model(packed(whole))


def test_a_changed_byte_is_refused_or_changes_nothing(content):
    for place in np.random.default_rng(0).integers(len(content), size=200):
        changed = bytearray(content)
        changed[place] ^= 0x10
        try:
            outcome = dump_model(load_model(bytes(changed)))
        except InputError:
            continue
        assert outcome == content  # the byte was a date or padding of the archive


def test_other_files_and_later_versions_are_named(content):
    for other in (b"", b"a,b\n1,2\n", content[:-100], packed({"x.npy": as_npy(ROWS)})):
        with pytest.raises(InputError, match="not a lowdim model"):
            load_model(other)
    whole = members(content)
    whole["model.json"] = json.dumps(json.loads(whole["model.json"]) | {"version": 99})
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        load_model(packed(whole))
