from django.http import Http404

from webcrawl_runs.models import Run


def run_or_404(run_id: int) -> Run:
    if run := Run.objects.select_related("spider", "version").filter(pk=run_id).first():
        return run
    raise Http404(f"There is no run {run_id}. It may have been deleted.")
