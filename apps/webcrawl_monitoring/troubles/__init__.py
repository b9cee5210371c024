from webcrawl_monitoring.troubles.base import Trouble


def current_troubles() -> list[Trouble]:
    return []
