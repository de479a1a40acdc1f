from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alerts.budgets.periods import period_at, projected, runs_out_at

at = datetime.fromisoformat
AWKWARD_ZONES = ["America/Havana", "America/Santiago", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Kiritimati"]


@pytest.mark.parametrize(
    ("moment", "unit", "zone", "start", "end"),
    [
        ("2026-07-31T15:00Z", "month", "Asia/Tokyo", "2026-07-31T15:00Z", "2026-08-31T15:00Z"),
        ("2026-07-31T14:59:59Z", "month", "Asia/Tokyo", "2026-06-30T15:00Z", "2026-07-31T15:00Z"),
        ("2026-12-31T23:00Z", "month", "UTC", "2026-12-01T00:00Z", "2027-01-01T00:00Z"),
        ("2026-08-02T12:00Z", "week", "UTC", "2026-07-27T00:00Z", "2026-08-03T00:00Z"),
        ("2026-03-08T20:00Z", "day", "America/Los_Angeles", "2026-03-08T08:00Z", "2026-03-09T07:00Z"),
        ("2026-03-08T20:00Z", "day", "America/Havana", "2026-03-08T05:00Z", "2026-03-09T04:00Z"),
    ],
)
def test_periods_follow_the_local_calendar(moment, unit, zone, start, end):
    assert period_at(at(moment), unit, zone) == (at(start), at(end))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.datetimes(at("2024-01-01"), at("2030-01-01"), timezones=st.just(UTC)),
    st.sampled_from(["day", "week", "month"]),
    st.sampled_from(AWKWARD_ZONES),
)
def test_periods_tile_time(moment, unit, zone):
    period = period_at(moment, unit, zone)
    assert period.start <= moment < period.end
    assert period_at(period.end, unit, zone).start == period.end
    assert period_at(period.end - timedelta(microseconds=1), unit, zone) == period


def test_the_average_rate_gives_the_date_a_budget_runs_out():
    now = at("2026-09-11T00:00Z")
    september = period_at(now, "month", "UTC")
    assert projected(50, september, now) == 150
    assert runs_out_at(50, 100, september, now) == at("2026-09-21T00:00Z")
    assert runs_out_at(30, 100, september, now) is None
    assert runs_out_at(0, 100, september, now) is None
