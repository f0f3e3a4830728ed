"""How much memory and disk this process may still use."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def free_memory() -> int:
    """A container, a cluster's job or `ulimit -v` may allow less than the machine has."""
    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available, *(limit - used.rss for limit in _cgroup_limits())]
    with suppress(AttributeError):  # only some systems have such a limit
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            free.append(limit - used.vms)
    return max(min(free), 0)


def free_disk(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def _cgroup_limits() -> Iterator[int]:
    """Of this process's control group and those above it, in either version's layout."""
    groups = {Path()}
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            own = Path(line.partition(":/")[2])
            groups |= {own, *own.parents}
    for group in groups:
        for file in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # "max" is no limit
                yield int((CGROUPS / file).read_text())
