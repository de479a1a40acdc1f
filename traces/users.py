"""End users, ranked by what they did in a range."""

from collections import defaultdict
from datetime import datetime

from traces import measures, sql
from traces.measures import SUMS, Counts
from traces.rollups.reading import Range, rows_in
from traces.rollups.writing import series_number
from traces.tally import USER

SORTS = {
    "cost_usd": ("cost",),
    "traces": ("count",),
    "tokens": ("input_tokens", "output_tokens"),
    "errors": ("errors",),
}
_ACTIVITY = ("count", "model_calls")  # a user with neither in a range is not listed


def ranked(during: Range, sort: str, offset: int, limit: int) -> list[str]:
    """On the one measure alone, so that only the users on a page need be summed in full."""
    project_id, (pieces, ragged) = during.project_id, during.signed_plan()
    ends: dict[int, Counts] = defaultdict(dict)
    for _, name, counts in during.recount(USER, ragged):
        measures.add(ends[series_number(name)], counts)
    summed = SORTS[sort.removeprefix("-")], _ACTIVITY
    amount, activity = (" + ".join(f"coalesce({column}, 0)" for column in columns) for columns in summed)
    in_ends = ([sum(counts.get(SUMS.index(c), 0) for c in columns) for counts in ends.values()] for columns in summed)
    source, parameters = rows_in(pieces or [(0, 0, 0, 0)], project_id, USER, mark="sign")
    page = sql.run(
        f"""
        SELECT (SELECT key FROM traces_series WHERE project_id = %s AND dimension = {USER} AND number = series)
        FROM (
            SELECT series, sum(amount) FROM (
                SELECT series, CASE WHEN sign < 0 THEN -({amount}) ELSE {amount} END, (sign * ({activity}))::float8
                FROM {source}
                UNION ALL SELECT * FROM unnest(%s::bigint[], %s::numeric[], %s::float8[])
            ) AS parts(series, amount, activity) GROUP BY series HAVING sum(activity) > 0
            ORDER BY 2 {"DESC" if sort.startswith("-") else ""}, series OFFSET %s LIMIT %s
        ) AS page
        """,
        [project_id, *parameters, sql.array(ends), *map(sql.array, in_ends), offset, limit],
    )
    return [name for (name,) in page if name is not None]


def last_active(project_id: int, names: list[str]) -> dict[str, datetime | None]:
    found = sql.run(
        "SELECT asked, (SELECT max(started_at) FROM traces_trace WHERE project_id = %s AND user_id = asked) "
        "FROM unnest(%s::text[]) AS asked",
        [project_id, names],
    )
    return dict(found)
