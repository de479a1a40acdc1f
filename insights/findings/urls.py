from django.urls import path

from insights.findings import api, cost_api

project_patterns = [
    path("findings", api.FindingList.as_view()),
    path("findings/groups", api.GroupList.as_view()),
    path("findings/groups/<int:group_id>", api.GroupDetail.as_view()),
    path("traces/<str:trace_id>/cost", cost_api.CostView.as_view()),
]
