import django.db.models.deletion
from django.db import migrations, models

from tenants.db import ProtectRows


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
        ("traces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="FindingGroup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("agent", models.TextField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("loop", "Loop"),
                            ("token_growth", "Token growth"),
                            ("state_growth", "State growth"),
                            ("stuck", "Stuck"),
                            ("dead_process", "Dead process"),
                            ("latency_outlier", "Latency outlier"),
                            ("cost_outlier", "Cost outlier"),
                            ("tool_error", "Tool error"),
                            ("unknown_tool", "Unknown tool"),
                            ("retry_storm", "Retry storm"),
                            ("lost_history", "Lost history"),
                            ("thread_per_turn", "New thread each turn"),
                        ]
                    ),
                ),
                ("node", models.TextField(blank=True)),
                (
                    "state",
                    models.TextField(
                        choices=[("open", "Open"), ("muted", "Muted"), ("resolved", "Resolved")], default="open"
                    ),
                ),
                ("resolved_at", models.DateTimeField(null=True)),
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
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trace_id", models.TextField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("loop", "Loop"),
                            ("token_growth", "Token growth"),
                            ("state_growth", "State growth"),
                            ("stuck", "Stuck"),
                            ("dead_process", "Dead process"),
                            ("latency_outlier", "Latency outlier"),
                            ("cost_outlier", "Cost outlier"),
                            ("tool_error", "Tool error"),
                            ("unknown_tool", "Unknown tool"),
                            ("retry_storm", "Retry storm"),
                            ("lost_history", "Lost history"),
                            ("thread_per_turn", "New thread each turn"),
                        ]
                    ),
                ),
                ("subject", models.TextField(blank=True)),
                ("span_id", models.TextField()),
                ("message", models.TextField()),
                ("began_at", models.DateTimeField()),
                ("cost", models.BigIntegerField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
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
                (
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="traces.trace",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="findings.findinggroup",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="findinggroup",
            constraint=models.UniqueConstraint(fields=("project", "agent", "kind", "node"), name="one_finding_group"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["project", "began_at", "id"], name="finding_by_time"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["group", "began_at", "id"], name="finding_by_group"),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(fields=("run", "kind", "subject"), name="one_finding"),
        ),
        ProtectRows("FindingGroup"),
        ProtectRows("Finding"),
        migrations.RunSQL(
            "ALTER TABLE findings_finding ADD CONSTRAINT finding_of_trace FOREIGN KEY (run_id) "
            "REFERENCES traces_trace (id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED",
            "ALTER TABLE findings_finding DROP CONSTRAINT finding_of_trace",
        ),
    ]
