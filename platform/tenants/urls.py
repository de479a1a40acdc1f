from django.urls import include, path

urlpatterns = [
    path("api/auth/", include("allauth.headless.urls")),
]
