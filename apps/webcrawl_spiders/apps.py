from django.apps import AppConfig


class SpidersConfig(AppConfig):
    name = "webcrawl_spiders"
    label = "spiders"
