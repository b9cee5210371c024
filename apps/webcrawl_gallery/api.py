from typing import cast

from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.rules.templates.catalog import Template
from webcrawl.rules.yaml_text import dump_yaml, parse_yaml
from webcrawl.web.calls import by_place, call
from webcrawl.web.query import BadInput
from webcrawl.web.shapes import Answer, Body, Json, Listing, picked
from webcrawl_accounts.models import User
from webcrawl_gallery import services
from webcrawl_gallery.lookups import all_templates, template_or_404
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.services import save_spider
from webcrawl_spiders.shapes import RulesText


class TemplateSummary(Answer):
    name: str
    title: str
    description: str
    notes: list[str]
    built_in: bool


class WholeTemplate(TemplateSummary, RulesText):
    pass


class NewTemplate(Body, total=False):
    """From one of `spider` and `rules`."""

    spider: str
    rules: Json | str
    """A template file."""
    name: str
    description: str


class TemplateUse(Body, total=False):
    url: str
    """The site to fit the template to."""
    name: str
    ignore_robots: bool


class SpiderFromTemplate(RulesText):
    name: str
    version: int


def _summary(template: Template) -> TemplateSummary:
    return picked(TemplateSummary, template, notes=list(template.notes), built_in=template.is_built_in)


def _rules(text: str) -> RulesText:
    return {"rules": parse_yaml(text).data, "yaml": text}


def _filled(name: str, body: TemplateUse) -> str:
    options: Json = dict(body)
    return services.rules_from(template_or_404(name), options.pop("url", ""), **options)


class TemplateList(APIView):
    @call("listTemplates")
    def get(self, request: Request) -> Listing[TemplateSummary]:
        """List the templates."""
        return by_place(request, map(_summary, all_templates()))

    @call("createTemplate", status=201)
    def post(self, request: Request, body: NewTemplate) -> WholeTemplate:
        """Save a spider, or rules, as a template."""
        if ("spider" in body) == ("rules" in body):
            raise BadInput("rules", 'Send one of {"spider": "NAME"} and {"rules": "the text of a template file"}.')
        rules = spider_or_404(body.pop("spider")).latest_version().text if "spider" in body else body.pop("rules")
        text, about = rules if isinstance(rules, str) else dump_yaml(rules), cast(Json, body)
        name, notes = services.save_template(text, cast(User, request.user), **about)
        template = template_or_404(name)
        return {**_summary(template), **_rules(template.text), "notes": [*notes, *template.notes]}


class TemplateDetail(APIView):
    @call("getTemplate")
    def get(self, request: Request, name: str) -> WholeTemplate:
        """Read a template."""
        template = template_or_404(name)
        return {**_summary(template), **_rules(template.text)}

    @call("deleteTemplate")
    def delete(self, request: Request, name: str) -> None:
        """Delete a template."""
        services.delete_template(template_or_404(name))


class TemplateRules(APIView):
    @call("fillTemplate", fetches=True)
    def post(self, request: Request, name: str, body: TemplateUse) -> RulesText:
        """Fit a template to a site, and save nothing."""
        return _rules(_filled(name, body))


class TemplateSpiders(APIView):
    @call("createSpiderFromTemplate", status=201, fetches=True)
    def post(self, request: Request, name: str, body: TemplateUse) -> SpiderFromTemplate:
        """Create a spider from a template, if it finds records on the site."""
        text = _filled(name, body)
        services.try_rules(text, links=0)
        version = save_spider(text, cast(User, request.user))
        return {"name": version.spider.name, "version": version.number, **_rules(version.text)}
