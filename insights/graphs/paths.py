"""The commonest paths. An agent that picks among tools has tens of thousands, so Postgres ranks them."""

import msgspec
from msgspec import Struct

from insights.graphs.selection import Selection
from traces import measures, sql
from traces.rollups.reading import rows_in
from traces.rollups.writing import series_number
from traces.tally import PATH

MAX_PATHS = 20


class GraphPath(Struct):
    id: str
    steps: list[list[str]]  # the nodes of one step ran in parallel
    count: int
    share: float
    errors: int


def commonest_paths(selection: Selection, ended: int) -> tuple[list[GraphPath], int]:
    """Also how many different ones there are."""
    during, agent, version = selection
    project_id, (pieces, ragged) = during.project_id, during.plan(PATH)
    source, parameters = rows_in(pieces or [(0, 0, 0, 0)], project_id, PATH)
    ends = [
        (series_number(name), counts.get(measures.COUNT, 0), counts.get(measures.ERRORS, 0))
        for _, name, counts in during.recount(PATH, ragged)
    ]
    # Names and counts meet in a union: for a join, Postgres would look up each row's name on its own.
    rows = sql.run(
        f"""
        SELECT key, (
            SELECT detail FROM traces_series WHERE project_id = %s AND dimension = {PATH} AND number = ranked.number
        ), runs, errors, paths FROM (
            SELECT key, min(series) AS number, sum(runs) AS runs, sum(errors) AS errors, count(*) OVER () AS paths
            FROM (
                SELECT series, min(key) AS key, sum(runs)::integer AS runs, sum(errors)::integer AS errors FROM (
                    SELECT number, key COLLATE "C", 0, 0 FROM traces_series
                    WHERE project_id = %s AND dimension = {PATH} AND agent = %s AND version = coalesce(%s, version)
                    UNION ALL SELECT series, NULL, count::integer, errors::integer FROM {source}
                    UNION ALL SELECT * FROM unnest(%s::bigint[], '{{}}'::text[], %s::integer[], %s::integer[])
                ) AS parts(series, key, runs, errors) GROUP BY series
            ) AS named WHERE key IS NOT NULL AND runs > 0 GROUP BY key ORDER BY runs DESC, key LIMIT {MAX_PATHS}
        ) AS ranked ORDER BY runs DESC, key
        """,
        [project_id, project_id, agent, version, *parameters, *(sql.array(row[n] for row in ends) for n in range(3))],
    )
    paths = [
        GraphPath(key, msgspec.json.decode(steps), runs, runs / ended, errors) for key, steps, runs, errors, _ in rows
    ]
    return paths, rows[0][-1] if rows else 0
