"""The `webcrawl` command. Each subcommand imports its own code, so that `--help` stays quick."""

import gc
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from webcrawl import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

RulesFile = Annotated[
    Path, typer.Argument(metavar="RULES", help="Rules in YAML or JSON, or a Python spider.", show_default=False)
]
Params = Annotated[
    list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="Overrides a param. Repeat a name for a list.")
]
Host = Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines in.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
Folder = Annotated[Path, typer.Argument(help="It is searched for .yaml, .yml and .json files.")]
Server = Annotated[str | None, typer.Option(metavar="URL", help="By default WEBCRAWL_URL, or this machine's.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite edits that the other side has not seen.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")]


class Role(StrEnum):
    admin = "admin"
    editor = "editor"
    viewer = "viewer"


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"webcrawl {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Rules in, correct data out. Start with `webcrawl serve`, or run a rules file with `webcrawl crawl`."""


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Crawling processes.")] = min(2, os.cpu_count() or 1),
) -> None:
    """Run the web app, the API and the workers on this machine."""
    from webcrawl.cli.roles import run_server

    run_server(host, port, workers)


@app.command()
def web(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """In a cluster: run the web app and the API."""
    from webcrawl.cli.roles import run_web

    run_web(host, port)


@app.command()
def scheduler() -> None:
    """In a cluster: fire schedules and dispatch shifts. Two may run at once."""
    from webcrawl.cli.roles import run_scheduler

    run_scheduler()


@app.command()
def worker(
    pool: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Take this pool's runs, not the default's. May be repeated."),
    ] = None,
    processes: Annotated[int | None, typer.Option(min=1, max=256, help="One for each core, unless given.")] = None,
) -> None:
    """In a cluster: crawl. On SIGTERM, its runs are handed to the other workers."""
    from webcrawl.cli.roles import run_worker

    run_worker(pool or [], processes)


@app.command()
def health() -> None:
    """Exit with 0 if the scheduler or worker on this machine is doing its work. For a container's health check."""
    from webcrawl.cli.supervising import is_healthy

    raise typer.Exit(0 if is_healthy() else 1)


@app.command()
def crawl(
    rules: RulesFile,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .jsonl, .json, .csv, .xlsx, .parquet or .zip file."),
    ] = None,
    param: Params = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start over; do not resume an interrupted run.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Reopen the last run for its failed pages.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Fetch everything, whatever earlier runs found.")] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="Accept the last run, which was held, and write it.")
    ] = False,
) -> None:
    """Run a rules file and write its items. After an interruption, the same command resumes.

    Exits with 0 if the run succeeded, 1 if it failed, 2 for bad rules, and 3 if it is partial or held.
    """
    from webcrawl.cli.crawl import run_crawl

    raise typer.Exit(run_crawl(rules, output, param or [], fresh=fresh, retry=retry, full=full, accept=accept))


@app.command()
def preview(
    rules: RulesFile,
    file: Annotated[Path | None, typer.Option(metavar="PAGE", help="Read this saved page, with no network.")] = None,
    url: Annotated[str | None, typer.Option(help="The address that the saved page came from.")] = None,
    param: Params = None,
    links: Annotated[int, typer.Option(min=0, help="How many followed pages to open.")] = 25,
) -> None:
    """Print what the rules make of the first page, as JSON."""
    from webcrawl.cli.preview import run_preview

    run_preview(rules, file, url, param or [], links)


@app.command()
def suggest(
    url: str,
    file: Annotated[Path | None, typer.Option(metavar="PAGE", help="Read this saved page, with no network.")] = None,
    example: Annotated[str | None, typer.Option(metavar="TEXT", help="The title of one record that you want.")] = None,
) -> None:
    """Print rules for a page's main list and its next link."""
    from webcrawl.cli.authoring import print_suggestion

    print_suggestion(url, file, example)


@app.command()
def repair(
    rules: RulesFile,
    before: Annotated[Path | None, typer.Option(metavar="PAGE", help="A saved page on which the rules worked.")] = None,
    after: Annotated[Path | None, typer.Option(metavar="PAGE", help="A saved page of the redesigned site.")] = None,
    url: Annotated[str | None, typer.Option(help="The address that the saved pages came from.")] = None,
    param: Params = None,
) -> None:
    """Print rules mended from their last, held crawl, or from two saved pages. Exits with 3 if a path stays broken."""
    from webcrawl.cli.repair import run_repair

    raise typer.Exit(run_repair(rules, before, after, url, param or []))


@app.command()
def template(
    name: Annotated[str | None, typer.Argument(show_default=False)] = None,
    url: Annotated[str, typer.Argument(help="Any page of the site.", show_default=False)] = "",
    ignore_robots: Annotated[bool, typer.Option("--ignore-robots", help="Only if the site's owner lets you.")] = False,
) -> None:
    """List the templates, or print a template's rules for a site."""
    from webcrawl.cli.templates import print_rules, print_templates

    if name is None:
        print_templates()
    else:
        print_rules(name, url, ignore_robots=ignore_robots)


@app.command("import")
def import_(
    file: Path,
    url: Annotated[str | None, typer.Option(help="Where to start, for a Crawl4AI schema, which has no URL.")] = None,
) -> None:
    """Print rules from a cURL command, a Web Scraper sitemap or a Crawl4AI schema."""
    from webcrawl.cli.authoring import print_import

    print_import(file, url)


@app.command()
def push(folder: Folder = Path(), server: Server = None, force: Force = False, dry_run: DryRun = False) -> None:
    """Save a folder's rule files as a server's spiders. The token is WEBCRAWL_TOKEN. Exits with 3 if one is refused."""
    from webcrawl.cli import syncing

    raise typer.Exit(syncing.push(folder, server, force=force, dry_run=dry_run))


@app.command()
def pull(folder: Folder = Path(), server: Server = None, force: Force = False, dry_run: DryRun = False) -> None:
    """Write a server's spiders to a folder, without their secrets."""
    from webcrawl.cli import syncing

    raise typer.Exit(syncing.pull(folder, server, force=force, dry_run=dry_run))


@app.command()
def token(
    user: str,
    role: Annotated[Role | None, typer.Option(help="Sets the user's role. A new user is an editor.")] = None,
    name: Annotated[str, typer.Option(help="What the token is for.")] = "Command line",
    days: Annotated[int | None, typer.Option(help="It expires after so many days. Otherwise it never does.")] = None,
    spider: Annotated[str, typer.Option(metavar="NAME", help="It can only read and run this spider.")] = "",
    read_only: Annotated[bool, typer.Option("--read-only", help="It can change and run nothing.")] = False,
) -> None:
    """Print a new API token for a user, making the user if needed."""
    from webcrawl.cli.admin import print_token

    print_token(user, role, name, days, spider, read_only)


@app.command()
def password(
    user: str,
    role: Annotated[Role | None, typer.Option(help="Sets the user's role. A new user is an editor.")] = None,
) -> None:
    """Set or reset a user's password, making or activating the user if needed."""
    from webcrawl.cli.admin import ask_password

    ask_password(user, role)


@app.command()
def secret(
    name: str,
    host: Annotated[list[str] | None, typer.Option(help="A host that may get the secret. Repeat it for more.")] = None,
) -> None:
    """Store a value that rules use as {secret.NAME}. It is read from a prompt, or from standard input."""
    from webcrawl.cli.admin import store_secret

    store_secret(name, host or [])


@app.command()
def migrate() -> None:
    """Create or update the database. The other commands do this by themselves."""
    from webcrawl.cli.admin import run_migrations

    run_migrations()


@app.command()
def backup(file: Path) -> None:
    """Write all data to one file. It is safe while webcrawl runs. The secret key is not in the file."""
    from webcrawl.cli.backup import run_backup

    run_backup(file)


@app.command()
def restore(
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Erase the data that the database holds.")] = False,
    without_key: Annotated[
        bool, typer.Option("--without-key", help="The backup's secret key is lost: secrets must be entered again.")
    ] = False,
) -> None:
    """Load a backup into this install's database, SQLite or Postgres. Stop webcrawl first."""
    from webcrawl.cli.backup import run_restore

    run_restore(file, replace=replace, without_key=without_key)


@app.command()
def new_key() -> None:
    """Replace the secret key's file and encrypt all anew. With WEBCRAWL_SECRET_KEY set, print the next key."""
    from webcrawl.cli.rotating import run_new_key

    run_new_key()


@app.command()
def reencrypt() -> None:
    """In a cluster: move what an old secret key encrypted to the new one. It is safe while webcrawl runs."""
    from webcrawl.cli.rotating import run_reencrypt

    run_reencrypt()


def main() -> None:
    if sys.argv[1:2] == ["crawl"]:
        gc.disable()  # Until the crawl starts: loading makes many objects and no garbage.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Or pydantic searches every installed package.
    try:
        app()
    except Exception as error:
        from webcrawl.cli.failures import explain

        sys.exit(explain(error))
