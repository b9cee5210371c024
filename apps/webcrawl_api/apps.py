from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "webcrawl_api"
    label = "api"
