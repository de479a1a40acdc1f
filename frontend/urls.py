from django.urls import re_path

from frontend.views import app_page

# The browser routes these itself. A mistyped API or asset address must stay a 404, not become a page.
urlpatterns = [re_path(r"^(?!(?:api|v1|ws|assets|static)/)", app_page)]
