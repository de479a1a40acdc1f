from django.urls import path

from alerts.brake import api as brake
from alerts.budgets import api as budgets
from alerts.delivery import api as delivery
from alerts.rules import api as rules

project_patterns = [
    path("budgets", budgets.BudgetList.as_view()),
    path("budgets/<int:id>", budgets.BudgetDetail.as_view()),
    path("budgets/<int:id>/burn", budgets.BudgetBurn.as_view()),
    path("rules", rules.RuleList.as_view()),
    path("rules/<int:id>", rules.RuleDetail.as_view()),
    path("channels", delivery.ChannelList.as_view()),
    path("channels/<int:id>", delivery.ChannelDetail.as_view()),
    path("alerts", delivery.AlertList.as_view()),
    path("alerts/test", delivery.AlertTest.as_view()),
    path("alerts/<int:id>", delivery.AlertDetail.as_view()),
    path("alerts/<int:id>/retry", delivery.AlertRetry.as_view()),
    path("limits", brake.RunLimitList.as_view()),
    path("traces/<str:trace_id>/stop", brake.StopView.as_view()),
]
