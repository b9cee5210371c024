from django.urls import path

from webcrawl_api import views
from webcrawl_api.api import Reference, Schema

pages = [path("spiders/<name:name>/api/", views.spider_calls, name="spider-api")]
api = [
    path("schema/", Schema.as_view(), name="api-schema"),
    path("docs/", Reference.as_view(), name="api-docs"),
]
