import pytest

from webcrawl.cli.failures import UsageError
from webcrawl.cli.syncing import pull, push

RULES = "# Ours.\nname: {}\nsource: {{url: 'http://shop.webcrawl.example/'}}\nextract:\n  fields: {{title: {}}}\n"


@pytest.fixture
def sync(shared_server, tmp_path, monkeypatch):
    monkeypatch.setenv("WEBCRAWL_TOKEN", shared_server.token)
    yield lambda way, force=False, dry_run=False: way(tmp_path, shared_server.url, force=force, dry_run=dry_run)
    for spider in shared_server.every("spiders/"):
        shared_server.api("DELETE", f"spiders/{spider['name']}/")


def test_neither_side_overwrites_what_the_other_has_not_seen(shared_server, sync, tmp_path, capsys):
    def on_server():
        return shared_server.get("spiders/a/")["yaml"]

    file = tmp_path / "first.yml"
    file.write_bytes(RULES.format("a", "h1").replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "package.json").write_text('{"name": "other"}')
    assert (sync(push, dry_run=True), shared_server.every("spiders/")) == (0, [])
    assert (sync(push), sync(push), sync(pull), on_server()) == (0, 0, 0, RULES.format("a", "h1"))
    assert capsys.readouterr().out.count("a: unchanged") == 2

    shared_server.api("PUT", "spiders/a/", {"rules": RULES.format("a", "h2")})
    assert (sync(push), on_server()) == (3, RULES.format("a", "h2"))
    assert sync(pull) == 0
    file.write_text(file.read_text().replace("h2", "h3"))
    assert sync(pull) == 3 and "h3" in file.read_text()
    assert (sync(push), on_server()) == (0, RULES.format("a", "h3"))


def test_the_command_pulls_odd_names_into_the_folder_and_pushes_them_back(shared_server, sync, tmp_path):
    names = ["..up", "店 铺", "a\\b:c"]
    for name in names:
        shared_server.api("POST", "spiders/", {"rules": RULES.format(f"'{name}'", "h1")})
    assert sync(pull) == 0 and len(list(tmp_path.glob("[!.]*.yaml"))) == 3
    install = shared_server.install
    install.env["WEBCRAWL_TOKEN"] = shared_server.token
    done = install.run("push", tmp_path, "--server", shared_server.url)
    assert (done.returncode, done.stdout.count("unchanged")) == (0, 3)


def test_a_bad_file_is_named_and_the_others_are_pushed(shared_server, sync, tmp_path, capsys):
    (tmp_path / "bad.yaml").write_text(RULES.format("bad", "h1 | flaot"))
    (tmp_path / "good.yaml").write_text(RULES.format("good", "h1"))
    assert (sync(push), [one["name"] for one in shared_server.every("spiders/")]) == (3, ["good"])
    assert "bad.yaml: not pushed. Line 5" in capsys.readouterr().err
    (tmp_path / "copy.yaml").write_text(RULES.format("good", "h1"))
    with pytest.raises(UsageError, match="both named"):
        sync(push)


def test_rules_that_were_saved_without_their_name_are_pulled_again(shared_server, sync, tmp_path, capsys):
    def save(path):
        shared_server.api("PUT", "spiders/a/", {"rules": RULES.format("a", path).replace("name: a\n", "")})

    shared_server.api("POST", "spiders/", {"rules": RULES.format("a", "h1")})
    save("h2")
    assert (sync(pull), sync(pull), sync(push)) == (0, 0, 0)
    assert capsys.readouterr().out.count("a: unchanged") == 2
    save("h3")
    assert sync(pull) == 0
    assert {"name: a", "# Ours.", "  fields: {title: h3}"} <= set((tmp_path / "a.yaml").read_text().splitlines())
