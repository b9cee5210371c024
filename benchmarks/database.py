"""What a page costs Postgres, with 1, 2, 4 and 8 workers on 16 slow hosts."""

import time

import psycopg

from benchmarks import installs
from benchmarks.sites import HOSTS, endless_tree, tree_rules

SPIDERS, LATENCY_SECONDS, SECONDS = 16, 0.2, 15
COUNTS = """SELECT xact_commit, tup_inserted + tup_updated + tup_deleted, (SELECT sum(done) FROM runs_run)::int
FROM pg_stat_database WHERE datname = current_database()"""


def measure(port: int, workers: int) -> None:
    with installs.cluster(workers) as running, psycopg.connect(running.database_url, autocommit=True) as database:

        def counts() -> tuple[float, ...]:
            return (installs.cpu_seconds(running.database_pid), *database.execute(COUNTS).fetchone())

        for number in range(SPIDERS):
            rules = tree_rules(f"s{number}", port, 10**6, host=HOSTS[number], rate_limit=20)
            running.web.api("POST", "spiders/", {"rules": rules})
            running.web.api("POST", f"spiders/s{number}/runs/")
        time.sleep(5)
        before = counts()
        time.sleep(SECONDS)
        cpu, commits, rows, pages = (after - earlier for earlier, after in zip(before, counts(), strict=True))
        connections = database.execute("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'webcrawl'")
        figures = f"{pages / SECONDS:9.0f}{cpu / pages * 1000:14.2f}{rows / pages:12.1f}{commits / pages:15.2f}"
        print(f"{workers:7}{figures}{connections.fetchone()[0]:13}", flush=True)


def main() -> None:
    print("workers  pages/s  CPU ms/page   rows/page   commits/page  connections")
    with endless_tree(LATENCY_SECONDS) as port:
        for workers in (1, 2, 4, 8):
            measure(port, workers)


if __name__ == "__main__":
    main()
