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
            name="Purge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("column", models.TextField()),
                ("value", models.IntegerField()),
                ("due_at", models.DateTimeField(auto_now_add=True)),
                ("swept", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.TextField()),
                ("subject", models.TextField(null=True)),
                ("user_hash", models.BinaryField(null=True)),
                ("version", models.BigIntegerField(default=0)),
                ("traces", models.BigIntegerField(default=0)),
                ("ordered_by", models.TextField()),
                ("ordered_at", models.DateTimeField(auto_now_add=True)),
                ("done_at", models.DateTimeField(null=True)),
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
                    models.Index(fields=["project", "id"], name="erasure_newest_first"),
                    models.Index(
                        condition=models.Q(("done_at", None), ("user_hash__isnull", False), _connector="OR"),
                        fields=["id"],
                        name="erasure_open",
                    ),
                ],
            },
        ),
        ProtectRows("Erasure"),
    ]
