from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "webcrawl_accounts"
    label = "accounts"
