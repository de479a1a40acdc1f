"""The one exception that the SDK raises, and the guard that keeps every other one from its host."""

import logging
from types import TracebackType

log = logging.getLogger("wakeline")


class Stopped(Exception):
    """The run was stopped by a limit, a budget or the Stop button. It can resume from its last checkpoint."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Halt(BaseException):
    """A stop on its way out of a chain, where retry policies and `except Exception` would swallow a `Stopped`."""


class Contained:
    """Guards our own code: a fault in it is logged, once, and goes no further."""

    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._level = logging.ERROR

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if error is None or isinstance(error, Stopped) or not isinstance(error, Exception):
            return False
        log.log(self._level, "Wakeline failed while %s. The application is not affected.", self._doing, exc_info=error)
        self._level = logging.DEBUG
        return True
