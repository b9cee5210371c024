"""Each destination against its real server, found on PATH. Kafka's is librdkafka's mock cluster."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from ipaddress import ip_network
from pathlib import Path

import amqp
import boto3
import confluent_kafka
import psutil
import pymongo
import pymysql
import pytest
import requests
from django.conf import settings

from tests.support import deliveries
from tests.support.brokers import QUIET, RabbitMQ, is_listening
from tests.support.deliveries import Shop, rules_of, send_all, stock
from tests.support.install import wait_until
from tests.support.postgres import free_port
from webcrawl.rules.schema.output import Output
from webcrawl_deliveries.connecting import try_output


@pytest.fixture
def shop(site, work):
    return Shop(site, work)


@contextmanager
def running(program, *arguments, port, **options):
    if not (found := shutil.which(program)):
        pytest.skip(f"{program} is not on PATH")
    process = subprocess.Popen([found, *map(str, arguments)], start_new_session=True, **QUIET | options)
    try:
        wait_until(lambda: process.poll() is not None or is_listening(port), 170)
        assert process.poll() is None, f"{program} did not start"
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def mongod(folder, port, *arguments):
    with (
        running("mongod", "--dbpath", folder, "--port", port, "--nounixsocket", *arguments, port=port),
        pymongo.MongoClient("127.0.0.1", port, directConnection=True) as client,
    ):
        yield client


@pytest.fixture
def mongo(tmp_path_factory):
    with mongod(tmp_path_factory.mktemp("mongo"), port := free_port()) as client:
        yield {"type": "mongodb", "uri": f"mongodb://127.0.0.1:{port}"}, client.webcrawl


def test_mongodb_modes(shop, mongo):
    mongo[1].replaced.create_index("v")
    deliveries.check_modes(shop, mongo[0], "collection", lambda name: mongo[1][name].find())
    assert "v_1" in mongo[1].replaced.index_information()


def test_mongodb_merges_into_what_is_there_and_names_what_it_refuses(shop, mongo):
    output, database = mongo
    database.create_collection("shop", validator={"id": {"$ne": 2}}).insert_one({"id": 1, "note": "mine"})
    rows = [(n, "$id", 10**30) for n in (1, 2, 3)]
    delivery = shop.deliver(rows, output, ("id", "$set.x", "big"), state="partial")
    assert (delivery.sent, "validation" in delivery.refusals[0]["error"]) == (2, True)
    same = {"$set.x": "$id", "big": str(10**30)}
    assert list(database.shop.find({}, {"_id": 0})) == [{"id": 1, "note": "mine", **same}, {"id": 3, **same}]


def test_mongodb_does_not_double_its_documents_under_another_key(shop, mongo):
    for key in ("id", "v", "a.b"):
        shop.deliver([(1, "a", "x"), (2, "b", "y")], mongo[0], ("id", "v", "a.b"), key=[key])
        assert mongo[1].shop.count_documents({}) == 2


def test_the_guard_holds_for_a_member_that_mongodb_names(tmp_path, monkeypatch):
    with mongod(tmp_path, port := free_port(), "--replSet", "rs", "--bind_ip", "127.0.0.1,127.0.0.2") as client:
        client.admin.command("replSetInitiate", {"_id": "rs", "members": [{"_id": 0, "host": f"127.0.0.2:{port}"}]})
        wait_until(lambda: client.admin.command("hello")["isWritablePrimary"])
        output = Output(type="mongodb", uri=f"mongodb://127.0.0.1:{port}/?replicaSet=rs")
        assert try_output(output, None)[0]
        monkeypatch.setattr(settings, "ALLOW_NETWORKS", [ip_network("127.0.0.1/32")])
        is_ok, message = try_output(output, None)
        assert (is_ok, "127.0.0.2 is a private" in message) == (False, True)


def test_down_and_then_killed_a_server_delivers_each_record_once(install, site, tmp_path_factory):
    server, port, count = install.serve(), free_port(), 3000
    output = {"type": "mongodb", "uri": f"mongodb://127.0.0.1:{port}", "mode": "insert", "batch_size": 5}
    server.run_rules(rules_of(stock(site, [(n, "a") for n in range(count)]), output))
    wait_until(lambda: server.every("deliveries/")[0]["error"])
    with mongod(tmp_path_factory.mktemp("mongo"), port) as client:
        family = [parent := psutil.Process(server.process.pid), *parent.children(recursive=True)]
        wait_until(lambda: client.webcrawl.shop.count_documents({}) > 50)
        for process in family:
            process.kill()
        assert client.webcrawl.shop.count_documents({}) < count
        server = install.serve()
        wait_until(lambda: server.every("deliveries/")[0]["state"] == "delivered", 120)
        assert sorted(one["id"] for one in client.webcrawl.shop.find()) == list(range(count))


@pytest.fixture
def mariadb(tmp_path_factory):
    if not shutil.which("mariadb-install-db"):
        pytest.skip("MariaDB is not on PATH")
    folder, port = tmp_path_factory.mktemp("mariadb"), free_port()
    common = ["--no-defaults", f"--datadir={folder}/data", *["--user=root"] * (os.geteuid() == 0)]
    subprocess.run(["mariadb-install-db", *common, "--auth-root-authentication-method=normal"], check=True, **QUIET)
    with (
        running("mariadbd", *common, f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/s", port=port),
        pymysql.connect(host="127.0.0.1", port=port, user="root", database="test", autocommit=True) as connection,
    ):
        cursor = connection.cursor(pymysql.cursors.DictCursor)
        output = {"type": "sql", "uri": f"mysql://root:@127.0.0.1:{port}/test"}
        yield output, lambda text: (cursor.execute(text), cursor.fetchall())[1]


def test_mariadb(shop, mariadb):
    output, query = mariadb
    deliveries.check_modes(shop, output, "table", lambda name: query(f"SELECT * FROM {name}"))
    deliveries.check_columns(shop, output, query)
    query("DROP TABLE shop")
    deliveries.check_own_table(shop, output, query)


@pytest.fixture
def opensearch():
    if not (program := shutil.which("opensearch")):
        pytest.skip("opensearch is not on PATH")
    port, java, user = free_port(), Path(program).with_name("java"), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        home = Path(program).resolve().parents[1]
        (home / "plugins").mkdir(exist_ok=True)  # Some packages leave it to the first start.
        config = shutil.copytree(home / "config", Path(folder, "config"))
        options = (config / "jvm.options").read_text()
        (config / "jvm.options").write_text(options.replace("logs/", f"{folder}/"))
        own = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "path.data": f"{folder}/data",
            "path.logs": f"{folder}/logs",
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }
        (config / "opensearch.yml").write_text(json.dumps(own))
        for path in [folder, *Path(folder).rglob("*")] if user else ():  # It is not meant to run as root.
            shutil.chown(path, user)
        env = os.environ | {"OPENSEARCH_JAVA_OPTS": "-Xms400m -Xmx400m", "OPENSEARCH_PATH_CONF": str(config)}
        env |= {"OPENSEARCH_JAVA_HOME": str(java.resolve().parents[1])} if java.exists() else {}
        with running("opensearch", port=port, env=env | {"OPENSEARCH_TMPDIR": folder}, user=user, cwd=folder):
            url = f"http://127.0.0.1:{port}"
            wait_until(lambda: requests.get(f"{url}/_cluster/health?wait_for_status=yellow", timeout=60).ok)
            yield url


def test_opensearch(shop, opensearch):
    def read(name):
        return [
            hit["_source"] for hit in requests.get(f"{opensearch}/{name}/_search", timeout=60).json()["hits"]["hits"]
        ]

    output = {"type": "elasticsearch", "uri": opensearch}
    assert try_output(Output(**output), None)[0]
    requests.post(f"{opensearch}/replaced/_doc", json={"id": 9, "v": "old"}, timeout=60).raise_for_status()
    deliveries.check_modes(shop, output, "index", read)
    delivery = shop.deliver([(1, 5), (2, "five")], output, state="partial")
    assert (read("shop"), "mapper_parsing" in delivery.refusals[0]["error"]) == ([{"id": 1, "v": 5}], True)
    rows = [(n, f"v{n}") for n in range(450)]
    for key in ("id", "v"):
        shop.deliver(rows, output | {"index": "rekeyed"}, key=[key])
        assert requests.get(f"{opensearch}/rekeyed/_count", timeout=60).json()["count"] == 450


def test_minio(shop, tmp_path):
    address, login = f"127.0.0.1:{(port := free_port())}", ("webcrawl", "s3cr3t/key+")
    env = os.environ | {
        "MINIO_ROOT_USER": login[0],
        "MINIO_ROOT_PASSWORD": login[1],
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    with running("minio", "server", tmp_path, "--address", address, port=port, env=env):
        client = boto3.Session(*login).client("s3", endpoint_url=f"http://{address}")
        output = {"type": "s3", "uri": f"http://{address}/data/in", "access_key": login[0], "secret_key": login[1]}
        shop.deliver([(1, "a")], output, state="waiting")
        client.create_bucket(Bucket="data")
        send_all()
        assert client.get_object(Bucket="data", Key="in/shop.jsonl")["Body"].read() == b'{"id":1,"v":"a"}\n'
        delivery = shop.deliver([(n, "x" * 10_000) for n in range(900)], output | {"path": "big.csv", "mode": "insert"})
        stored = client.get_object(Bucket="data", Key=f"in/big-{delivery.run_id}.csv")
        assert (stored["Body"].read().count(b"\n"), stored["ETag"][-3:-1]) == (901, "-2")


def test_rabbitmq(shop, tmp_path):
    with RabbitMQ(tmp_path) as rabbit, amqp.Connection(f"127.0.0.1:{rabbit.port}") as connection:
        for _ in range(2):
            shop.deliver([(1, "a"), (2, "b")], {"type": "queue", "uri": rabbit.url})
        channel = connection.channel()
        messages = list(iter(lambda: channel.basic_get("shop", no_ack=True), None))
    assert [json.loads(one.body)["data"]["id"] for one in messages] == [1, 2, 1, 2]
    assert len({one.properties["message_id"] for one in messages}) == 4


def test_kafka_against_the_mock_cluster_of_librdkafka(shop, monkeypatch):
    host = confluent_kafka.Producer({"test.mock.num.brokers": 1})
    [broker] = host.list_topics(timeout=20).brokers.values()
    monkeypatch.setenv("WEBCRAWL_DESTINATION_QUEUE", f"kafka://{(address := f'{broker.host}:{broker.port}')}")
    delivery = shop.deliver([(1, "a"), (2, "b" * 1_100_000), (3, "c")], {"type": "queue"}, state="partial")
    assert "too large" in delivery.refusals[0]["error"]
    options = {"bootstrap.servers": address, "group.id": "test", "auto.offset.reset": "earliest"}
    with closing(confluent_kafka.Consumer(options)) as consumer:
        consumer.subscribe(["shop"])
        assert sorted(json.loads(one.value())["data"]["id"] for one in consumer.consume(2, 30)) == [1, 3]
