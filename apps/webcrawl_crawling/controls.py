"""What a person can do to a run, by the name that pages and the API use."""

from collections.abc import Callable

from webcrawl_crawling.accepting import accept_run, discard_run
from webcrawl_crawling.retrying import retry_run
from webcrawl_runs import services
from webcrawl_runs.models import Run

CONTROLS: dict[str, Callable[[int, str], Run]] = {
    "pause": services.pause_run,
    "resume": services.resume_run,
    "cancel": services.cancel_run,
    "retry": retry_run,
    "accept": accept_run,
    "discard": discard_run,
}
