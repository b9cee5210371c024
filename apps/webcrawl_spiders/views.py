from typing import cast

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.rules.errors import RulesError
from webcrawl.rules.loading import load_rules
from webcrawl.rules.params import typed_params
from webcrawl.rules.values import as_text, clean_text
from webcrawl.web.query import MAX_ID, id_cursor, number
from webcrawl_accounts.models import User
from webcrawl_crawling.deleting import delete_spider
from webcrawl_datasets.models import Dataset
from webcrawl_runs.models import Run
from webcrawl_runs.services import overrides_of, start_run
from webcrawl_runs.views import recent_runs
from webcrawl_schedules.history import with_last_firings
from webcrawl_schedules.models import Schedule
from webcrawl_spiders import services
from webcrawl_spiders.lookups import spider_or_404

SPIDERS_PER_PAGE = 50
SHOWN_SCHEDULES = 10


def spider_list(request: HttpRequest) -> HttpResponse:
    search = clean_text(request.GET.get("q", "")).strip()
    last_run = Run.objects.filter(spider=OuterRef("pk"), is_canary=False).order_by("-pk").values("pk")[:1]
    next_at = Schedule.objects.filter(spider=OuterRef("pk"), paused=False).order_by("next_at").values("next_at")[:1]
    named = services.server_spiders().filter(name__icontains=search)
    datasets = Dataset.objects.filter(spider=OuterRef("pk"), generation__gt=0).values("spider")
    records = Subquery(datasets.annotate(records=Sum("count")).values("records"))
    found = named.annotate(last_run=Subquery(last_run), next_at=Subquery(next_at), records=records)
    page = Paginator(found.order_by("name"), SPIDERS_PER_PAGE).get_page(request.GET.get("page"))
    spiders = list(page)
    versions = services.latest_versions(list(spiders))
    runs = Run.objects.in_bulk([spider.last_run for spider in spiders if spider.last_run])
    rows = [(spider, versions.get(spider.pk), runs.get(spider.last_run)) for spider in spiders]
    return render(request, "spiders/list.html", {"rows": rows, "page": page, "search": search})


def spider_detail(request: HttpRequest, name: str) -> HttpResponse:
    spider = spider_or_404(name)
    version = spider.latest_version()
    params = [
        (param, isinstance(value, list), "\n".join(map(as_text, value if isinstance(value, list) else [value])))
        for param, value in load_rules(version.text).rules.params.items()
    ]
    context = recent_runs(spider.runs.all(), id_cursor(request.GET, default=MAX_ID)) | {
        "schedules": with_last_firings(spider.schedules.order_by("pk")[:SHOWN_SCHEDULES]),
        "schedule_count": spider.schedules.count(),
    }
    return render(request, "spiders/detail.html", context | {"spider": spider, "version": version, "params": params})


@require_POST
def run_spider(request: HttpRequest, name: str) -> HttpResponse:
    spider = spider_or_404(name)
    version = spider.latest_version()
    defaults = load_rules(version.text).rules.params
    typed = [
        (param, line.strip())
        for param, default in defaults.items()
        if (text := request.POST.get(f"param.{param}")) is not None and (text or default is not None)
        for line in (filter(str.strip, text.splitlines()) if isinstance(default, list) else [text])
    ]
    params = typed_params(defaults, typed)
    if earlier := spider.runs.filter(pk=int(number(request.POST, "like", default=0, least=0, most=2**53))).first():
        params = overrides_of(earlier)
    try:
        return redirect("run", start_run(version, params, cast(User, request.user), full="full" in request.POST).pk)
    except (RulesError, Conflict) as error:
        messages.error(request, f"The run did not start. {error}")
        return redirect("spider", name)


@require_POST
def try_demo(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    return redirect("run", start_run(services.ensure_demo_spider(user).latest_version(), {}, user).pk)


def delete(request: HttpRequest, name: str) -> HttpResponse:
    spider = spider_or_404(name)
    if request.method != "POST":
        items = spider.runs.aggregate(items=Sum("item_count"))["items"] or 0
        counts = {"runs": spider.runs.count(), "items": items, "schedules": spider.schedules.count()}
        return render(request, "spiders/delete.html", {"spider": spider, **counts})
    delete_spider(spider)
    messages.success(request, f"Deleted {name}.")
    return redirect("spiders")
