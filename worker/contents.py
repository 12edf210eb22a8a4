"""Stored records as datasets and runs, whose values are fetched only as they are read."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from algorithms.core.arrays import Array
from algorithms.data.dataset import Dataset
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.model.codec import RESULT_PREFIX, STATE_PREFIX, Section, decode_rows, decode_table
from algorithms.model.run import Data, Inputs, Run, Trial
from worker.store.records import DatasetRecord, JobRecord, Record, is_id_of
from worker.store.store import Store

# Values below this size come along with the first one that is asked for, to save round trips.
_SMALL_VALUE_BYTES = 20_000


class StoredValues(Mapping[str, Any]):
    """The values of a record's blob."""

    def __init__(self, store: Store, record: Record) -> None:
        self._store, self._record = store, record
        self._fetched: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._fetched:
            manifest = self._record.manifest
            small = [each for each in manifest if manifest[each].bytes < _SMALL_VALUE_BYTES]
            if name not in manifest:
                raise KeyError(name)
            self._fetched |= self._store.read(self._record, {name, *small} - self._fetched.keys())
        return self._fetched[name]

    def __contains__(self, name: object) -> bool:
        return name in self._record.manifest

    def __iter__(self) -> Iterator[str]:
        return iter(self._record.manifest)

    def __len__(self) -> int:
        return len(self._record.manifest)


class StoredDataset(Dataset):
    def __init__(self, store: Store, record: DatasetRecord) -> None:
        self._store, self._record, self._values = store, record, StoredValues(store, record)
        self.id, self.warnings = record.id, record.description.get("warnings", [])

    @cached_property
    def table(self) -> Table:
        return decode_table(self._values)

    @cached_property
    def rows(self) -> Table:
        return decode_rows(self._values)

    @cached_property
    def summary(self) -> Summary:
        return self._store.summary(self._record)


class Loader:
    """Loads each record once, however many of the chains that are asked for lead to it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._datasets: dict[str, StoredDataset] = {}
        self._runs: dict[str, Run] = {}

    def data(self, record: DatasetRecord | JobRecord) -> Data:
        return self.run(record) if isinstance(record, JobRecord) else self.dataset(record)

    def dataset(self, record: DatasetRecord) -> Dataset:
        return self._datasets.setdefault(
            record.id, StoredDataset(self._store, self._store.whole(record))
        )

    def run(self, job: JobRecord) -> Run:
        """Of a job that has succeeded."""
        if job.id not in self._runs:
            job = self._store.whole(job)
            values, (spec, summary) = StoredValues(self._store, job), self._store.details(job)
            fields, state = Section(RESULT_PREFIX, values), Section(STATE_PREFIX, values)
            run = Run(spec, self.inputs(job), fields, state, job.params, job.warnings, summary)
            self._runs[job.id] = run
        return self._runs[job.id]

    def inputs(self, job: JobRecord) -> Inputs:
        parent = self.run(self._store.get(JobRecord, job.parent)) if job.parent else None
        source = job.source or job.parent or ""
        known = self._datasets.get(source) or self._runs.get(source)
        data = known or self.data(self._store.get(kind_of(source), source, detailed=True))
        return Inputs(data, parent, [self._trial(trial) for trial in job.trials])

    def _trial(self, job_id: str) -> Trial:
        job = self._store.get(JobRecord, job_id)
        if job.status != "succeeded":
            return Trial(job_id, None, job.error.detail if job.error else "It was canceled.")
        return Trial(job_id, self.run(job))


def kind_of(record_id: str) -> type[DatasetRecord | JobRecord]:
    return JobRecord if is_id_of(JobRecord.KIND, record_id) else DatasetRecord


def load_fields(store: Store, job: JobRecord, names: Sequence[str]) -> dict[str, Any]:
    """Result fields alone, without the job's chain."""
    return dict(Section(RESULT_PREFIX, store.read(job, [RESULT_PREFIX + name for name in names])))


def stream_field(store: Store, job: JobRecord, name: str) -> Iterator[Array]:
    return store.blobs.stream(job.id, job.blob or "", RESULT_PREFIX + name, job.result_fields[name])
