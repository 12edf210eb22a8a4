"""The limits that Linux's control groups, version 1 or 2, put on this process."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


class ControlGroups:
    """This process's group and those above it, all of whose limits apply. Elsewhere, none."""

    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root

    def memory_limits(self) -> Iterator[tuple[int, int]]:
        """Each limit in bytes, and how much of it is in use, not counting caches of files."""
        for folder in self._folders("memory"):
            with suppress(OSError, ValueError):  # no limit here, or one of "max"
                (limit,) = _numbers(folder, "memory.max", "memory.limit_in_bytes")
                lines = (folder / "memory.stat").read_text().splitlines()
                uses = dict(line.split() for line in lines)
                yield limit, int(uses.get("anon") or uses.get("total_rss") or 0)

    def core_limits(self) -> Iterator[float]:
        for folder in self._folders("cpu"):
            with suppress(OSError, ValueError):
                quota, period = _numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
                if quota > 0:
                    yield quota / period

    def _folders(self, controller: str) -> Iterator[Path]:
        with suppress(OSError):
            for line in (self._root / "proc/self/cgroup").read_text().splitlines():
                _, controllers, path = line.split(":", 2)
                if not controllers or controller in controllers.split(","):
                    mount = self._root / "sys/fs/cgroup" / (controller if controllers else "")
                    group = PurePosixPath(path.lstrip("/"))
                    # In a container the mount is the group itself, and the deeper ones are absent.
                    yield from (mount / each for each in (group, *group.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """Those in whichever of the files exist, as each version has its own."""
    files = [folder / name for name in names]
    return [int(word) for file in files if file.exists() for word in file.read_text().split()]
