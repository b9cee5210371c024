import django.db.models.deletion
from django.db import migrations, models

import webcrawl.db.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("spiders", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=32)),
                ("params", webcrawl.db.fields.JsonText()),
                ("generation", models.IntegerField(default=0)),
                ("writer", models.CharField(default="", max_length=32)),
                ("key", webcrawl.db.fields.JsonText(null=True)),
                ("columns", webcrawl.db.fields.JsonText(default=list)),
                ("count", models.BigIntegerField(default=0)),
                ("run_id", models.BigIntegerField(null=True)),
                ("updated_at", models.FloatField(null=True)),
                ("complete_at", models.FloatField(null=True)),
                ("baseline", webcrawl.db.fields.JsonText(null=True)),
                ("since", webcrawl.db.fields.JsonText(null=True)),
                ("since_field", models.TextField(null=True)),
                ("has_gaps", models.BooleanField(default=False)),
                (
                    "spider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="datasets", to="spiders.spider"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.BinaryField()),
                ("born", models.IntegerField()),
                ("died", models.IntegerField(null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("added", "Added"),
                            ("changed", "Changed"),
                            ("removed", "Removed"),
                            ("merged", "Merged"),
                        ],
                        max_length=7,
                    ),
                ),
                ("position", models.BinaryField()),
                ("digest", models.BinaryField()),
                ("is_incomplete", models.BooleanField()),
                ("first_seen_at", models.FloatField()),
                ("seen_at", models.FloatField()),
                ("run_id", models.BigIntegerField()),
                ("page_id", models.BigIntegerField(null=True)),
                ("url", models.TextField()),
                ("data", models.TextField(null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="revisions",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.revision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Update",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.IntegerField()),
                ("run_id", models.BigIntegerField(db_index=True)),
                ("at", models.FloatField()),
                ("added", models.BigIntegerField()),
                ("changed", models.BigIntegerField()),
                ("removed", models.BigIntegerField()),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="updates", to="datasets.dataset"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="dataset",
            constraint=models.UniqueConstraint(fields=("spider", "name"), name="dataset_is_made_once"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["dataset", "key", "id"], name="revision_by_key"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["dataset", "position", "id"], name="revision_by_position"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["dataset", "born", "id"], name="revision_by_birth"),
        ),
        migrations.AddConstraint(
            model_name="update",
            constraint=models.UniqueConstraint(fields=("dataset", "generation"), name="generation_has_one_update"),
        ),
    ]
