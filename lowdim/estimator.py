"""Any method of the catalog as a scikit-learn estimator."""

from collections.abc import Callable, Iterator
from functools import cached_property
from hashlib import blake2b
from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from algorithms.catalog import METHODS, find_method
from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.errors import InputError
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table
from algorithms.methods.method import AnyMethod
from algorithms.methods.outputs import component_names
from algorithms.solution import placed_output
from lowdim import local
from lowdim.result import SavedModel

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.exceptions import NotFittedError
    from sklearn.utils import check_array, check_random_state
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ImportError("lowdim.Estimator needs scikit-learn: pip install scikit-learn") from error


def _offered(condition: Callable[[AnyMethod], object]) -> Any:
    """Makes a method of the estimator exist only for the lowdim methods that can do it."""
    return available_if(lambda self: bool(self._declared and condition(self._declared)))


def _clusters(method: AnyMethod) -> bool:
    return method.output.kind == "clustering"


class Estimator(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A lowdim method for scikit-learn's `Pipeline`, `GridSearchCV` and the like.

    >>> Estimator("tsne", perplexity=50).fit_transform(X)

    Every column is a feature. A reducer has `transform` and a clustering has `predict`, where the
    method can take new rows. After `fit`, each result field is an attribute with a trailing
    underscore, such as `embedding_`, `labels_` or `components_`.

    Args:
        method: Its name, such as "pca", "umap", "tsne", "kmeans" or "hdbscan".
        prepare: The steps before the method, such as `{"pca": 50}`.
        extras: Results that are computed only on request, such as "quality".
        random_state: The seed. As elsewhere in lowdim it is 0 by default; None draws one.
        n_jobs: How many threads share the work; all cores for None or a negative number.
        **params: The method's parameters.

    Attributes:
        result_: The `lowdim.Result` of the fit, for its plots, its profile and `save`. A pickle
            leaves it out, and holds only the fields and the model.
    """

    def __init__(
        self,
        method: str = "pca",
        *,
        prepare: dict[str, Any] | None = None,
        extras: tuple[str, ...] = (),
        random_state: Any = 0,
        n_jobs: int | None = None,
        **params: Any,
    ) -> None:
        self._params = params
        self.method, self.prepare, self.extras = method, prepare, extras
        self.random_state, self.n_jobs = random_state, n_jobs

    # The method's parameters and its result fields, as the attributes that scikit-learn expects.

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and name[:-1] in (fields := vars(self).get("_fields", ())):
            return fields[name[:-1]]
        if "method" in vars(self) and name[0] != "_" and name in (params := self._all_params()):
            return params[name]
        raise AttributeError(f"This {type(self).__name__} has no attribute {name!r}.")

    def __setattr__(self, name: str, value: Any) -> None:
        if "method" in vars(self) and name in self._all_params():
            self._params = self._params | {name: value}
        else:
            super().__setattr__(name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments and the method's parameters. `deep` changes nothing."""
        return dict(super().get_params(deep=False)) | self._all_params()

    def set_params(self, **params: Any) -> Self:
        """Change the method or its parameters. As is usual, it is `fit` that validates them."""
        if "method" in params:  # the former method's defaults mean nothing to the next
            self._params = self._chosen_params()
        for name in self._get_param_names():
            setattr(self, name, params.pop(name, getattr(self, name)))
        self._params = self._params | params
        return self

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        usual = Estimator(self.method)
        own = {name: getattr(self, name) for name in self._get_param_names()}
        shown = {n: v for n, v in own.items() if not _is_same(v, getattr(usual, n))}
        listed = "".join(f", {n}={v!r}" for n, v in (shown | self._chosen_params()).items())
        return f"{type(self).__name__}({self.method!r}{listed[:N_CHAR_MAX]})"

    def __sklearn_is_fitted__(self) -> bool:
        return "_fields" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags, method = super().__sklearn_tags__(), self._declared
        steps = self.prepare if isinstance(self.prepare, dict) else {}
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = steps.get("missing", "error") != "error"
        if method:
            tags.estimator_type = "clusterer" if _clusters(method) else None
            tags.target_tags.required = method.needs_labels
            if method.result_fields[method.output.field].type == "integer":
                tags.transformer_tags.preserves_dtype = []
        return tags

    # Fitting, and new rows.

    def fit(self, X: Any, y: Any = None) -> Self:
        """Run the method on the rows of `X`. Only a method that needs classes looks at `y`."""
        method, checks = find_method(self.method), self._array_checks() | {"ensure_min_samples": 2}
        if method.needs_labels:
            X, y = validate_data(self, X, y, **checks)
        else:
            X, y = validate_data(self, X, **checks), None
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        options = {"seed": seed, "threads": max(self.n_jobs or 0, 0) or None}
        options |= _required_params(method) | self._chosen_params()
        table = self._as_table(X, y)
        try:
            self.result_ = local.fit(
                method.name, table, prepare=self.prepare, extras=self.extras, **options
            )
        except InputError as error:
            shape = f"X has n_samples={X.shape[0]} and n_features={X.shape[1]}."
            raise InputError(f"{error} {shape}", error.pointer) from None
        self._fields, self._n_rows = dict(self.result_), X.shape[0]
        self._fitted_method = method.name
        model = local.LocalModel(local.run_of(self.result_.job).model, options["threads"])
        self._model = SavedModel(model) if method.transform else None
        used = self._fields.get("rows")
        self._training_rows = _KnownRows(table.matrix, used) if method.needs_training else None
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and give the embedding of every row of `X`. The arguments are those of `fit`."""
        return self.fit(X, y)._fitted_output(X)

    @_offered(_clusters)  # type: ignore[untyped-decorator]
    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Fit, and give the cluster of every row of `X`. The arguments are those of `fit`."""
        return self.fit(X, y)._fitted_output(X)

    def transform(self, X: Any) -> Array:
        """The embedding of the rows of `X`. One that was in the fit keeps its place."""
        return self._output_for(X)

    @_offered(lambda method: _clusters(method) and method.transform)  # type: ignore[untyped-decorator]
    def predict(self, X: Any) -> Array:
        """The cluster of each row of `X`, or -1 for none."""
        return self._output_for(X)

    @_offered(lambda method: method.reconstruct)  # type: ignore[untyped-decorator]
    def inverse_transform(self, X: Any) -> Floats:
        """Rows in the data's units, from the coordinates in `X`."""
        return self._fitted_model().reconstruct(Table.of(check_array(X)))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Names such as pca_1 and pca_2. `input_features`, if given, must be those of the fit."""
        check_is_fitted(self)
        if input_features is not None:
            if not np.array_equal(
                input_features, getattr(self, "feature_names_in_", input_features)
            ):
                raise InputError("input_features is not equal to feature_names_in_.")
            if len(input_features) != self.n_features_in_:
                raise InputError("input_features should have length equal to n_features_in_.")
        answer = self._fields[find_method(self._fitted_method).output.field]
        return np.array(component_names(self._fitted_method, answer[0].size), object)

    def __getstate__(self) -> dict[str, Any]:
        """Without `result_`, which would put every training row into a pickle."""
        return {name: each for name, each in super().__getstate__().items() if name != "result_"}

    def _fitted_output(self, X: Any) -> Array:
        if "rows" in self._fields and self._model:  # such as those outside a sample
            return self._output_for(X)
        return placed_output(find_method(self.method).output, self._fields, self._n_rows).copy()

    def _output_for(self, X: Any) -> Array:
        """On a map, a training row that is placed afresh would land only near where it is."""
        model = self._fitted_model()
        table = self._as_table(validate_data(self, X, reset=False, **self._array_checks()))
        output = model.transform(table)
        if self._training_rows:
            places = self._training_rows.places_of(table.matrix)
            known = self._fields[find_method(model.method).output.field]
            output[places >= 0] = known[places[places >= 0]]
        return output

    def _fitted_model(self) -> SavedModel:
        check_is_fitted(self)
        if self._model is None:
            raise NotFittedError(f"This was fitted as {self._fitted_method}; fit it again.")
        return self._model

    def _as_table(self, X: Any, y: Any = None) -> Table:
        return Table.of(X, columns=getattr(self, "feature_names_in_", None), labels=y)

    def _array_checks(self) -> dict[str, Any]:
        allows_nan = self.__sklearn_tags__().input_tags.allow_nan
        return {"accept_sparse": "csr", "ensure_all_finite": "allow-nan" if allows_nan else True}

    @property
    def _declared(self) -> AnyMethod | None:
        return METHODS.get(self.method) if isinstance(self.method, str) else None

    def _default_params(self) -> dict[str, Any]:
        if (method := self._declared) is None:
            return {}
        fields = method.params.model_fields.items()
        defaults = {name: each.get_default(call_default_factory=True) for name, each in fields}
        return defaults | _required_params(method)

    def _all_params(self) -> dict[str, Any]:
        return self._default_params() | self._params

    def _chosen_params(self) -> dict[str, Any]:
        defaults = self._default_params()
        return {n: v for n, v in self._params.items() if not _is_same(v, defaults.get(n, self))}


# Not decorated in the class, where scikit-learn's wrapping for `set_output` would undo it.
Estimator.fit_transform = _offered(lambda method: not _clusters(method))(Estimator.fit_transform)  # type: ignore[method-assign]
Estimator.transform = _offered(lambda method: method.transform and not _clusters(method))(  # type: ignore[method-assign]
    Estimator.transform
)


def _required_params(method: AnyMethod) -> dict[str, Any]:
    """An estimator has a default for everything, so these take the values of the example."""
    fields = method.params.model_fields.items()
    return {name: method.example[name] for name, each in fields if each.is_required()}


def _is_same(value: Any, default: Any) -> bool:
    return type(value) is type(default) and bool(value == default)


class _KnownRows:
    """Finds rows among those of a fit, by their content."""

    def __init__(self, matrix: Matrix, used: Integers | None) -> None:
        self._matrix, self._used = matrix, used

    def __getstate__(self) -> dict[str, Any]:
        return {"_places": self._places}

    def places_of(self, matrix: Matrix) -> Integers:
        """Each row's place in the fit's result, or -1."""
        return np.array([self._places.get(digest, -1) for digest in _digests(matrix)])

    @cached_property
    def _places(self) -> dict[bytes, int]:
        used = self._matrix if self._used is None else self._matrix.take(self._used)
        return {digest: place for place, digest in enumerate(_digests(used))}


def _digests(matrix: Matrix) -> Iterator[bytes]:
    """Of each row's non-zeros, so that a sparse matrix is never made dense."""
    for block in matrix.blocks():
        rows = csr_array(matrix.values[block], dtype=np.float64, copy=True)
        rows.eliminate_zeros()
        cells = np.column_stack([rows.indices, rows.data])
        for start, stop in pairwise(rows.indptr.tolist()):
            yield blake2b(cells[start:stop].tobytes(), digest_size=16).digest()
