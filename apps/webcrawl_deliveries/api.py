from typing import Annotated, cast

from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.rules.schema.output import Output
from webcrawl.web.calls import by_id, by_place, call, listing
from webcrawl.web.query import BadInput
from webcrawl.web.shapes import Listing, Outcome, one_of, outcome, picked
from webcrawl_accounts.models import User
from webcrawl_accounts.secrets import MASK
from webcrawl_deliveries import destinations, outbox, outputs, shapes
from webcrawl_deliveries.connecting import signing_secret_of, try_destination, try_output
from webcrawl_deliveries.destinations import Named, destination_or_404
from webcrawl_deliveries.lookups import delivery_or_404, download_of
from webcrawl_deliveries.models import Delivery
from webcrawl_deliveries.naming import label_of
from webcrawl_deliveries.shapes import DestinationChange, ShownDelivery, ShownDestination, ShownOutput, SigningSecret
from webcrawl_items.shapes import FileOfRecords
from webcrawl_runs.lookups import run_or_404
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.models import Spider


def _destination(one: Named) -> ShownDestination:
    secret = MASK if one.secret else None
    return {"name": one.name, "type": one.type, "uri": one.shown_uri, "secret": secret, "set_by": one.variable or None}


def _output(spider: Spider, number: int, output: Output) -> ShownOutput:
    return picked(ShownOutput, output, number=number, label=label_of(output, spider.name))


def _delivery(one: Delivery) -> ShownDelivery:
    return picked(
        ShownDelivery,
        one,
        spider=one.spider.name,
        run=one.run_id,
        type=one.settings["type"],
        next_attempt_at=one.due_at if one.state == Delivery.State.WAITING else None,
        download=f"/api/v1/deliveries/{one.pk}/download/" if one.has_download else None,
    )


class DestinationList(APIView):
    @call("listDestinations")
    def get(self, request: Request) -> Listing[ShownDestination]:
        """List the named destinations."""
        listed = [one for one in destinations.all_destinations() if one.name > request.GET.get("cursor", "")]
        return listing(request, lambda limit: listed[:limit], lambda one: one.name, _destination)

    @call("createDestination", status=201)
    def post(self, request: Request, body: DestinationChange) -> ShownDestination:
        """Add a destination."""
        given = body.get("name", ""), body.get("type", ""), body.get("uri", ""), body.get("secret", "")
        return _destination(destinations.create_destination(*given))


class DestinationDetail(APIView):
    @call("getDestination")
    def get(self, request: Request, name: str) -> ShownDestination:
        """Read a destination."""
        return _destination(destination_or_404(name))

    @call("updateDestination")
    def put(self, request: Request, name: str, body: DestinationChange) -> ShownDestination:
        """Change a destination's address or secret."""
        old = destination_or_404(name)
        for key in ("name", "type"):
            if body.get(key, getattr(old, key)) != getattr(old, key):
                raise BadInput(key, f"A destination's {key} cannot change, since rules rely on it. Add another one.")
        return _destination(destinations.change_destination(old, body.get("uri", ""), body.get("secret", "")))

    patch = put

    @call("deleteDestination")
    def delete(self, request: Request, name: str) -> None:
        """Delete a destination."""
        destinations.delete_destination(destination_or_404(name))


class DestinationTest(APIView):
    @call("testDestination", fetches=True)
    def post(self, request: Request, name: str) -> Outcome:
        """Connect to a destination."""
        return outcome(*try_destination(destination_or_404(name)))


class DestinationSecret(APIView):
    @call("revealDestinationSigningSecret")
    def post(self, request: Request, name: str) -> SigningSecret:
        """Read the secret that signs a webhook destination's requests."""
        return {"secret": signing_secret_of(destination_or_404(name))}


class OutputList(APIView):
    @call("listOutputs")
    def get(self, request: Request, name: str) -> Listing[ShownOutput]:
        """List a spider's outputs."""
        listed = enumerate(outputs.outputs_of(spider := spider_or_404(name)), 1)
        return by_place(request, (_output(spider, *pair) for pair in listed))

    @call("createOutput", status=201)
    def post(self, request: Request, name: str, body: shapes.NewOutput) -> ShownOutput:
        """Add an output to a spider's rules."""
        notes = outputs.add_output(spider := spider_or_404(name), body, cast(User, request.user)).notes
        listed = outputs.outputs_of(spider)
        shown = _output(spider, len(listed), listed[-1])
        return {**shown, "notes": list(notes)} if notes else shown


class OutputDetail(APIView):
    @call("deleteOutput")
    def delete(self, request: Request, name: str, number: int) -> None:
        """Remove an output from a spider's rules."""
        outputs.remove_output(spider_or_404(name), number, cast(User, request.user))


class OutputTest(APIView):
    @call("testOutput", fetches=True)
    def post(self, request: Request, name: str, number: int) -> Outcome:
        """Connect to an output."""
        return outcome(*try_output(outputs.output_or_404(spider := spider_or_404(name), number), spider))


class OutputSend(APIView):
    @call("sendToOutput", status=202)
    def post(self, request: Request, name: str, number: int) -> shapes.StartedDeliveries:
        """Send the latest data to an output."""
        output = outputs.output_or_404(spider := spider_or_404(name), number)
        started = outbox.send_latest(spider, output)
        return {"results": [_delivery(delivery_or_404(one.pk)) for one in started], "next": None}


class OutputSecret(APIView):
    @call("revealOutputSigningSecret")
    def post(self, request: Request, name: str, number: int) -> SigningSecret:
        """Read the secret that signs a webhook output's requests."""
        return {"secret": signing_secret_of(spider := spider_or_404(name), outputs.output_or_404(spider, number))}


class DeliveryList(APIView):
    @call("list{Owner}Deliveries")
    def get(
        self, request: Request, query: shapes.DeliveryFilter, name: str = "", run_id: int | None = None
    ) -> Listing[ShownDelivery]:
        """List deliveries, newest first."""
        found = Delivery.objects.newest().filter(**query)
        if name:
            found = found.filter(spider=spider_or_404(name))
        if run_id is not None:
            found = found.filter(run=run_or_404(run_id))
        return by_id(request, found, _delivery, newest_first=True)


class DeliveryDetail(APIView):
    @call("getDelivery")
    def get(self, request: Request, delivery_id: int) -> ShownDelivery:
        """Read a delivery."""
        return _delivery(delivery_or_404(delivery_id))


class DeliveryDownload(APIView):
    @call("downloadDelivery")
    def get(self, request: Request, delivery_id: int) -> FileOfRecords:
        """Download the file of a `file` output."""
        return download_of(delivery_or_404(delivery_id))


class DeliveryAction(APIView):
    @call("{action}Delivery", status=202)
    def post(
        self, request: Request, delivery_id: int, action: Annotated[str, one_of(outbox.CONTROLS)]
    ) -> ShownDelivery:
        """{Action} a delivery."""
        return _delivery(delivery_or_404(outbox.CONTROLS[action](delivery_or_404(delivery_id)).pk))
