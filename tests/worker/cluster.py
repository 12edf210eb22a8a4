"""The service in its separate parts, as compose runs it."""

import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import redis

from tests.servers import LOWDIM, Client, Program, until


class Cluster(ExitStack):
    def __init__(self, workers=1, env=None):
        super().__init__()
        # Not pytest's own folder, whose path can be too long for a socket.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        socket = self.folder / "redis.sock"
        self.env = {"LOWDIM_REDIS_URL": f"unix://{socket}"} | (env or {})
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        durable = ["--appendonly", "yes", "--appendfsync", "always", "--dir", self.folder]
        self.redis = self.start("redis", program, "--port", 0, "--unixsocket", socket, *durable)
        self.store = self.enter_context(redis.Redis(unix_socket_path=str(socket), protocol=2))
        until(socket.exists)
        self.workers = [self.start(f"worker{n}", LOWDIM, "worker") for n in range(workers)]

    def start_api(self):
        self.api = self.start("api", LOWDIM, "api", "--port", 0)
        self.url = self.api.printed(r"is at (\S+)")[1]
        self.api.command[-1] = self.url.rpartition(":")[2]
        self.client = self.enter_context(Client(self.url))
        until(lambda: self.status("/readyz" if self.workers else "/healthz") == 200)
        return self.client

    def start(self, name, *command):
        program = Program(command, self.folder / f"{name}.log", self.env)
        self.callback(program.stop)
        return program

    def status(self, path):
        with suppress(httpx.TransportError):
            return self.client.get(path).status_code

    def keys(self):
        return sorted(self.store.scan_iter())
