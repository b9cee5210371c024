from importlib import import_module

from django.urls import include, path, register_converter
from django.urls.converters import IntConverter, StringConverter
from django.views.generic import RedirectView

from webcrawl.web import views
from webcrawl_runs import api as runs_api
from webcrawl_runs import views as runs
from webcrawl_spiders import api as spiders_api
from webcrawl_spiders import views as spiders
from webcrawl_spiders.editor import frames
from webcrawl_spiders.editor import views as editor
from webcrawl_spiders.sign_in import api as site_sign_in
from webcrawl_spiders.sign_in.views import sign_in_page


# What these refuse would be an error in the database, not a miss.
class IdConverter(IntConverter):
    regex = "[0-9]{1,18}"


class NameConverter(StringConverter):
    regex = r"[^/\x00]+"


register_converter(IdConverter, "id")
register_converter(NameConverter, "name")

# These need the converters above.
_apps = [
    import_module(f"webcrawl_{app}.urls")
    for app in (
        "accounts",
        "hosts",
        "items",
        "network",
        "gallery",
        "datasets",
        "schedules",
        "deliveries",
        "storage",
        "versions",
        "monitoring",
        "alerts",
        "repairs",
        "api",
    )
]

api = [
    *(route for app in _apps for route in app.api),
    path("spiders/", spiders_api.SpiderList.as_view()),
    path("spiders/<name:name>/", spiders_api.SpiderDetail.as_view()),
    path("spiders/<name:name>/runs/", runs_api.SpiderRuns.as_view()),
    path("spiders/<name:name>/export/", spiders_api.SpiderExport.as_view()),
    path("spiders/<name:name>/sign-in/", site_sign_in.SignIn.as_view()),
    path("spiders/<name:name>/sign-in/test/", site_sign_in.SignInTest.as_view()),
    path("demo-spider/", spiders_api.DemoSpider.as_view()),
    path("suggest/", spiders_api.Suggest.as_view()),
    path("import/", spiders_api.Import.as_view()),
    path("preview/", spiders_api.Preview.as_view()),
    path("rules-schema/", spiders_api.RulesSchema.as_view()),
    path("runs/", runs_api.RunList.as_view()),
    path("runs/<id:run_id>/", runs_api.RunDetail.as_view()),
    path("runs/<id:run_id>/pages/", runs_api.RunPages.as_view()),
    path("runs/<id:run_id>/pages/<id:page_id>/source/", runs_api.PageSource.as_view()),
    path("runs/<id:run_id>/log/", runs_api.RunLog.as_view()),
    path("runs/<id:run_id>/<slug:action>/", runs_api.RunControl.as_view()),
]

urlpatterns = [
    *(route for app in _apps for route in app.pages),
    path("admin/", RedirectView.as_view(url="/admin/users/")),
    path("spiders/", spiders.spider_list, name="spiders"),
    path("new/", editor.editor, name="new-spider"),
    path("editor/edit/", editor.edit, name="edit"),
    path("editor/test/", editor.test_run, name="test-run"),
    path("frame/<slug:key>/", frames.frame),
    path("frame/<slug:key>/asset/", frames.asset),
    path("picture/", frames.picture),
    path("try-demo/", spiders.try_demo, name="try-demo"),
    path("spiders/<name:name>/", spiders.spider_detail, name="spider"),
    path("spiders/<name:name>/edit/", editor.editor, name="edit-spider"),
    path("spiders/<name:name>/export/", editor.export, name="export-spider"),
    path("spiders/<name:name>/sign-in/", sign_in_page, name="spider-sign-in"),
    path("spiders/<name:name>/run/", spiders.run_spider, name="run-spider"),
    path("spiders/<name:name>/delete/", spiders.delete, name="delete-spider"),
    path("runs/", runs.run_list, name="runs"),
    path("runs/<id:run_id>/", runs.run_detail, name="run"),
    path("runs/<id:run_id>/pages/", runs.page_table, name="pages"),
    path("runs/<id:run_id>/pages/<id:page_id>/", runs.page_source, name="page-source"),
    path("runs/<id:run_id>/delete/", runs.delete, name="delete-run"),
    path("runs/<id:run_id>/<slug:action>/", runs.control, name="control"),
    path("demo/", views.demo_shop, name="demo"),
    path("demo/<str:page>", views.demo_shop),
    path("healthz", views.health),
    path("api/v1/", include(api)),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error
