from django.urls import path, re_path

from traces.api import export, people, prices, scores, stats, suggestions, traces
from traces.live import Feed

project_patterns = [
    path("traces", traces.TraceList.as_view()),
    path("traces/<str:trace_id>", traces.TraceDetail.as_view()),
    path("traces/<str:trace_id>/search", traces.TraceSearch.as_view()),
    path("traces/<str:trace_id>/spans/<str:span_id>", traces.SpanDetail.as_view()),
    path("traces/<str:trace_id>/export", export.TraceExport.as_view()),
    path("export/traces", export.ListExport.as_view(kind="traces")),
    path("export/spans", export.ListExport.as_view(kind="spans")),
    path("filters", suggestions.Suggestions.as_view()),
    path("stats", stats.StatsView.as_view()),
    path("extent", stats.ExtentView.as_view()),
    path("threads", people.ThreadList.as_view()),
    path("threads/<path:thread_id>", people.ThreadDetail.as_view()),
    path("users", people.UserList.as_view()),
    path("scores", scores.ScoreList.as_view()),
    re_path(r"^scores/(?P<score_id>[0-9a-f]{32})\Z", scores.ScoreDetail.as_view()),
    path("prices", prices.PriceList.as_view()),
    path("prices/unpriced", prices.UnpricedList.as_view()),
    path("prices/<int:price_id>", prices.PriceDetail.as_view()),
]

socket_patterns = [path("ws/projects/<org>/<project>/", Feed.as_asgi())]
