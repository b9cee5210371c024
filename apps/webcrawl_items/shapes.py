from typing import Annotated

from django.http import HttpResponseBase

from webcrawl.web.shapes import Media
from webcrawl_items.exports import FORMATS

FileOfRecords = Annotated[HttpResponseBase, Media(*(one.media_type for one in FORMATS.values()))]
