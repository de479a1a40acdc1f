"""The data directory, held by one process at a time."""

import fcntl
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wakeline_server.environment import SHARED_SETTINGS_FILE
from wakeline_server.errors import SetupError

SERVER = "wakeline up"
COMMAND = "a command"


class DirectoryInUse(SetupError):
    pass


@contextmanager
def claim(data_dir: Path, holder: str) -> Iterator[None]:
    """Waits for a command that holds the directory, but not for a server."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(data_dir / "lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise SetupError(f"Can't use {data_dir} as the data directory: {cause}.") from None
    while not _take(lock):
        if (other := os.pread(lock, 100, 0).decode()).startswith(SERVER):
            os.close(lock)
            raise DirectoryInUse(
                f"The data directory {data_dir} is in use by {other}. Stop it, or set another WAKELINE_DATA_DIR."
            )
        time.sleep(0.1)
    try:
        os.ftruncate(lock, 0)
        os.write(lock, f"{holder} (process {os.getpid()})".encode())
        (data_dir / SHARED_SETTINGS_FILE).unlink(missing_ok=True)
        yield
    finally:
        (data_dir / SHARED_SETTINGS_FILE).unlink(missing_ok=True)
        if sockets := _own_socket_dir(data_dir):
            shutil.rmtree(sockets)
        (data_dir / "sockets").unlink(missing_ok=True)
        os.close(lock)


def socket_dir(data_dir: Path) -> Path:
    """A short path, linked from the data directory, because a socket's name may have only about 100 bytes."""
    if existing := _own_socket_dir(data_dir):
        return existing
    sockets = Path(tempfile.mkdtemp(prefix="wakeline-", dir="/tmp"))
    (data_dir / "sockets").unlink(missing_ok=True)
    (data_dir / "sockets").symlink_to(sockets)
    return sockets


def _own_socket_dir(data_dir: Path) -> Path | None:
    # After a reboot empties /tmp, another user could have taken the name.
    try:
        sockets = (data_dir / "sockets").readlink()
        return sockets if sockets.lstat().st_uid == os.geteuid() else None
    except FileNotFoundError:
        return None


def write_json(path: Path, value: Any) -> None:
    """Readers see the old content or the new, and only this user can read it."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump(value, draft)
    os.replace(draft.name, path)


def _take(lock: int) -> bool:
    try:
        # Forked children don't inherit this kind of lock, so it ends exactly when its holder does.
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:
        return False
    return True
