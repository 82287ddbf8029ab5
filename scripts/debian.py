#!/usr/bin/env python3
"""Runs a command on this Debian 12 machine as if its `nvidia-cuda-toolkit` were installed.

  debian.py COMMAND...

The packages go into overlays on /usr, /etc and /var that only the command sees, so the machine
itself stays without CUDA. Needs root. The overlays are cached beside the other test installs.
"""

import os
import re
import sys
from pathlib import Path

from installs import cache, run

INSIDE = "--inside-namespace"


def mount_overlays(store: Path) -> None:
    for name in ("usr", "etc", "var"):
        upper, work = store / name, store / f"{name}.work"
        upper.mkdir(parents=True, exist_ok=True)
        work.mkdir(exist_ok=True)
        run("mount", "-t", "overlay", "overlay", f"/{name}",
            "-o", f"lowerdir=/{name},upperdir={upper},workdir={work}")


def install_toolkit() -> None:
    for name in ("sources.list", "sources.list.d/debian.sources"):
        sources = Path("/etc/apt", name)
        if sources.exists():
            sources.write_text(re.sub(r"(?m) main$", " main contrib non-free", sources.read_text()))
    run("apt-get", "update")
    run("apt-get", "install", "--yes", "--no-install-recommends", "nvidia-cuda-toolkit",
        DEBIAN_FRONTEND="noninteractive")
    run("apt-get", "clean")


def main(words: list[str]) -> None:
    if not words:
        sys.exit(__doc__)
    if words[0] != INSIDE:
        os.execvp("unshare", ["unshare", "--mount", sys.executable, __file__, INSIDE, *words])
    mount_overlays(cache() / "debian")
    if not Path("/usr/bin/nvcc").exists():
        install_toolkit()
    os.execvp(words[1], words[1:])


if __name__ == "__main__":
    main(sys.argv[1:])
