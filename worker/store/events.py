"""Wakes those who wait on a job. This is the one asynchronous use of Redis."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import redis
import redis.asyncio

from worker.store.connection import EVENTS_CHANNEL

_RECONNECT_SECONDS = 0.2
_PING_SECONDS = 15


class Events:
    """One subscription serves every waiter. Register first, then read the record."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._waiters: dict[str, dict[asyncio.Event, bool]] = {}

    @contextmanager
    def watching(self, job_id: str, steps: bool) -> Iterator[asyncio.Event]:
        """An event that is set when the job may have ended or, with `steps`, moved on."""
        event = asyncio.Event()
        self._waiters.setdefault(job_id, {})[event] = steps
        try:
            yield event
        finally:
            del self._waiters[job_id][event]
            if not self._waiters[job_id]:
                del self._waiters[job_id]

    def wake_all(self) -> None:
        for waiters in self._waiters.values():
            for event in waiters:
                event.set()

    async def listen(self) -> None:
        """Runs until it is cancelled."""
        while True:
            with suppress(redis.RedisError, OSError):
                try:
                    await self._listen_until_cut_off()
                except redis.ResponseError:  # our user may not subscribe, so waiters have to poll
                    self.wake_all()
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _listen_until_cut_off(self) -> None:
        client = redis.asyncio.from_url(
            self._url, decode_responses=True, protocol=2, health_check_interval=_PING_SECONDS
        )
        async with client, client.pubsub() as subscription:
            await subscription.subscribe(EVENTS_CHANNEL)
            while True:
                message = await subscription.get_message(timeout=_PING_SECONDS)
                if message and message["type"] == "subscribe":
                    self.wake_all()  # for whatever happened while we were not listening
                elif message and message["type"] == "message":
                    kind, _, job_id = message["data"].partition(" ")
                    for event, steps in self._waiters.get(job_id, {}).items():
                        if steps or kind == "done":
                            event.set()
