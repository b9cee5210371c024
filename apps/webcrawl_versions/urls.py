from django.urls import path

from webcrawl_versions import api as calls
from webcrawl_versions import views

pages = [
    path("spiders/<name:name>/versions/", views.versions, name="versions"),
    path("spiders/<name:name>/versions/replay/", views.replay, name="replay-edit"),
    path("spiders/<name:name>/versions/backfill/", views.backfill, name="backfill"),
    path("spiders/<name:name>/versions/<id:version>/rollback/", views.rollback, name="rollback"),
]
api = [
    path("spiders/<name:name>/versions/", calls.VersionList.as_view()),
    path("spiders/<name:name>/versions/replay/", calls.Replay.as_view()),
    path("spiders/<name:name>/versions/backfill/", calls.Backfill.as_view()),
    path("spiders/<name:name>/versions/<id:version>/", calls.VersionDetail.as_view()),
    path("spiders/<name:name>/versions/<id:version>/diff/", calls.Diff.as_view()),
    path("spiders/<name:name>/versions/<id:version>/rollback/", calls.Rollback.as_view()),
]
