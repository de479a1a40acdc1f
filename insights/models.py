"""What an app or a person says about an agent's graph. What the graph did comes from traces."""

from django.db import models

from tenants.models import TenantModel


class DeclaredGraph(TenantModel):
    """One topology of an agent, from `wakeline.watch`. The JSON fields mirror `traces.records.Declaration`."""

    agent = models.TextField()
    version = models.TextField()
    nodes = models.JSONField()
    edges = models.JSONField()
    labels = models.JSONField()
    limits = models.JSONField()
    first_seen = models.DateTimeField()
    last_seen = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "agent", "version"], name="one_declared_graph")]


class NodeLabel(TenantModel):
    """What a chat front end shows while a node runs. The nodes "__start__", "__end__" and "*" replace the defaults."""

    agent = models.TextField()
    node = models.TextField()
    name = models.TextField()
    icon = models.TextField(blank=True)
    from_ui = models.BooleanField(default=False)  # then `watch` leaves it alone

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "agent", "node"], name="one_node_label")]
