from django.apps import AppConfig


class ServerConfig(AppConfig):
    name = "wakeline_server"

    def ready(self) -> None:
        # Every process sends tasks, so each needs the configured Celery app to be the default one.
        import wakeline_server.celery  # noqa: F401
