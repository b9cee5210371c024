from dataclasses import asdict
from typing import cast

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webcrawl.web.api import body_of
from webcrawl_accounts.models import User
from webcrawl_repairs import services
from webcrawl_runs.lookups import run_or_404
from webcrawl_runs.shapes import run_as_json


class Proposal(APIView):
    def post(self, request: Request, run_id: int) -> Response:
        version = (run := run_or_404(run_id)).spider.latest_version()
        repair = asdict(services.propose(run, version))
        return Response({"rules": repair.pop("text"), "based_on": version.number, **repair})


class Application(APIView):
    def post(self, request: Request, run_id: int) -> Response:
        body = body_of(request, rules=str, based_on=int)
        return Response(run_as_json(services.read_again(run_or_404(run_id), cast(User, request.user), **body), ""), 201)
