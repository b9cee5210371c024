from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from webcrawl.rules.loading import load_rules
from webcrawl_api.snippets import snippets_for
from webcrawl_spiders.lookups import spider_or_404


def spider_calls(request: HttpRequest, name: str) -> HttpResponse:
    spider = spider_or_404(name)
    params = load_rules(spider.latest_version().text).rules.params
    snippets = snippets_for(request.build_absolute_uri("/").rstrip("/"), spider.name, dict(params))
    return render(request, "api/spider.html", {"spider": spider, "snippets": snippets})
