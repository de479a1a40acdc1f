from django.db import models
from django.db.models import Q

from tenants.models import TenantModel


class Batch(TenantModel):
    """An acknowledged request that waits to be digested, or was set aside."""

    id = models.BigAutoField(primary_key=True)
    received_at = models.DateTimeField()
    reports = models.IntegerField()
    size = models.IntegerField()
    failure = models.TextField(null=True)  # why it was set aside
    body = models.BinaryField()  # a packed `Parcel`

    class Meta:
        indexes = [
            models.Index(fields=["project", "id"], name="batch_waiting", condition=Q(failure=None)),
            models.Index(fields=["project", "id"], name="batch_set_aside", condition=Q(failure__isnull=False)),
        ]


class Refusal(TenantModel):
    """Why requests or spans were turned away, for someone who wonders where their traces are."""

    id = models.BigAutoField(primary_key=True)
    kind = models.TextField()  # "refused": a whole request; "rejected": some of its spans; "changed": kept in part
    reason = models.TextField()
    count = models.BigIntegerField()
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "kind", "reason"], name="refusal_once")]
