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
    free = [psutil.virtual_memory().available, *_free_in_cgroups()]
    with suppress(AttributeError):  # only some systems have such a limit
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            free.append(limit - process.memory_info().vms)
    return max(min(free), 0)


def free_disk(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def _free_in_cgroups() -> Iterator[int]:
    """In this process's control group and those above it, in either version's layout."""
    groups = {Path()}
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            own = Path(line.partition(":/")[2])
            groups |= {own, *own.parents}
    for group in groups:
        with suppress(OSError, ValueError):  # "max" is no limit
            yield _free_in(CGROUPS / group, "memory.max", "memory.current", "")
        with suppress(OSError, ValueError):
            folder = CGROUPS / "memory" / group
            yield _free_in(folder, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")


def _free_in(group: Path, limit: str, usage: str, prefix: str) -> int:
    """The usage includes cached files, which the kernel drops when memory is needed."""
    free = int((group / limit).read_text()) - int((group / usage).read_text())
    with suppress(OSError):
        stat = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        free += sum(int(stat.get(prefix + key, 0)) for key in ("active_file", "inactive_file"))
    return free
