from django.http import Http404

from webcrawl_spiders.models import Spider
from webcrawl_spiders.services import server_spiders


def spider_or_404(name: str) -> Spider:
    if spider := server_spiders().filter(name=name).first():
        return spider
    raise Http404(f"There is no spider named {name!r}. It may have been renamed or deleted.")
