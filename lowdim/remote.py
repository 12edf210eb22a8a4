"""Jobs on a service: sending their data, waiting for them, and fetching what they give."""

import hashlib
import io
import json
import secrets
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn
from urllib.parse import quote
from weakref import WeakKeyDictionary

import numpy as np

from algorithms.catalog import find_method
from algorithms.core.context import Callback, Progress
from algorithms.core.errors import InputError, Stopped
from algorithms.operations.catalog import OPERATIONS
from algorithms.solution import as_plain, parse_spec
from lowdim.connection import HttpConnection
from lowdim.data import Source
from lowdim.errors import ServiceError, error_of
from lowdim.job import FinishedJob, Input
from service.plots import ImageFormat, PlotOptions
from service.readers.binary.table_file import dump_table
from service.results.table_formats import TableFormat

if TYPE_CHECKING:
    import polars as pl

type JsonObject = dict[str, Any]
"""A job or a dataset, as the HTTP API shows it."""

_WAIT_SECONDS, _WAIT_SECONDS_WITH_PROGRESS = 30, 0.25


def path_of(collection: str, record_id: str) -> str:
    return f"/{collection}/{quote(record_id, safe='')}"


def id_of(job: FinishedJob) -> str:
    if job.id is None:
        raise InputError(
            "That result was computed in this process, so the service does not have it. Fit the "
            "whole chain with the client."
        )
    return job.id


class Uploads:
    """The tables that have been sent, known by their content so that none is sent twice."""

    def __init__(self, connection: HttpConnection) -> None:
        self._connection, self._lock = connection, threading.Lock()
        self._digests: WeakKeyDictionary[Source, str] = WeakKeyDictionary()
        self.ids: dict[str, str] = {}
        """Each digest's dataset."""

    def id_of(self, source: Source, gone: str | None = None) -> str:
        """Its dataset, which is made if there is none, or if it is the one that is `gone`."""
        with self._lock:
            if (known := self.ids.get(self._digests.get(source, ""))) not in (None, gone):
                return str(known)
            pieces, hasher = dump_table(source.table, source.warnings), hashlib.sha256()
            for piece in pieces:
                hasher.update(piece)
            digest = self._digests[source] = hasher.hexdigest()
            if self.ids.get(digest) in (None, gone):
                length = {"Content-Length": str(sum(map(len, pieces)))}
                query = {"name": source.name[:200]} if source.name else {}
                reply = self._connection.call(
                    "POST", "/datasets", content=pieces, headers=length, params=query
                )
                self.ids[digest] = reply.json()["id"]
            return self.ids[digest]


class Remote:
    """One client's dealings with the service's jobs."""

    def __init__(self, connection: HttpConnection, ttl: float | None) -> None:
        self.connection, self.uploads, self._ttl = connection, Uploads(connection), ttl

    def perform(
        self,
        operation: str,
        options: Mapping[str, Any],
        data: Input,
        parent: RemoteJob | None,
        callback: Callback | None,
    ) -> RemoteJob:
        parse_spec(operation, options)  # before any data is sent
        body = as_plain(options) | {"ttl": self._ttl}
        collection = "/jobs" if operation == "fit" else f"/{operation}s"
        path = f"{parent.path}/{operation}" if parent else collection
        if data is None:
            return self._submit(path, body, callback)
        member = "embedding" if OPERATIONS[operation].rows_member == "embedding" else "dataset"
        data_id = self.uploads.id_of(data) if isinstance(data, Source) else id_of(data)
        try:
            return self._submit(path, body | {member: data_id}, callback)
        except ServiceError as error:
            if not (isinstance(data, Source) and error.status == 404 and data_id in error.detail):
                raise
            data_id = self.uploads.id_of(data, gone=data_id)  # it expired, or was deleted
            return self._submit(path, body | {member: data_id}, callback)

    def find(self, job_id: str, callback: Callback | None = None) -> RemoteJob:
        """Wait for a job, and fetch its result."""
        prefer = {"Prefer": f"wait={_WAIT_SECONDS_WITH_PROGRESS if callback else _WAIT_SECONDS}"}
        while True:
            record = self.connection.call("GET", path_of("jobs", job_id), headers=prefer).json()
            if record["status"] == "succeeded":
                return RemoteJob(self, record)
            if record["status"] == "canceled":
                raise ServiceError(f"Job {job_id} was canceled.")
            if record["status"] == "failed":
                raise error_of(record["error"])
            if callback:
                callback(Progress(*(record["progress"][name] for name in Progress._fields)))

    def _submit(self, path: str, body: JsonObject, callback: Callback | None) -> RemoteJob:
        # The standard encoder keeps NaN, which a student's answer may hold.
        headers = {"Content-Type": "application/json", "Idempotency-Key": secrets.token_hex(16)}
        request, job_id = {"content": json.dumps(body), "headers": headers}, None
        try:
            job_id = self.connection.call("POST", path, **request).json()["id"]
            return self.find(job_id, callback)
        except KeyboardInterrupt, Stopped:
            # The service may have taken a job whose id has not arrived; its key finds it.
            if job_id is None and (reply := self.connection.call_once("POST", path, **request)):
                job_id = reply.json()["id"]
            if job_id is not None:
                self.connection.call_once("POST", f"{path_of('jobs', job_id)}/cancel")
            raise


class RemoteJob(FinishedJob):
    """Its fields are in memory. Its rows table, plots and model are fetched when asked for."""

    def __init__(self, remote: Remote, record: JsonObject) -> None:
        self._remote, self.path = remote, path_of("jobs", record["id"])
        self.id, self.operation, self.method = record["id"], record["operation"], record["method"]
        self.params, self.warnings = record["params"], record["warnings"]
        self.plots = list(record["links"]["plots"])
        self.swept = next(iter(record["over"] or ()), None)
        self.fields = self._fetch_fields(record["result_fields"])

    def __reduce__(self) -> NoReturn:
        raise TypeError("A result on a service cannot be pickled; keep its id, or save its model.")

    def follow(
        self, operation: str, options: Mapping[str, Any], data: Input, callback: Callback | None
    ) -> FinishedJob:
        return self._remote.perform(operation, options, data, self, callback)

    def model_file(self) -> bytes:
        return self._get("model")

    def trial(self, index: int) -> FinishedJob:
        return self._remote.find(self.fields["jobs"][index])

    def rows_frame(self, others: Sequence[FinishedJob], features: bool) -> pl.DataFrame:
        import polars as pl  # slow to import

        return pl.read_parquet(self.rows_file(others, features, "parquet"))

    def rows_file(
        self, others: Sequence[FinishedJob], features: bool, format: TableFormat
    ) -> bytes:
        more = {"with": ",".join(map(id_of, others))} if others else {}
        return self._get(f"rows.{format}", features=features, **more)

    def draw(
        self, name: str, format: ImageFormat, options: PlotOptions, clustering: FinishedJob | None
    ) -> bytes:
        color = {"color": id_of(clustering)} if clustering else {}
        query = options.model_dump(exclude_defaults=True) | color
        return self._get(f"plots/{quote(name, safe='')}.{format}", **query)

    def _get(self, path: str, **query: Any) -> bytes:
        return self._remote.connection.call("GET", f"{self.path}/{path}", params=query).content

    def _fetch_fields(self, names: Sequence[str]) -> dict[str, Any]:
        """Arrays come as NPY, and the rest as JSON, so each has the type that it has locally.

        A sweep has no arrays, since its curves differ in length.
        """
        declared = OPERATIONS[self.operation].fields(find_method(self.method))
        fields: dict[str, Any] = {}
        for name in names:
            each = declared.get(name)
            if each and each.axes and each.type not in ("string", "any") and not self.swept:
                array = np.load(io.BytesIO(self._get(f"result/{name}.npy")))
                if not np.isnan(array).any():  # no array holds NaN, so that was null
                    fields[name] = array
        if others := [name for name in names if name not in fields]:
            fields |= json.loads(self._get("result", fields=",".join(others)))
        return {name: fields[name] for name in names}
