import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.brokers import RabbitMQ, Redis
from tests.support.cluster import Cluster, catalogue
from tests.support.install import Server, wait_until
from tests.support.postgres import free_port

ROOT = Path(__file__).parents[2]


def busy_nodes(cluster):
    return [node for node in cluster.nodes() if node["runs"]]


def test_spiders_on_two_workers_share_one_hosts_rate(cluster, site):
    cluster.start("scheduler"), cluster.start("scheduler")
    cluster.start_workers(1, "--pool", "a"), cluster.start_workers(1, "--pool", "b")
    rules = [catalogue(site, 30, name=f"s{n}", rate_limit=20, worker_pool="ab"[n % 2]) for n in range(4)]
    runs = [cluster.web.run_rules(one, wait=0)["id"] for one in rules]
    assert [cluster.run(run, wait=60)["counts"]["items"] for run in runs] == [30] * 4
    times = sorted(asked.at for asked in site.pages)
    assert max(sum(at <= other < at + 2 for other in times) for at in times) <= 46
    assert len({asked.query.get("of") for asked in site.pages[30:70]} - {None}) == 4


def test_a_large_run_spreads_and_a_stopped_or_drained_node_hands_it_back(cluster, site):
    cluster.start("scheduler")
    first, _ = cluster.start_workers(2)
    is_slow = [True]
    rules = catalogue(site, 900, page=lambda asked: time.sleep(0.3 * is_slow[0]) or f"<h1>{asked.query['n']}</h1>")
    run_id = cluster.web.run_rules(rules, wait=0)["id"]
    wait_until(lambda: len(busy_nodes(cluster)) == 2)
    first.terminate()
    assert first.wait(30) == 0
    [node] = cluster.nodes()
    assert cluster.web.api("POST", f"workers/{node['id']}/drain/").json()["state"] in ("draining", "drained")
    wait_until(lambda: cluster.nodes()[0]["state"] == "drained")
    assert "No worker is live in the pool 'default'" in cluster.run(run_id)["waiting_for"]
    is_slow[0] = False
    cluster.web.api("POST", f"workers/{node['id']}/resume/")
    assert cluster.run(run_id, wait=60)["state"] == "succeeded"
    assert cluster.titles(run_id) == list(map(str, range(900)))
    assert "was lost" not in json.dumps(cluster.web.every(f"runs/{run_id}/log/"))
    assert len(site.pages) < 950


def test_a_run_waits_for_its_pool_and_a_repeated_message_does_not_repeat_it(cluster, site, redis):
    run = cluster.web.run_rules(catalogue(site, 5, worker_pool="far"), wait=0)
    assert "`webcrawl worker --pool far`" in run["waiting_for"]
    assert cluster.web.get("workers/") | {"results": []} == {
        "results": [], "next": None, "has_scheduler": False, "unserved_pools": {"far": 1},
    }  # fmt: skip
    message = wait_until(lambda: redis.client.lindex("webcrawl.far", 0))
    redis.client.lpush("webcrawl.far", *[message] * 5)
    cluster.start_workers(2, "--pool", "far", "--pool", "other")
    assert cluster.run(run["id"], wait=60)["state"] == "succeeded"
    wait_until(lambda: not redis.client.llen("webcrawl.far"))
    assert set(Counter(site.targets).values()) == {1}


def test_a_run_whose_worker_is_dead_can_be_cancelled(cluster, site):
    [worker] = cluster.start_workers(1)
    run_id = cluster.web.run_rules(catalogue(site, 50, rate_limit=10), wait=0)["id"]
    wait_until(lambda: cluster.run(run_id)["counts"]["items"])
    cluster.signal(worker, signal.SIGKILL)
    run = cluster.web.api("POST", f"runs/{run_id}/cancel/").json()
    assert (run["state"], run["counts"]["waiting"], len(cluster.titles(run_id))) == (
        "cancelled",
        0,
        run["counts"]["items"],
    )


def test_rabbitmq_wakes_the_workers(postgres, install, site, tmp_path_factory):
    # These workers never look for runs by themselves.
    (install.folder / "sitecustomize.py").write_text(
        "import sys\nif '--multiprocessing-fork' in sys.argv:\n"
        "    from webcrawl import boot; boot.set_up()\n"
        "    from webcrawl_crawling import worker; worker.BROKER_POLL_SECONDS = 600"
    )
    with RabbitMQ(tmp_path_factory.mktemp("rabbit")) as rabbit, Cluster(install, rabbit.url) as cluster:
        cluster.start_workers(1, PYTHONPATH=str(install.folder))
        time.sleep(0.5)
        run = cluster.web.run_rules(catalogue(site, 5), wait=30)
        assert (run["state"], run["counts"]["items"]) == ("succeeded", 5)


def compose(*arguments):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")
    env = {name: value for name, value in os.environ.items() if not name.startswith("WEBCRAWL_")}
    return subprocess.run(["docker-compose", *arguments, "config"], cwd=ROOT, env=env, text=True, capture_output=True)


def test_the_compose_file_passes_on_every_setting_of_a_server():
    sources = (ROOT / "webcrawl" / name for name in ("config.py", "keys.py", "web/api_settings.py"))
    read = {name for file in sources for name in re.findall(r'"(WEBCRAWL_[A-Z_]+[A-Z])"', file.read_text())}
    passed = YAML(typ="safe").load(ROOT / "docker-compose.yml")["x-webcrawl"]["environment"]
    assert read - passed.keys() == {"WEBCRAWL_HOME", "WEBCRAWL_CHROMIUM"}  # The image decides those.


def test_the_compose_file_has_no_default_password(tmp_path):
    (tmp_path / "env").touch()
    assert "Run scripts/make-env" in compose("--env-file", tmp_path / "env").stderr


def test_the_compose_files_commands_make_a_working_cluster(postgres, install, site, tmp_path):
    subprocess.run([ROOT / "scripts/make-env", tmp_path / "env"], check=True, capture_output=True)
    checked = compose("--env-file", tmp_path / "env")
    assert checked.returncode == 0, checked.stderr
    services = YAML(typ="safe").load(checked.stdout)["services"]
    assert [name for name, service in services.items() if service.get("ports")] == ["web"]
    assert "\nUSER 10001\n" in (ROOT / "Dockerfile").read_text()
    port = str(free_port())

    def here(words):
        return [word.replace("8000", port).replace("0.0.0.0", "127.0.0.1") for word in words]

    def is_healthy(name):
        env = install.env | {"WEBCRAWL_HOME": str(tmp_path / name), "PATH": str(install.program.parent)}
        return (
            subprocess.run(here(services[name]["healthcheck"]["test"][1:]), env=env, capture_output=True).returncode
            == 0
        )

    with Redis(tmp_path, services["redis"]["command"]) as redis:
        given = services["worker"]["environment"]
        install.env["WEBCRAWL_SECRET_KEY"] = given["WEBCRAWL_SECRET_KEY"]
        install.env["WEBCRAWL_BROKER_URL"] = given["WEBCRAWL_BROKER_URL"].replace(
            "redis:6379", f"127.0.0.1:{redis.port}"
        )
        assert "Applied" in install.run(*services["migrate"]["command"][1:]).stderr
        assert not any(map(is_healthy, ("web", "scheduler", "worker")))
        for name in ("scheduler", "worker"):
            install.start(*services[name]["command"][1:], env=install.env | {"WEBCRAWL_HOME": str(tmp_path / name)})
        web = Server(install, command=here(services["web"]["command"][1:]))
        wait_until(lambda: all(map(is_healthy, ("web", "scheduler", "worker"))))
        assert web.run_rules(catalogue(site, 5))["counts"]["items"] == 5
        assert web.setup_link
        assert "broker cannot be reached" not in web.log.read_text()


def test_nodes_that_start_at_once_migrate_once(postgres, install, tmp_path):
    started = [install.start("migrate", env=install.env | {"WEBCRAWL_HOME": str(tmp_path / name)}) for name in "abc"]
    said = sorted(process.communicate()[1].split()[0] for process in started)
    assert said == ["Applied", "The", "The"]


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["worker", "--pool", "a b"], {}, "--pool: A worker pool's name"),
        (["scheduler"], {"WEBCRAWL_BROKER_URL": "kafka://:s3cr3t@x"}, "WEBCRAWL_BROKER_URL cannot be read"),
    ],
)
def test_a_bad_setting_is_named_at_the_start(postgres, install, arguments, env, message):
    install.env |= env
    done = install.run(*arguments)
    assert (done.returncode > 0, message in done.stderr, "s3cr3t" in done.stderr) == (True, True, False)
