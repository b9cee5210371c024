import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("runs", "0001_initial"),
        ("spiders", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Canary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("based_on", models.PositiveIntegerField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[("promoted", "Promoted"), ("rejected", "Rejected"), ("overtaken", "Overtaken")],
                        default="",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(default="")),
                (
                    "run",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="canary", to="runs.run"
                    ),
                ),
                (
                    "version",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="canary", to="spiders.version"
                    ),
                ),
            ],
        ),
    ]
