"""A storm that no single run shows: many runs, each retrying a little, against one failing model."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cache

from insights.findings import words
from insights.findings.case import Case, Observation
from insights.findings.kinds import Kind
from insights.findings.rules.errors import STORM_FAILURES, STORM_WINDOW_US, failed_calls
from traces.clock import MINUTE, SECOND, moment
from traces.rollups import Dimension, Range, Sums
from traces.rollups.grains import MINUTES_READ

# A busy project always has some failures, so they must be a large share of its calls too.
MIN_FAILURES = 12
MIN_SHARE = 0.25


def observe_outages(project_id: int, cases: Sequence[Case]) -> Iterator[tuple[Case, Observation]]:
    @cache
    def calls_around(minute: int) -> dict[tuple[str, ...], Sums]:
        # Through the next minute too: failures end sooner than the calls beside them that succeed.
        end = moment((minute + 2) * MINUTE)
        return Range(project_id, end - timedelta(microseconds=STORM_WINDOW_US), end).read(Dimension.CALL, by=["key"])

    for case in cases:
        for provider, calls in failed_calls(case).items():
            last = calls[-1]
            ended_us = last.report.ended_us or 0
            # The rollups keep minutes only for a while.
            if not 1 < len(calls) < STORM_FAILURES or case.now_us - ended_us > MINUTES_READ * SECOND:
                continue
            total = calls_around(ended_us // MINUTE).get((last.model or "",), Sums())
            if total.errors >= max(MIN_FAILURES, MIN_SHARE * total.count):
                message = (
                    f"{total.errors:,} of the project's {total.count:,} calls to {last.model or provider} failed "
                    f"within {words.duration(STORM_WINDOW_US)}, {len(calls)} of them in this run"
                )
                yield (
                    case,
                    Observation(Kind.RETRY_STORM, calls[0], message + words.error(last.report.message), provider),
                )
