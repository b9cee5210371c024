from django.apps import AppConfig


class VersionsConfig(AppConfig):
    name = "webcrawl_versions"
    label = "versions"
