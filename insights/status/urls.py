from django.urls import path, re_path

from insights.status.api import StatusView, TokenView
from insights.status.socket import StatusSocket

project_patterns = [path("thread-tokens", TokenView.as_view())]
urlpatterns = [re_path(r"^api/status/(?P<thread_id>[\s\S]+)\Z", StatusView.as_view())]
socket_patterns = [re_path(r"^ws/status/(?P<thread_id>[\s\S]+)\Z", StatusSocket.as_asgi())]
