from typing import Any

from django.apps import AppConfig
from django.db import transaction
from django.db.models.signals import post_delete, post_save


class TenantsConfig(AppConfig):
    name = "tenants"

    def ready(self) -> None:
        from tenants.access import forget_decisions

        def changed(**_: Any) -> None:
            transaction.on_commit(forget_decisions)

        for name in ("Organisation", "Project", "Member", "ApiKey", "User"):
            for signal in (post_save, post_delete):
                signal.connect(changed, sender=self.get_model(name), weak=False)
        post_delete.connect(changed, sender="sessions.Session", weak=False)  # logging out
