import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import webcrawl.db.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("spiders", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Node",
            fields=[
                ("id", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("hostname", models.TextField()),
                ("pools", webcrawl.db.fields.JsonText()),
                ("version", models.TextField()),
                ("key_mark", models.TextField()),
                ("started_at", models.DateTimeField()),
                ("seen_at", models.DateTimeField()),
                ("is_draining", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Pulse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Dictionary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("data", models.BinaryField()),
                (
                    "spider",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="spiders.spider",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("params", webcrawl.db.fields.JsonText(default=dict)),
                ("dataset", models.CharField(max_length=32)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("succeeded", "Succeeded"),
                            ("partial", "Partial"),
                            ("held", "Held"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(default="")),
                ("priority", models.IntegerField(default=0)),
                ("pool", models.CharField(default="default", max_length=50)),
                ("max_shifts", models.IntegerField(default=1)),
                ("foreground", models.BooleanField(default=False)),
                ("is_full", models.BooleanField(default=False)),
                ("replays", models.BigIntegerField(null=True)),
                ("fetches_missing", models.BooleanField(default=False)),
                ("pages_from", models.BigIntegerField(null=True)),
                ("went_on_from", webcrawl.db.fields.JsonText(null=True)),
                ("is_canary", models.BooleanField(default=False)),
                ("output_pending", models.BooleanField(default=False)),
                ("idempotency_key", models.CharField(max_length=255, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("next_wake_at", models.DateTimeField(null=True)),
                ("stopped_by", models.CharField(default="", max_length=20)),
                ("complete", models.BooleanField(default=False)),
                ("unswept", models.BooleanField(db_index=True, default=False)),
                ("item_count", models.BigIntegerField(default=0)),
                ("discovered", models.BigIntegerField(default=0)),
                ("done", models.BigIntegerField(default=0)),
                ("failed", models.BigIntegerField(default=0)),
                ("skipped", models.BigIntegerField(default=0)),
                ("report_data", webcrawl.db.fields.JsonText(default=dict)),
                (
                    "spider",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="spiders.spider",
                    ),
                ),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="spiders.version"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("request_digest", models.BinaryField()),
                ("context_digest", models.BinaryField()),
                ("url", models.TextField()),
                ("host", models.TextField()),
                ("request", webcrawl.db.fields.JsonText(null=True)),
                ("incomplete", models.BooleanField(db_default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("deferred", "Deferred"),
                            ("queued", "Queued"),
                            ("leased", "Leased"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("skipped", "Skipped"),
                        ],
                        max_length=10,
                    ),
                ),
                ("due_at", models.FloatField()),
                ("leased_by", models.BigIntegerField(null=True)),
                ("attempts", models.IntegerField(db_default=0)),
                ("crashes", models.IntegerField(db_default=0)),
                ("status", models.IntegerField(null=True)),
                ("fetched_at", models.FloatField(null=True)),
                ("response", webcrawl.db.fields.JsonText(null=True)),
                ("body_digest", models.BinaryField(null=True)),
                ("cause", models.TextField(db_default="")),
                ("reason", models.TextField(db_default="")),
                (
                    "parent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="runs.page",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="pages",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("value", models.TextField()),
                ("revision", models.BigIntegerField()),
                (
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Mark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.BinaryField()),
                ("value", models.BinaryField()),
                ("incomplete", models.BooleanField()),
                (
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LogLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("level", models.CharField(max_length=10)),
                ("text", models.TextField()),
                (
                    "run",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="log", to="runs.run"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Shift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("worker", models.CharField(db_index=True, max_length=64)),
                ("leads", models.BooleanField()),
                ("expires_at", models.DateTimeField()),
                ("trying_page_id", models.BigIntegerField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shifts", to="runs.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("pid", models.IntegerField()),
                ("seen_at", models.DateTimeField()),
                ("cpu_percent", models.FloatField()),
                ("memory_bytes", models.BigIntegerField()),
                (
                    "node",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="workers", to="runs.node"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Body",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.BinaryField()),
                ("memo", models.TextField(null=True)),
                ("data", models.BinaryField()),
                (
                    "spider",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="spiders.spider",
                    ),
                ),
                (
                    "dictionary",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="runs.dictionary",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("spider", "digest"), name="body_is_stored_once")],
            },
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["spider", "id"], name="run_by_spider"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("spider", "idempotency_key"), name="run_is_started_once"),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(fields=["state", "run", "id"], name="page_by_state"),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(
                condition=models.Q(("state", "queued")), fields=["run", "host", "due_at", "id"], name="page_queue"
            ),
        ),
        migrations.AddConstraint(
            model_name="page",
            constraint=models.UniqueConstraint(
                fields=("run", "request_digest", "context_digest"), name="page_is_queued_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(fields=("run", "key"), name="memory_has_one_value"),
        ),
        migrations.AddConstraint(
            model_name="mark",
            constraint=models.UniqueConstraint(fields=("run", "digest"), name="mark_is_left_once"),
        ),
    ]
