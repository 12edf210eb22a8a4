"""The service, from Python."""

import os
from collections.abc import Mapping
from typing import Any, Self

from algorithms.core.context import Callback
from lowdim.connection import HttpConnection
from lowdim.engine import Engine
from lowdim.errors import ServiceError
from lowdim.frames import Origin
from lowdim.job import FinishedJob, Input
from lowdim.remote import JsonObject, Remote, id_of, path_of
from lowdim.result import JobData, Result

_DEFAULT_URL = "http://127.0.0.1:8000"


class Client(Engine):
    """Runs jobs on a lowdim service. `fit` and `sweep` give the same results as in this process.

    >>> with Client("http://127.0.0.1:8000") as client:
    ...     client.fit("tsne", frame).to_frame()

    A table is uploaded once, however many fits use it. Ctrl-C cancels the job that is waited for.
    Jobs and datasets stay on the service until they are deleted or expire.

    Args:
        url: The service's address. Without one, `LOWDIM_URL` and `LOWDIM_KEY` are used, and then
            http://127.0.0.1:8000.
        key: An API key, if the service needs one.
        ttl: Seconds for which the service keeps each job after it ends.
        retry_seconds: How long to go on repeating a call while the service is busy or away.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        ttl: float | None = None,
        retry_seconds: float = 120,
    ) -> None:
        if url is None:  # the environment's key is never sent to another address than its own
            url = os.environ.get("LOWDIM_URL") or _DEFAULT_URL
            key = key or os.environ.get("LOWDIM_KEY")
        self._connection = HttpConnection(url, key, retry_seconds)
        self._remote = Remote(self._connection, ttl)

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def job(self, id: str, callback: Callback | None = None) -> Result:
        """Wait for a job that was started earlier, and give its result. Ctrl-C leaves it running.

        Args:
            id: The job's id.
            callback: Hears of progress in place of the progress bar.
        """
        return JobData(None, Origin(), []).run(
            lambda _, report: self._remote.find(id, report), id, callback
        )

    def jobs(self, **filters: str) -> list[JsonObject]:
        """Your jobs, newest first, as the HTTP API shows them.

        Args:
            **filters: `status`, `dataset`, `parent` or `name`.
        """
        return list(self._connection.items("/jobs", **filters))

    def datasets(self) -> list[JsonObject]:
        """Your datasets, newest first, as the HTTP API shows them."""
        return list(self._connection.items("/datasets"))

    def usage(self) -> JsonObject:
        """What you keep on the service: `bytes`, `datasets`, `jobs` and `available_bytes`."""
        return dict(self._connection.call("GET", "/usage").json())

    def cancel(self, id: str) -> None:
        """Stop the job with this `id`, unless it has ended."""
        self._connection.call("POST", f"{path_of('jobs', id)}/cancel")

    def delete(self, target: Result | str, cascade: bool = False) -> None:
        """Delete a job or a dataset. One that is gone already is no error.

        Args:
            target: A result, or the id of a job or of a dataset.
            cascade: Whether to delete the jobs that build on it too. Otherwise they prevent it.
        """
        id = target if isinstance(target, str) else id_of(target.job)
        path = path_of("jobs" if id.startswith("job") else "datasets", id)
        try:
            self._connection.call("DELETE", path, params={"cascade": cascade})
        except ServiceError as error:
            if error.problem.get("type") != "urn:lowdim:not-found":
                raise

    def delete_uploads(self) -> None:
        """Delete the datasets that this client uploaded, and every job that builds on them."""
        uploaded = self._remote.uploads.ids
        for digest in list(uploaded):
            self.delete(uploaded[digest], cascade=True)
            del uploaded[digest]

    def close(self) -> None:
        """Close the connections. Results keep their fields, but can do no more."""
        self._connection.close()

    def _start(
        self,
        operation: str,
        options: Mapping[str, Any],
        threads: int | None,
        data: Input,
        callback: Callback | None,
    ) -> FinishedJob:
        return self._remote.perform(operation, options, data, None, callback)
