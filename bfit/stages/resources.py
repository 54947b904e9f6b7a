"""How much memory this process may use."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

PROC, CGROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")


def _cgroup_limits() -> Iterator[int]:
    """Batch systems and containers set them, on our own group or on one above it, in version 2 or 1."""
    lines = ["0::/"]
    with suppress(OSError):
        lines += (PROC / "cgroup").read_text(encoding="utf-8").splitlines()
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if controllers and "memory" not in controllers.split(","):
            continue
        name, own = "memory.limit_in_bytes" if controllers else "memory.max", Path(group.lstrip("/"))
        for level in (own, *own.parents):
            with suppress(OSError, ValueError):
                yield int((CGROUPS / controllers / level / name).read_text(encoding="utf-8"))


def memory_limit() -> int:
    """In bytes: the least of the machine's memory, the cgroup's and `ulimit -v`."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *_cgroup_limits()]
    return min(limit for limit in (*limits, resource.getrlimit(resource.RLIMIT_AS)[0]) if limit > 0)
