"""`fit` and `sweep`, written once for this process and for the service."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from algorithms.core.context import Callback
from lowdim.job import FinishedJob, Input
from lowdim.result import JobData, Result


class Engine(ABC):
    """A place where jobs run."""

    def fit(
        self,
        method: str,
        data: Any,
        labels: Any = None,
        *,
        prepare: Mapping[str, Any] | None = None,
        extras: Sequence[str] = (),
        seed: int = 0,
        threads: int | None = None,
        callback: Callback | None = None,
        **params: Any,
    ) -> Result:
        """Run a method, and wait for its result.

        >>> fit("kmeans", frame, n_clusters=4, prepare={"encode": True, "standardize": True})

        Args:
            method: Its name, such as "pca", "umap", "tsne", "kmeans" or "hdbscan".
            data: A file's path, a pandas or Polars frame, an AnnData, an array, a sparse matrix,
                or what `read` returned. A frame is understood as its file would be. An earlier
                result makes a chain: the method then runs on that result's embedding.
            labels: The rows' classes: one value a row, or a column's name.
            prepare: The steps before the method, such as `{"standardize": True, "pca": 50}`.
                `subset` may also be a mask, with a truth value for each row of the source.
            extras: Results that are computed only on request, such as "quality".
            seed: The same call with the same seed gives the same bytes.
            threads: How many threads share the work; all cores by default. A service decides
                this itself. The result does not depend on it.
            callback: Hears of progress in place of the progress bar, and may raise `Stopped`.
            **params: The method's parameters.

        Raises:
            InputError: The call or its data cannot give a result; the message says why.
            ServiceError: A service could not be reached, or refused, or the job failed there.
        """
        options = {"method": method, "params": params, "extras": extras, "seed": seed}
        return self._run("fit", options, JobData.of(data, labels), prepare, threads, callback)

    def sweep(
        self,
        method: str,
        data: Any,
        labels: Any = None,
        *,
        over: Mapping[str, Iterable[Any]],
        prepare: Mapping[str, Any] | None = None,
        extras: Sequence[str] = (),
        seed: int = 0,
        threads: int | None = None,
        callback: Callback | None = None,
        **params: Any,
    ) -> Result:
        """Fit once for each value of one parameter, and recommend a value.

        >>> sweep("kmeans", frame, over={"n_clusters": range(2, 9)}).best.to_frame()

        The result has `values`, `scores` and `recommended`. Its `best` is the recommended value's
        fit, and its `fits` are those of all the values.

        Args:
            over: The parameter's name, and the values to try.

        The other arguments are those of `fit`.
        """
        options = {"method": method, "params": params, "extras": extras, "seed": seed, "over": over}
        return self._run("sweep", options, JobData.of(data, labels), prepare, threads, callback)

    @abstractmethod
    def _start(
        self,
        operation: str,
        options: Mapping[str, Any],
        threads: int | None,
        data: Input,
        callback: Callback | None,
    ) -> FinishedJob:
        """Perform an operation that starts from data, and wait for its end."""

    def _run(
        self,
        operation: str,
        options: dict[str, Any],
        job_data: JobData,
        prepare: Mapping[str, Any] | None,
        threads: int | None,
        callback: Callback | None,
    ) -> Result:
        steps = {} if prepare is None else prepare
        if isinstance(steps, Mapping) and "subset" in steps:
            steps = {**steps, "subset": job_data.origin.row_indices(steps["subset"])}
        start = partial(self._start, operation, options | {"prepare": steps}, threads)
        return job_data.run(start, options["method"], callback)
