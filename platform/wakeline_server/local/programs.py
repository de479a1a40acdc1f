"""Fetches programs from conda-forge, once for each user."""

import asyncio
import fcntl
import os
import re
import shutil
import sys
from pathlib import Path

lazy import rattler

from wakeline_server import environment
from wakeline_server.errors import SetupError

POSTGRES = "postgresql 18.*"
VALKEY = "valkey-server 9.*"


def cache_dir() -> Path:
    if chosen := environment.own_setting("CACHE_DIR"):
        return Path(chosen).expanduser().resolve()
    if os.geteuid() == 0:
        # Postgres runs as another user, who can't enter root's home.
        return Path("/var/cache/wakeline")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wakeline")


def bin_dir(spec: str) -> Path:
    """The directory with the programs of a package such as "postgresql 18.*"."""
    prefix = cache_dir() / "-".join(re.findall(r"\w+", spec))
    complete = prefix / ".complete"
    if not complete.exists():
        umask = os.umask(0o022)
        try:
            cache_dir().mkdir(parents=True, exist_ok=True)
            with open(cache_dir() / "lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not complete.exists():
                    print(f"Fetching {spec} into {cache_dir()}. This happens once.", file=sys.stderr)
                    shutil.rmtree(prefix, ignore_errors=True)
                    asyncio.run(_install(spec, prefix))
                    complete.touch()
        except Exception as error:  # rattler's errors share no base class
            raise SetupError(f"Could not download {spec} from {_channel()} into {cache_dir()}: {error}") from None
        finally:
            os.umask(umask)
    return prefix / "bin"


def _channel() -> str:
    return environment.own_setting("CONDA_CHANNEL") or "conda-forge"


async def _install(spec: str, prefix: Path) -> None:
    downloads = cache_dir() / "downloads"
    gateway = rattler.Gateway(cache_dir=downloads / "index")
    records = await rattler.solve([_channel()], [spec], gateway, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
