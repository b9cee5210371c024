from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import QueryDict, StreamingHttpResponse
from django.utils.http import content_disposition_header

from webcrawl.web.query import flag
from webcrawl_items.exports import FORMATS, export_run
from webcrawl_runs.models import Run


def view_of(query: QueryDict) -> dict[str, bool]:
    return {"rejected": flag(query, "rejected"), "unique": flag(query, "unique")}


def download_response(run: Run, format_name: str, query: QueryDict) -> StreamingHttpResponse:
    view = view_of(query)
    name = f"{run.spider.name}-run-{run.pk}{'-rejects' if view['rejected'] else ''}.{format_name}"
    return StreamingHttpResponse(
        _one_at_a_time(export_run(run, format_name, **view)),
        content_type=FORMATS[format_name].media_type,
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


async def _one_at_a_time(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django would read a plain iterator to its end before it sent anything."""
    take = sync_to_async(lambda: next(chunks, None))
    while (chunk := await take()) is not None:
        yield chunk
