from django.apps import AppConfig


class ItemsConfig(AppConfig):
    name = "webcrawl_items"
    label = "items"
