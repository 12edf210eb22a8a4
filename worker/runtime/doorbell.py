"""The Celery app. A message carries no job: it only tells a queue's process to come and claim."""

import logging
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import redis
from celery import Celery
from kombu.exceptions import OperationalError
from redis.connection import parse_url

from worker.settings import Settings
from worker.store.connection import SOCKET_TIMEOUT_SECONDS
from worker.store.records import CELERY_QUEUES, Queue

TASK_NAME = "lowdim.work"

log = logging.getLogger(__name__)


class Doorbell:
    def __init__(self, settings: Settings) -> None:
        server = parse_url(settings.redis_url)  # type: ignore[no-untyped-call]
        self.app = Celery("lowdim", set_as_current=False, fixups=[])
        self.app.conf.update(
            # These two outrank CELERY_BROKER_URL, which may be set for another program.
            broker_read_url=_broker_url(server),
            broker_write_url=_broker_url(server),
            broker_use_ssl=_tls(server),
            broker_transport_options={
                "ack_emulation": False,  # leases recover jobs; a lost message is rung again
                "priority_steps": [0],
                "socket_timeout": SOCKET_TIMEOUT_SECONDS,
                "socket_connect_timeout": 2,
                "max_retries": 0,
            },
            broker_connection_retry_on_startup=True,
            accept_content=["json"],
            task_serializer="json",
            task_ignore_result=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_disable_prefetch=True,
            worker_enable_remote_control=False,  # with it, a Redis restart crashes the worker
            worker_redirect_stdouts=False,
            worker_proc_alive_timeout=60,
        )
        if settings.pool_start_method:
            self.app.conf.worker_pool_start_method = settings.pool_start_method

    def ring(self, queue: Queue) -> None:
        """Never fails: the job is stored already, and the sweeper rings for it again."""
        try:
            self.app.send_task(TASK_NAME, (queue,), queue=CELERY_QUEUES[queue], ignore_result=True)
        except (OperationalError, redis.RedisError, OSError) as error:
            log.warning("could not ring", extra={"queue": queue, "reason": str(error)})

    def announce(self, unannounced: Mapping[Queue, int], most: int) -> None:
        """Ring for jobs that have no message. While every process is busy, the messages of jobs
        that were claimed without them pile up, and so stand in for those of new jobs."""
        for queue, count in unannounced.items():
            for _ in range(min(count, most)):
                self.ring(queue)


def _broker_url(options: Mapping[str, Any]) -> str:
    """The same server in kombu's spelling, which has none of redis-py's query options."""
    user, password = (quote(options.get(name, ""), safe="") for name in ("username", "password"))
    login, database = f"{user}:{password}@" if password else "", options.get("db", 0)
    if "path" in options:
        return f"redis+socket://{login}{quote(options['path'])}?virtual_host={database}"
    host = options.get("host", "localhost")
    host = f"[{host}]" if ":" in host else host
    return f"redis://{login}{host}:{options.get('port', 6379)}/{database}"


def _tls(options: Mapping[str, Any]) -> dict[str, Any] | None:
    """Left to itself, kombu would not check the server's certificate."""
    if options.get("connection_class") is not redis.SSLConnection:
        return None
    given = {name: value for name, value in options.items() if name.startswith("ssl_")}
    return {"ssl_cert_reqs": "required"} | given
