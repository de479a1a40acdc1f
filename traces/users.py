"""End users, ranked by what they did in a range."""

from collections import defaultdict
from datetime import datetime

from traces import measures, sql
from traces.measures import SUMS, Counts
from traces.rollups.grains import ALL_TIME, grains_of
from traces.rollups.reading import Range, rows_in
from traces.rollups.signed import fewest_rows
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
    project_id, (pieces, ragged) = during.project_id, during.plan(USER)
    if during.extent and pieces and pieces[0][1] != ALL_TIME:
        first, last = (time.timestamp() for time in during.extent)
        pieces = fewest_rows(pieces[0][2], pieces[-1][3], grains_of(USER), first, last)
    ends: dict[int, Counts] = defaultdict(dict)
    for _, name, counts in during.recount(USER, ragged):
        measures.add(ends[series_number(name)], counts)
    summed = SORTS[sort.removeprefix("-")], _ACTIVITY
    amount, activity = (" + ".join(f"coalesce({column}, 0)" for column in columns) for columns in summed)
    in_ends = ([sum(counts.get(SUMS.index(c), 0) for c in columns) for counts in ends.values()] for columns in summed)
    source, parameters = rows_in(pieces or [(0, 0, 0, 0)], project_id, USER)  # a piece's slot holds its sign
    # The rows lie far apart. A bitmap scan reads ahead, which is three times as fast when they must come from disk.
    sql.run("SET LOCAL enable_indexscan = off")
    page = sql.run(
        f"""
        SELECT (SELECT key FROM traces_series WHERE project_id = %s AND dimension = {USER} AND number = series)
        FROM (
            SELECT series, sum(amount) FROM (
                SELECT series, CASE WHEN slot < 0 THEN -({amount}) ELSE {amount} END,
                    (CASE WHEN slot < 0 THEN -1 ELSE 1 END * ({activity}))::float8 FROM {source}
                UNION ALL SELECT * FROM unnest(%s::bigint[], %s::numeric[], %s::float8[])
            ) AS parts(series, amount, activity) GROUP BY series HAVING sum(activity) > 0
            ORDER BY 2 {"DESC" if sort.startswith("-") else ""}, series OFFSET %s LIMIT %s
        ) AS page
        """,
        [project_id, *parameters, sql.array(ends), *map(sql.array, in_ends), offset, limit],
    )
    sql.run("SET LOCAL enable_indexscan TO DEFAULT")
    return [name for (name,) in page if name is not None]


def last_active(project_id: int, names: list[str]) -> dict[str, datetime | None]:
    found = sql.run(
        "SELECT asked, (SELECT max(started_at) FROM traces_trace WHERE project_id = %s AND user_id = asked) "
        "FROM unnest(%s::text[]) AS asked",
        [project_id, names],
    )
    return dict(found)
