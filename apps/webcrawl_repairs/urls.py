from django.urls import path

from webcrawl_repairs import views
from webcrawl_repairs.api import Application, Evidence, Proposal

pages = [
    path("runs/<id:run_id>/evidence/<slug:side>/", views.evidence, name="evidence"),
    path("runs/<id:run_id>/repair/", views.propose, name="repair"),
    path("runs/<id:run_id>/repair/apply/", views.apply, name="apply-repair"),
]
api = [
    path("runs/<id:run_id>/evidence/<slug:side>/", Evidence.as_view()),
    path("runs/<id:run_id>/repair/", Proposal.as_view()),
    path("runs/<id:run_id>/repair/apply/", Application.as_view()),
]
