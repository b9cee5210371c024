from typing import Annotated

from django.http import HttpResponseBase
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.rules.files import PICTURES
from webcrawl.web.calls import call
from webcrawl.web.shapes import Media
from webcrawl_items.downloads import file_response

CrawledFile = Annotated[HttpResponseBase, Media("application/octet-stream", *sorted(PICTURES))]


class RunFile(APIView):
    @call("downloadFile")
    def get(self, request: Request, run_id: int, sha256: str) -> CrawledFile:
        """Download a file that a run's `download` field fetched."""
        return file_response(run_id, sha256)
