from django.apps import AppConfig


class CrawlingConfig(AppConfig):
    name = "webcrawl_crawling"
    label = "crawling"
