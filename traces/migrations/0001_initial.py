import django.contrib.postgres.fields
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
            name="Ledger",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="tenants.project",
                    ),
                ),
                ("version", models.BigIntegerField(default=0)),
                ("first_at", models.DateTimeField(null=True)),
                ("last_at", models.DateTimeField(null=True)),
                (
                    "call_sources",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "segment", "last_word", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("segment", models.BigIntegerField()),
                ("last_word", models.BigIntegerField()),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "project", "ended_us", "mark", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("ended_us", models.BigIntegerField()),
                ("mark", models.BigIntegerField()),
                ("started_us", models.BigIntegerField()),
                ("source", models.BigIntegerField()),
                ("response", models.BigIntegerField(null=True)),
                ("counts", models.BigIntegerField(null=True)),
                ("trace_id", models.UUIDField()),
                ("span_id", models.TextField()),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "trace_number", "checksum", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("trace_number", models.BigIntegerField()),
                ("checksum", models.BigIntegerField()),
                ("version", models.BigIntegerField()),
                ("size", models.IntegerField()),
                ("keys", models.BinaryField()),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "trace_number", "number", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("trace_number", models.BigIntegerField()),
                ("number", models.IntegerField()),
                ("keys", models.BinaryField()),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Bundle",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "project", "number", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.IntegerField()),
                ("runs", models.IntegerField()),
                ("size", models.IntegerField()),
                ("heads", models.BinaryField()),
                ("pages", models.BinaryField()),
                ("contents", models.BinaryField()),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Rollup",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "project",
                        "dimension",
                        "grain",
                        "start",
                        "series",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("start", models.BigIntegerField()),
                ("series", models.BigIntegerField()),
                # Postgres reads a row from its start, so the columns that long scans test or rank by come early.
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
                ("grain", models.IntegerField()),
                ("dimension", models.SmallIntegerField()),
                ("cost", models.DecimalField(decimal_places=0, max_digits=40, null=True)),
                ("count", models.BigIntegerField(null=True)),
                ("errors", models.BigIntegerField(null=True)),
                ("spans", models.BigIntegerField(null=True)),
                ("steps", models.BigIntegerField(null=True)),
                ("tool_errors", models.BigIntegerField(null=True)),
                ("model_calls", models.BigIntegerField(null=True)),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("cache_read_tokens", models.BigIntegerField(null=True)),
                ("cache_write_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("reasoning_tokens", models.BigIntegerField(null=True)),
                ("unpriced_calls", models.BigIntegerField(null=True)),
                ("calls_without_usage", models.BigIntegerField(null=True)),
                ("saved", models.DecimalField(decimal_places=0, max_digits=40, null=True)),
                ("bins", models.BinaryField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RunAddress",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "project", "run_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("run_id", models.UUIDField()),
                ("trace_id", models.UUIDField()),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Series",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "project", "dimension", "number", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.BigIntegerField()),
                ("dimension", models.SmallIntegerField()),
                ("agent", models.TextField()),
                ("version", models.TextField()),
                ("key", models.TextField()),
                ("detail", models.TextField()),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="FollowUp",
            fields=[
                ("trace_number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("version", models.BigIntegerField()),
                ("due_at", models.DateTimeField()),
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
                "indexes": [models.Index(fields=["project", "due_at"], name="followup_by_due")],
            },
        ),
        migrations.CreateModel(
            name="Price",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("pattern", models.CharField(max_length=200)),
                ("above_input_tokens", models.PositiveIntegerField(default=0)),
                ("input", models.DecimalField(decimal_places=10, max_digits=18)),
                ("output", models.DecimalField(decimal_places=10, max_digits=18)),
                ("cache_read", models.DecimalField(blank=True, decimal_places=10, max_digits=18, null=True)),
                ("cache_write", models.DecimalField(blank=True, decimal_places=10, max_digits=18, null=True)),
                ("cache_write_1h", models.DecimalField(blank=True, decimal_places=10, max_digits=18, null=True)),
                ("reasoning", models.DecimalField(blank=True, decimal_places=10, max_digits=18, null=True)),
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
                "constraints": [
                    models.UniqueConstraint(fields=("project", "pattern", "above_input_tokens"), name="price_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "project", "score_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("score_id", models.UUIDField()),
                ("trace_id", models.UUIDField()),
                ("span_id", models.TextField(null=True)),
                ("name", models.TextField()),
                ("number", models.FloatField(null=True)),
                ("is_boolean", models.BooleanField(default=False)),
                ("text", models.TextField(null=True)),
                ("comment", models.TextField(null=True)),
                ("author", models.TextField(null=True)),
                ("created_at", models.DateTimeField()),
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
                    models.Index(fields=["project", "trace_id"], name="score_by_trace"),
                    models.Index(fields=["project", "name", "number"], name="score_by_name"),
                    models.Index(fields=["project", "created_at"], name="score_by_time"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Segment",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("first_trace", models.BigIntegerField()),
                ("last_trace", models.BigIntegerField()),
                ("weight", models.BigIntegerField()),
                ("purge", models.BooleanField()),
                ("places", models.BinaryField()),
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
                    models.Index(fields=["project"], name="segment_by_project"),
                    models.Index(condition=models.Q(("purge", True)), fields=["id"], name="segment_to_purge"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Thread",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "project", "thread_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("last_at", models.DateTimeField()),
                ("last_trace_number", models.BigIntegerField()),
                ("tokens", models.BigIntegerField()),
                ("cost", models.BigIntegerField()),
                ("runs", models.IntegerField()),
                ("model_calls", models.IntegerField()),
                ("unpriced_calls", models.IntegerField()),
                ("thread_id", models.TextField()),
                ("status", models.TextField()),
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
                    models.Index(fields=["project", "last_at", "last_trace_number"], name="thread_by_activity"),
                    models.Index(fields=["project", "cost", "last_trace_number"], name="thread_by_cost"),
                    models.Index(fields=["project", "tokens", "last_trace_number"], name="thread_by_tokens"),
                    models.Index(fields=["project", "runs", "last_trace_number"], name="thread_by_runs"),
                    models.Index(
                        condition=models.Q(("status", "ok"), _negated=True),
                        fields=["project", "status", "last_at"],
                        name="thread_by_status",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "project", "trace_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("trace_id", models.UUIDField()),
                ("version", models.BigIntegerField()),
                ("deleted_at", models.DateTimeField()),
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
                "indexes": [models.Index(fields=["project", "version"], name="tombstone_by_version")],
            },
        ),
        migrations.CreateModel(
            name="Trace",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("trace_id", models.UUIDField()),
                ("version", models.BigIntegerField()),
                ("started_at", models.DateTimeField()),
                ("duration_us", models.BigIntegerField(null=True)),
                ("heard_at", models.DateTimeField()),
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
                ("hidden", models.BooleanField(default=False)),
                ("settled", models.BooleanField(default=True)),
                ("resumed", models.BooleanField(default=False)),
                ("live_steps", models.BooleanField(default=False)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("cache_read_tokens", models.BigIntegerField(default=0)),
                ("cache_write_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("reasoning_tokens", models.BigIntegerField(default=0)),
                ("tokens", models.BigIntegerField(null=True)),
                ("cost", models.BigIntegerField(null=True)),
                ("span_count", models.IntegerField(default=0)),
                ("steps", models.IntegerField(default=0)),
                ("tool_errors", models.IntegerField(default=0)),
                ("model_calls", models.IntegerField(default=0)),
                ("unpriced_calls", models.IntegerField(default=0)),
                ("calls_without_usage", models.IntegerField(default=0)),
                ("page_count", models.IntegerField(default=0)),
                ("bundle", models.IntegerField(null=True)),
                ("stoppable", models.BooleanField(default=False)),
                ("status", models.TextField(default="running")),
                ("name", models.TextField(default="")),
                ("agent", models.TextField(default="")),
                ("service", models.TextField(null=True)),
                ("thread_id", models.TextField(null=True)),
                ("user_id", models.TextField(null=True)),
                ("graph_version", models.TextField(null=True)),
                ("current_node", models.TextField(null=True)),
                ("message", models.TextField(null=True)),
                ("loose_head", models.BinaryField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "started_at", "id"], name="trace_by_start"),
                    models.Index(fields=["project", "agent", "started_at"], name="trace_by_agent"),
                    models.Index(
                        condition=models.Q(("status", "ok"), _negated=True),
                        fields=["project", "status", "started_at"],
                        name="trace_by_status",
                    ),
                    models.Index(
                        condition=models.Q(("thread_id__isnull", False)),
                        fields=["project", "thread_id", "started_at", "id"],
                        name="trace_by_thread",
                    ),
                    models.Index(
                        condition=models.Q(("user_id__isnull", False)),
                        fields=["project", "user_id", "started_at"],
                        name="trace_by_user",
                    ),
                    models.Index(fields=["project", "cost", "id"], name="trace_by_cost"),
                    models.Index(fields=["project", "tokens", "id"], name="trace_by_tokens"),
                    models.Index(fields=["project", "duration_us", "id"], name="trace_by_duration"),
                    models.Index(fields=["project", "steps", "id"], name="trace_by_steps"),
                    models.Index(fields=["project", "version"], name="trace_by_version"),
                    models.Index(
                        condition=models.Q(("status", "running")), fields=["started_at"], name="trace_running"
                    ),
                    models.Index(fields=["project", "span_count", "id"], name="trace_by_spans"),
                    models.Index(
                        condition=models.Q(("tool_errors__gt", 0)),
                        fields=["project", "tool_errors"],
                        name="trace_by_tool_errors",
                    ),
                    models.Index(
                        condition=models.Q(("unpriced_calls__gt", 0)),
                        fields=["project", "started_at"],
                        name="trace_unpriced",
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("project", "trace_id"), name="trace_by_id")],
            },
        ),
        # By grain. Among the many rows of short stretches, those of a week would each lie on a page of their own.
        migrations.RunSQL(
            [
                "ALTER TABLE traces_rollup RENAME TO undivided",
                "CREATE TABLE traces_rollup (LIKE undivided) PARTITION BY RANGE (grain)",
                "DROP TABLE undivided",
                "ALTER TABLE traces_rollup ADD PRIMARY KEY (project_id, dimension, grain, start, series)",
                *(
                    # The fill factor leaves room for a row's next version on its own page, which spares the index.
                    # With no policy of its own, a partition shows its rows only through the table.
                    f"CREATE TABLE traces_rollup_{name} PARTITION OF traces_rollup {bounds}"
                    " WITH (fillfactor = 85, toast_tuple_target = 8160);"
                    f"ALTER TABLE traces_rollup_{name} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
                    for name, bounds in {
                        "short": "FOR VALUES FROM (1) TO (86400)",
                        "day": "FOR VALUES FROM (86400) TO (86401)",
                        "long": "DEFAULT",
                    }.items()
                ),
            ],
            migrations.RunSQL.noop,
        ),
        ProtectRows("Ledger"),
        ProtectRows("Trace"),
        ProtectRows("Page"),
        ProtectRows("Chunk"),
        ProtectRows("Bundle"),
        ProtectRows("Call"),
        ProtectRows("RunAddress"),
        ProtectRows("Thread"),
        ProtectRows("Series"),
        ProtectRows("Rollup"),
        ProtectRows("FollowUp"),
        ProtectRows("Segment"),
        ProtectRows("Block"),
        ProtectRows("Tombstone"),
        ProtectRows("Score"),
        ProtectRows("Price"),
        migrations.RunSQL(
            [
                # Packed values are compressed already, and most are small enough to stay in their rows.
                "ALTER TABLE traces_page ALTER body SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160)",
                "ALTER TABLE traces_chunk ALTER body SET STORAGE EXTERNAL",
                "ALTER TABLE traces_trace ALTER loose_head SET STORAGE EXTERNAL",
                "ALTER TABLE traces_bundle ALTER heads SET STORAGE EXTERNAL, ALTER pages SET STORAGE EXTERNAL,"
                " ALTER contents SET STORAGE EXTERNAL",
                "ALTER TABLE traces_block ALTER body SET STORAGE EXTERNAL",
                # Sampling and sorting these for statistics that no plan uses took a tenth of Postgres's time.
                *(
                    f"ALTER TABLE traces_{table} "
                    + ", ".join(f"ALTER {name} SET STATISTICS 0" for name in names.split())
                    for table, names in {
                        "trace": "message loose_head bundle heard_at input_tokens output_tokens"
                        " cache_read_tokens cache_write_tokens reasoning_tokens current_node page_count",
                        "rollup": "count errors spans steps tool_errors model_calls input_tokens cache_read_tokens"
                        " cache_write_tokens output_tokens reasoning_tokens unpriced_calls calls_without_usage cost"
                        " saved bins",
                        "call": "mark started_us response counts trace_id span_id",
                        "page": "keys body",
                        "chunk": "checksum keys body",
                        "bundle": "heads pages contents",
                        "block": "body",
                    }.items()
                ),
                "ALTER TABLE traces_ledger SET (fillfactor = 30)",
                # Each run that joins the newest bundle leaves its old copy behind.
                "ALTER TABLE traces_bundle SET (toast.autovacuum_vacuum_scale_factor = 0.02)",
                # A queue: what counts is how many rows have gone, not their share.
                "ALTER TABLE traces_followup SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000)",
            ],
            migrations.RunSQL.noop,
        ),
    ]
