from django.db import migrations, models

import webcrawl.db.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Condition",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=20)),
                ("subject", models.TextField()),
                ("trouble", webcrawl.db.fields.JsonText()),
                ("began_at", models.FloatField()),
                ("seen_at", models.FloatField()),
                ("is_raised", models.BooleanField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("kind", "subject"), name="condition_is_kept_once")],
            },
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("spider_id", models.BigIntegerField()),
                ("spider", models.TextField()),
                ("name", models.TextField()),
                ("label", models.TextField()),
                ("value", models.FloatField()),
                ("touched_at", models.FloatField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("name", "spider_id", "spider", "label"), name="total_is_kept_once")
                ],
            },
        ),
    ]
