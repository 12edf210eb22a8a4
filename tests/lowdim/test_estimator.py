"""`lowdim.Estimator`, as scikit-learn uses it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_clusterer
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import algorithms
from lowdim import Estimator, InputError

pytestmark = pytest.mark.filterwarnings("ignore::lowdim.LowdimWarning")

IRIS, SPECIES = load_iris(return_X_y=True, as_frame=True)
BRIEF = {"iterations": 12, "epochs": 3, "restarts": 1}


@pytest.mark.slow
@pytest.mark.parametrize("method", algorithms.METHODS.values(), ids=list(algorithms.METHODS))
def test_every_method_passes_scikit_learns_checks(method):
    params = {name: count for name, count in BRIEF.items() if name in method.params.model_fields}
    estimator = Estimator(method.name, n_jobs=1, **params)
    estimator_checks.check_estimator(estimator, on_skip=None)
    estimator_checks.check_dataframe_column_names_consistency(method.name, estimator)
    # `check_estimator` leaves these out: the first goes by the class, and there is only one.
    if is_clusterer(estimator):
        estimator_checks.check_clustering(method.name, estimator)
    elif hasattr(estimator, "transform"):
        estimator_checks.check_transformer_get_feature_names_out_pandas(method.name, estimator)
        estimator_checks.check_set_output_transform(method.name, estimator)


def test_it_gives_the_bytes_of_fit_and_has_the_fields_as_attributes():
    expected = algorithms.fit("random_projection", IRIS, seed=3, n_components=3)
    estimator = Estimator("random_projection", n_components=3, random_state=3)
    assert estimator.fit_transform(IRIS).tobytes() == expected["embedding"].tobytes()
    assert np.array_equal(pickle.loads(pickle.dumps(estimator)).components_, expected["components"])
    assert (
        repr(clone(estimator)) == "Estimator('random_projection', random_state=3, n_components=3)"
    )


def test_every_column_is_a_feature_whatever_its_name():
    frame = IRIS.assign(id=range(150), label=SPECIES)
    assert Estimator("pca").fit(frame).components_.shape == (2, 6)


def test_a_search_may_vary_the_method_and_its_parameters():
    pipeline = make_pipeline(StandardScaler(), Estimator("pca"), LogisticRegression())
    grid = {"estimator__method": ["random_projection", "lda"], "estimator__n_components": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(IRIS, SPECIES)
    assert search.best_params_["estimator__method"] == "lda"
    assert search.best_score_ > 0.9


def test_set_output_gives_a_frame_with_the_index():
    frame = IRIS.set_axis(range(300, 450))
    pipeline = make_pipeline(StandardScaler(), Estimator("pca")).set_output(transform="pandas")
    for output in (pipeline.fit_transform(frame), pipeline.transform(frame)):
        assert list(output) == ["pca_1", "pca_2"]
        assert output.index.equals(pd.RangeIndex(300, 450))


def test_it_offers_only_what_its_method_can_do():
    def offered(method):
        names = "transform fit_transform inverse_transform predict fit_predict"
        return {name for name in names.split() if hasattr(Estimator(method), name)}

    assert offered("pca") == {"transform", "fit_transform", "inverse_transform"}
    assert offered("sne") == {"fit_transform"}
    assert offered("kmeans") == {"predict", "fit_predict"}
    assert offered("hierarchical") == {"fit_predict"}


def test_a_pickle_holds_the_model_and_not_the_training_rows():
    rows = np.random.default_rng(0).normal(size=(500, 200))
    for estimator in (Estimator("pca"), Estimator("kernel_pca", prepare={"pca": 3})):
        content = pickle.dumps(estimator.fit(rows))
        assert len(content) < rows.nbytes / 5
        assert np.array_equal(pickle.loads(content).transform(rows), estimator.transform(rows))


def test_rows_outside_a_sample_are_placed_and_those_in_it_stay():
    estimator = Estimator("tsne", iterations=50, prepare={"sample": 60})
    rows = np.random.default_rng(0).normal(size=(90, 4))
    embedding = estimator.fit_transform(rows)
    assert np.isfinite(embedding).all()
    assert np.array_equal(embedding[estimator.rows_], estimator.embedding_)


def test_a_parameter_of_another_library_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match=r"max_iter is not known; use .*iterations"):
        Estimator("tsne", max_iter=500).fit(IRIS)
