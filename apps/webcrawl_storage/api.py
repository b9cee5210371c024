from datetime import datetime
from typing import Annotated

from django.http import HttpResponseBase
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import by_id, call
from webcrawl.web.shapes import Answer, Body, Listing, Media, ignoring, picked
from webcrawl_items.downloads import warc_response
from webcrawl_runs.lookups import run_or_404
from webcrawl_storage.disk import disk_use
from webcrawl_storage.limits import current_limits, set_limits
from webcrawl_storage.models import Remains, Usage
from webcrawl_storage.usage import cached_bytes


class StorageUse(Answer):
    page_cache_gb: float
    keep_pages_days: int
    page_cache_bytes: int
    database_bytes: int
    free_bytes: int | None
    deleting: bool
    """Deleted spiders or runs are still being cleared away."""


@ignoring(StorageUse)
class StorageLimits(Body, total=False):
    page_cache_gb: float
    keep_pages_days: int


class SpiderUse(Answer):
    spider: str
    from_command: bool
    """It belongs to `webcrawl crawl`."""
    total_bytes: int
    item_bytes: int
    dataset_bytes: int
    file_bytes: int
    page_cache_bytes: int
    run_bytes: int
    stored_pages: int
    measured_at: datetime


def _spider_use(usage: Usage) -> SpiderUse:
    return picked(SpiderUse, usage, spider=usage.spider.name, from_command=bool(usage.spider.file))


def _storage_use() -> StorageUse:
    figures = {"page_cache_bytes": cached_bytes(), **vars(disk_use())}
    return picked(StorageUse, current_limits(), **figures, deleting=Remains.objects.exists())


class Storage(APIView):
    @call("getStorage")
    def get(self, request: Request) -> StorageUse:
        """Read the storage limits and the space in use."""
        return _storage_use()

    @call("updateStorageLimits")
    def patch(self, request: Request, body: StorageLimits) -> StorageUse:
        """Change the storage limits."""
        set_limits(**body)
        return _storage_use()


class SpiderStorage(APIView):
    @call("listSpiderStorage")
    def get(self, request: Request) -> Listing[SpiderUse]:
        """List the space that each spider uses."""
        return by_id(request, Usage.objects.select_related("spider"), _spider_use)


class RunWarc(APIView):
    @call("downloadWarc")
    def get(self, request: Request, run_id: int) -> Annotated[HttpResponseBase, Media("application/gzip")]:
        """Download a run's stored pages as a WARC file."""
        return warc_response(run_or_404(run_id))
