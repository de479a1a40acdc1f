from typing import Any

from django.db import models
from django.db.models import Q
from django.db.models.signals import post_delete
from django.dispatch import receiver

from tenants.models import Organisation, Project, TenantModel


class Erasure(TenantModel):
    """An order to erase a trace or an end user."""

    kind = models.TextField()  # "trace" or "user"
    subject = models.TextField(null=True)  # the id; a user's is forgotten once the work is done
    user_hash = models.BinaryField(null=True)  # recognises the user's stragglers, for a week
    version = models.BigIntegerField(default=0)  # of the project, up to which stragglers have been looked for
    traces = models.BigIntegerField(default=0)  # erased so far
    ordered_by = models.TextField()
    ordered_at = models.DateTimeField(auto_now_add=True)
    done_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "id"], name="erasure_newest_first"),
            models.Index(fields=["id"], name="erasure_open", condition=Q(done_at=None) | Q(user_hash__isnull=False)),
        ]


class Purge(models.Model):
    """A deleted project or organisation whose rows are yet to go."""

    column = models.TextField()  # "project_id" or "organisation_id"
    value = models.IntegerField()
    due_at = models.DateTimeField(auto_now_add=True)
    swept = models.BooleanField(default=False)  # once


@receiver(post_delete, sender=Organisation)
@receiver(post_delete, sender=Project)
def order_purge(instance: Organisation | Project, **_: Any) -> None:
    """In the deleting transaction, whether the app or the admin site began it."""
    Purge.objects.create(column=f"{instance._meta.model_name}_id", value=instance.pk)
