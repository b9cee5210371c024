from channels.generic.websocket import AsyncWebsocketConsumer
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import re_path

from webcrawl import boot

boot.set_up()

# These import models. The routes load now so that the first visitor does not wait for them.
import webcrawl.urls  # noqa: E402, F401
from webcrawl.web.bodies import with_bounded_bodies  # noqa: E402
from webcrawl_accounts.sockets import GuardedSockets  # noqa: E402
from webcrawl_api.waiting import Waits  # noqa: E402
from webcrawl_monitoring.views.wall import WallConsumer  # noqa: E402
from webcrawl_runs.consumers import RunConsumer  # noqa: E402


class Refuse(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def connect(self) -> None:
        await self.close()


sockets = [
    re_path(r"^ws/runs/(?P<run_id>[0-9]{1,18})/$", RunConsumer.as_asgi()),
    re_path(r"^ws/wall/$", WallConsumer.as_asgi()),
    re_path("", Refuse.as_asgi()),
]
application = ProtocolTypeRouter(
    {"http": with_bounded_bodies(Waits(get_asgi_application())), "websocket": GuardedSockets(URLRouter(sockets))}
)
