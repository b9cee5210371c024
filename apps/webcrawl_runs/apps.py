from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "webcrawl_runs"
    label = "runs"
