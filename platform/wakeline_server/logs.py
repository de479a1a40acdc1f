"""One log on standard error: a JSON object a line, or plain text on a terminal."""

import json
import logging
import re
import sys
import traceback
from datetime import UTC, datetime
from multiprocessing import current_process
from typing import Any

from wakeline_server import environment
from wakeline_server.errors import SetupError

REPEAT_AFTER_S = 30

_STANDARD_FIELDS = {*logging.makeLogRecord({}).__dict__, "message", "asctime", "color_message"}

_API_KEY = re.compile(r"\bwl_[0-9a-f]{16,}")
# Postgres quotes the offending row, statement or value after these.
_QUOTED_DATA = re.compile(r'((\n|\\n)(DETAIL|CONTEXT|LINE \d+):|(?<=\w): (?="[^/])).*', re.DOTALL)


def _scrub(text: str) -> str:
    return _API_KEY.sub("wl_[hidden]", _QUOTED_DATA.sub("", text))


def _describe(error: BaseException) -> str:
    return "".join(_scrub(part).rstrip("\n") + "\n" for part in traceback.format_exception(error)).rstrip()


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    # Only plain values: libraries attach whole requests and task arguments.
    extra = {
        name: _scrub(value) if isinstance(value, str) else value
        for name, value in vars(record).items()
        if name not in _STANDARD_FIELDS and isinstance(value, str | int | float)
    }
    return {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "process": current_process().name,
        "logger": record.name,
        "message": _scrub(record.getMessage()),
        **extra,
        **({"error": _describe(record.exc_info[1])} if record.exc_info and record.exc_info[1] else {}),
    }


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record))


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        line = "{time} {level:7} {process}: {message}".format(**fields)
        return f"{line}\n{fields['error']}" if "error" in fields else line


class SkipRepeats(logging.Filter):
    """During an outage every request and retry fails alike, and their tracebacks would fill the disk."""

    def __init__(self) -> None:
        super().__init__()
        self.period = 0
        self.seen: set[tuple[str, str]] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.exc_info:
            return True
        if (period := int(record.created // REPEAT_AFTER_S)) != self.period:
            self.period, self.seen = period, set()
        failure = (record.getMessage(), repr(record.exc_info[1]))
        is_new = failure not in self.seen
        self.seen.add(failure)
        return is_new


def configuration() -> dict[str, Any]:
    formatters = {"json": JsonFormatter, "text": TextFormatter}
    chosen = environment.own_setting("LOG_FORMAT").lower() or ("text" if sys.stderr.isatty() else "json")
    if chosen not in formatters:
        raise SetupError(f"WAKELINE_LOG_FORMAT must be json or text, not {chosen!r}.")
    level = environment.own_setting("LOG_LEVEL").upper() or "INFO"
    if level not in logging.getLevelNamesMapping():
        raise SetupError(f"WAKELINE_LOG_LEVEL must be debug, info, warning or error, not {level.lower()!r}.")
    # At lower levels these log every task, query or address, with arguments and tokens in them.
    quiet = ["celery", "kombu", "django", "uvicorn", "httpx", "httpcore", "psycopg", "asyncio"]
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"chosen": {"()": formatters[chosen]}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen", "filters": [SkipRepeats()]}},
        "root": {"handlers": ["stderr"], "level": level},
        "loggers": {**{name: {"level": "WARNING"} for name in quiet}, "django.request": {"level": "ERROR"}},
    }
