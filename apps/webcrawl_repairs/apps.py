from django.apps import AppConfig


class RepairsConfig(AppConfig):
    name = "webcrawl_repairs"
    label = "repairs"
