import django.db.models.deletion
from django.db import migrations, models

from tenants.db import ProtectRows


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("received_at", models.DateTimeField()),
                ("reports", models.IntegerField()),
                ("size", models.IntegerField()),
                ("failure", models.TextField(null=True)),
                ("body", models.BinaryField()),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="tenants.project",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("failure", None)), fields=["project", "id"], name="batch_waiting"),
                    models.Index(
                        condition=models.Q(("failure__isnull", False)), fields=["project", "id"], name="batch_set_aside"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Refusal",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("kind", models.TextField()),
                ("reason", models.TextField()),
                ("count", models.BigIntegerField()),
                ("at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="tenants.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "kind", "reason"), name="refusal_once")],
            },
        ),
        ProtectRows("Batch"),
        ProtectRows("Refusal"),
        migrations.RunSQL(
            # A queue of bodies that are compressed already.
            "ALTER TABLE ingest_batch ALTER body SET STORAGE EXTERNAL, "
            "SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500)",
            migrations.RunSQL.noop,
        ),
    ]
