"""The Redis that `lowdim serve` runs for itself, and the care of its data folder."""

import logging
import os
import re
import shutil
import subprocess
from contextlib import suppress
from itertools import product
from pathlib import Path
from urllib.parse import quote

import redis

from algorithms.core.errors import InputError
from algorithms.core.memory import in_words
from service.launch.append_only_file import cut_torn_tail

_OLDEST_VERSION = (6, 0)
# From this version on, the log is several files in a folder, which a manifest lists.
_MANIFEST_VERSION = (7, 0)
_SINGLE_LOG, _MANIFEST = "appendonly.aof", "appendonlydir/appendonly.aof.manifest"
_REWRITE_FROM_BYTES = 256 << 20  # or every large upload starts a rewrite
_SPARE_DISK_BYTES = 64 << 20
_OPTIONS = {
    "port": "0",
    "unixsocketperm": "700",
    "appendonly": "yes",
    "appendfsync": "always",
    # Redis would cut a torn log in the middle of a transaction, whose first half then comes back.
    "aof-load-truncated": "no",
    # Plain commands, unlike a snapshot, can be read by an older Redis and by `cut_torn_tail`.
    "aof-use-rdb-preamble": "no",
    "save": "",
    "maxmemory-policy": "noeviction",
    "logfile": "redis.log",
    "loglevel": "warning",
}

log = logging.getLogger(__name__)


class PrivateRedis:
    def __init__(self, folder: Path, socket_path: Path) -> None:
        """Refuses a Redis that is too old, or that would overlook the folder's data."""
        self.url = f"unix://{quote(str(socket_path))}"
        self._folder, self._socket_path = folder, socket_path
        self._program, self._version = _find_redis()
        self._check_folder()
        self._client = redis.Redis(
            connection_pool=redis.ConnectionPool.from_url(self.url, protocol=2, socket_timeout=1)
        )
        room = self._free_bytes() + sum(file.stat().st_size for file in self._data_files())
        self.capacity_bytes = max(1, room // 4)
        """What the disk lets the store hold: the log grows to twice that, and is then copied."""
        self._spare_bytes = min(_SPARE_DISK_BYTES, room // 8)
        self.is_read_only = False

    def command(self) -> list[str]:
        """For the next start, on the disk as it is now."""
        self.is_read_only = self._free_bytes() < self._spare_bytes
        options = _OPTIONS | {
            "dir": self._folder,
            "unixsocket": self._socket_path,
            "auto-aof-rewrite-min-size": min(_REWRITE_FROM_BYTES, self.capacity_bytes),
            "maxmemory": int(self.is_read_only),
        }
        return [self._program, *(x for n, v in options.items() for x in (f"--{n}", str(v)))]

    def watch_disk(self) -> None:
        """A write that fails ends Redis, so it is made to refuse writes while the disk is full.

        A memory limit of one byte does that, where 0 is none. The log is compacted meanwhile.
        """
        is_full = self._free_bytes() < self._spare_bytes
        if is_full == self.is_read_only:
            return
        with suppress(redis.RedisError):
            self._client.config_set("maxmemory", int(is_full))
            self.is_read_only = is_full
            log.warning("the disk is full; only reads go on" if is_full else "the disk has room")
            if is_full:
                self.compact()

    def compact(self) -> None:
        with suppress(redis.RedisError):
            self._client.bgrewriteaof()

    def mend_log(self) -> bool:
        """Cut off what a crash left half written, while Redis is down. Says if there was any."""
        manifest, last = self._folder / _MANIFEST, self._folder / _SINGLE_LOG
        if manifest.exists():
            names = re.findall(r"file (\S+) seq \d+ type [bi]", manifest.read_text())
            last = manifest.with_name(names[-1]) if names else last
        if cut := last.exists() and cut_torn_tail(last):
            log.warning("cut a torn end off Redis's log", extra={"file": str(last), "bytes": cut})
        return bool(cut)

    def why_it_failed(self) -> str:
        said = self._folder / _OPTIONS["logfile"]
        lines = said.read_text(errors="replace").splitlines()[-3:] if said.exists() else []
        if any("RDB format version" in line for line in lines):
            return self._needs_newer_redis()
        return (
            f"Redis could not start on {self._folder}, whose disk has "
            f"{in_words(self._free_bytes())} free. If a file is damaged, restore a backup, or copy "
            f"the folder and run redis-check-aof --fix, which drops all after the damage. {said} "
            "ends:\n" + "\n".join(lines)
        )

    def _check_folder(self) -> None:
        has_manifest = (self._folder / _MANIFEST).exists()
        if has_manifest and self._version < _MANIFEST_VERSION:
            raise InputError(self._needs_newer_redis())
        files, single = self._data_files(), self._folder / _SINGLE_LOG
        if files and not has_manifest and single not in files:
            raise InputError(
                f"The data folder holds {files[0]}, but not {_MANIFEST}, without which Redis would "
                "start empty. Restore the whole folder, or choose another with --data-dir."
            )

    def _needs_newer_redis(self) -> str:
        version = ".".join(map(str, self._version))
        return (
            f"The data in {self._folder} was written by a newer Redis than {self._program} "
            f"({version}). Put that Redis first on PATH, or choose another folder with --data-dir."
        )

    def _data_files(self) -> list[Path]:
        files = [*self._folder.glob("appendonlydir/*"), *self._folder.glob("*.aof")]
        return [file for file in (*files, *self._folder.glob("dump.rdb")) if file.stat().st_size]

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._folder).free


def _find_redis() -> tuple[str, tuple[int, ...]]:
    """The first on PATH that is new enough, with its version."""
    names = product(os.get_exec_path(), ("redis-server", "valkey-server"))
    for program in filter(None, (shutil.which(name, path=folder) for folder, name in names)):
        said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
        found = re.search(r"v=(\d+)\.(\d+)", said)
        if found and (version := tuple(map(int, found.groups()))) >= _OLDEST_VERSION:
            return program, version
    raise InputError(
        "lowdim serve needs redis-server 6.0 or later on PATH. Install it with `apt install "
        "redis-server`, `brew install redis` or `conda install -c conda-forge redis-server`."
    )
