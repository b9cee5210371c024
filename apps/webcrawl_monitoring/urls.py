from django.urls import path

from webcrawl_monitoring.api import MetricsText, NodeControl, NodeList, PluginList, SpiderTrends, Status, TroubleList
from webcrawl_monitoring.views import home, trends, wall, workers

pages = [
    path("", home.home, name="home"),
    path("wall/", wall.wall, name="wall"),
    path("metrics", MetricsText.as_view()),
    path("spiders/<name:name>/trends/", trends.trends, name="trends"),
    path("admin/plugins/", workers.plugins),
    path("workers/", workers.workers, name="workers"),
    path("workers/<slug:node_id>/<slug:action>/", workers.control, name="control-node"),
]
api = [
    path("troubles/", TroubleList.as_view()),
    path("status/", Status.as_view()),
    path("spiders/<name:name>/trends/", SpiderTrends.as_view()),
    path("plugins/", PluginList.as_view()),
    path("workers/", NodeList.as_view()),
    path("workers/<slug:node_id>/<slug:action>/", NodeControl.as_view()),
]
