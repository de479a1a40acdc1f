from django.db import models

from tenants.models import TenantModel

# The platform's own counters are kept under an id that no project has.
PLATFORM = 0


class Counters(TenantModel):
    """What the last scrape reported, so that every web process reports the same and never less."""

    body = models.BinaryField(default=b"")  # `counters.Memory` as JSON

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project"], name="counters_once")]
