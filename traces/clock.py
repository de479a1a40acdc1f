"""Between the microseconds of packed spans and the datetimes of rows."""

from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
MINUTE = 60 * SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def moment(microseconds: int) -> datetime:
    return _EPOCH + _MICROSECOND * microseconds


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND
