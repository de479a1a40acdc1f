from django.db import models

from insights.findings.kinds import Kind
from tenants.models import TenantModel
from traces.models import Trace


class State(models.TextChoices):
    OPEN = "open"
    MUTED = "muted"  # findings are kept, but stay out of lists and alerts
    RESOLVED = "resolved"  # until the next finding


class FindingGroup(TenantModel):
    """One kind of trouble in one place. Its counts are taken from its findings, so they follow deletions."""

    agent = models.TextField()
    kind = models.TextField(choices=Kind)
    node = models.TextField(blank=True)
    state = models.TextField(choices=State, default=State.OPEN)
    resolved_at = models.DateTimeField(null=True)  # kept when it opens again, to show that it came back

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "agent", "kind", "node"], name="one_finding_group")]

    def __str__(self) -> str:
        return " ".join(filter(None, (self.kind, self.agent, self.node)))


class Finding(TenantModel):
    group = models.ForeignKey(FindingGroup, models.DO_NOTHING, db_index=False, db_constraint=False)
    # The migration makes Postgres cascade, so that no way of deleting a trace leaves its words here.
    run = models.ForeignKey(Trace, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+")
    trace_id = models.TextField()
    kind = models.TextField(choices=Kind)
    subject = models.TextField(blank=True)  # tells apart one run's findings of one kind
    span_id = models.TextField()
    message = models.TextField()
    began_at = models.DateTimeField()
    cost = models.BigIntegerField(null=True)  # picodollars since it began; null when no call since has a price
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "kind", "subject"], name="one_finding")]
        indexes = [
            models.Index(fields=["project", "began_at", "id"], name="finding_by_time"),
            models.Index(fields=["group", "began_at", "id"], name="finding_by_group"),
        ]
