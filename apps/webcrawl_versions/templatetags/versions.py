from django import template

from webcrawl_versions.backfill import plan_backfill

register = template.Library()
register.simple_tag(plan_backfill)
