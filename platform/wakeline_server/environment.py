"""Where settings come from: WAKELINE_* variables first, then what a running `wakeline up` left in its directory."""

import json
import os
from pathlib import Path

from wakeline_server.errors import SetupError

SHARED_SETTINGS_FILE = "running.json"


def data_dir() -> Path:
    if chosen := os.environ.get("WAKELINE_DATA_DIR"):
        return Path(chosen).expanduser().resolve()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "wakeline").resolve()


def own_setting(name: str) -> str:
    """The variable WAKELINE_<name> of this process, or ""."""
    return os.environ.get(f"WAKELINE_{name}", "").strip()


def own_settings() -> dict[str, str]:
    return {name.removeprefix("WAKELINE_"): value for name, value in os.environ.items() if name.startswith("WAKELINE_")}


def setting(name: str, default: str = "") -> str:
    return own_setting(name) or _shared_settings().get(name) or default


def flag(name: str) -> bool:
    value = setting(name, "false").lower()
    if value not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise SetupError(f"WAKELINE_{name} must be true or false, not {value!r}.")
    return value in ("1", "true", "yes", "on")


def count(name: str, default: int) -> int:
    value = setting(name, str(default))
    if not value.isdecimal() or int(value) < 1:
        raise SetupError(f"WAKELINE_{name} must be a whole number above 0, not {value!r}.")
    return int(value)


def listed(name: str) -> list[str]:
    return setting(name).replace(",", " ").split()


def _shared_settings() -> dict[str, str]:
    try:
        shared = json.loads((data_dir() / SHARED_SETTINGS_FILE).read_bytes())
    except FileNotFoundError, NotADirectoryError, PermissionError:
        return {}
    # A process that was pointed at another database belongs to another installation.
    return shared if own_setting("DATABASE_URL") in ("", shared["DATABASE_URL"]) else {}
