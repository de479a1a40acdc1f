from insights.findings import urls as findings
from insights.forecast import urls as forecast
from insights.graphs import urls as graphs
from insights.status import urls as status

project_patterns = [
    *graphs.project_patterns,
    *forecast.project_patterns,
    *findings.project_patterns,
    *status.project_patterns,
]
urlpatterns = status.urlpatterns
socket_patterns = status.socket_patterns
