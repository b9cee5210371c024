from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "webcrawl_alerts"
    label = "alerts"
