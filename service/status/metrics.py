"""The store's counters as Prometheus metrics. Every API process reports the same ones."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import get_args

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from worker.store.leases import DURATION_BUCKETS
from worker.store.records import QUEUES, Status
from worker.store.store import Store


def render_metrics(store: Store) -> bytes:
    return generate_latest(_StoreCollector(store))


@dataclass
class _StoreCollector(Collector):
    store: Store

    def collect(self) -> Iterator[Metric]:
        counters, statuses = Counter(self.store.counters()), get_args(Status)
        endings = [each for each in statuses if each not in ("queued", "running")]
        for family, name, help_text, label, values, prefix in (
            (GaugeMetricFamily, "queue_depth", "Jobs waiting.", "queue", QUEUES, "waiting"),
            (GaugeMetricFamily, "jobs", "Jobs in the store.", "status", statuses, "jobs"),
            (CounterMetricFamily, "jobs_ended", "Jobs ended.", "status", endings, "ended"),
        ):
            metric = family(f"lowdim_{name}", help_text, labels=[label])
            for value in values:
                metric.add_metric([value], counters[f"{prefix}:{value}"])
            yield metric
        counts = accumulate(counters[f"duration:{i}"] for i in range(len(DURATION_BUCKETS)))
        yield HistogramMetricFamily(
            "lowdim_job_duration_seconds",
            "From a job's claim to its commit.",
            list(zip(map(floatToGoString, DURATION_BUCKETS), counts, strict=True)),
            counters["milliseconds"] / 1000,
        )
        lost, quota = counters["attempts_lost"], self.store.quota
        yield CounterMetricFamily("lowdim_attempts_lost", "Attempts whose process died.", lost)
        yield GaugeMetricFamily("lowdim_store_bytes", "Bytes used or reserved.", counters["bytes"])
        yield GaugeMetricFamily("lowdim_store_limit_bytes", "The store's quota.", quota)
        yield GaugeMetricFamily("lowdim_workers", "Live workers.", len(self.store.leases.offers()))
