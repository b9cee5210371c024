import random
import threading
from datetime import timedelta

from django.db import connection
from django.db.models.functions import Now
from django.test import Client

from tests.support.install import wait_until
from tests.support.site import Reply
from webcrawl.cli import roles
from webcrawl.db.background import sole_threads
from webcrawl_alerts import connecting, incidents, sending, upkeep
from webcrawl_alerts.health import channel_troubles
from webcrawl_alerts.models import Channel, Incident, Message, Mute
from webcrawl_crawling.deleting import delete_spider
from webcrawl_runs.models import Pulse
from webcrawl_runs.nodes import note_pulse
from webcrawl_runs.services import start_run


def titles(letters):
    return [letter["title"] for letter in letters]


def test_failed_runs_are_mailed_once_and_so_is_the_recovery(api, shop, site, mailbox, send, wrong):
    api("POST", "channels/", mailbox.channel)
    first = shop.crawl([(1, "a")], [])
    site.serve("/shop", Reply("Gone", 404))
    for _ in range(2):
        failed = shop.work(start_run(first.version, {}, None))
        upkeep.watch_troubles()
        send()
    [text] = [text for text in mailbox.texts if "shop" in text]
    assert f": http://admin.test/runs/{failed.pk - 1}/" in text
    shop.crawl([(1, "a")], [])
    upkeep.watch_troubles()
    send()
    assert f"Resolved: shop: run {failed.pk} failed" in mailbox.texts[-1]


def test_workers_tell_once_of_a_dead_scheduler_which_tells_of_its_return(heard, wrong, other_site):
    wrong("a")
    heard()
    Channel.objects.update(due_at=Now())
    note_pulse()
    Pulse.objects.update(seen_at=Now() - timedelta(minutes=2))
    nodes = [upkeep.SchedulerWatch(), upkeep.SchedulerWatch()]
    for node in nodes:
        node.look()
    assert Incident.objects.count() == 1
    for node in nodes * 2:
        node.look()
    wait_until(lambda: not any(thread.is_alive() for thread in sole_threads.values()))
    assert titles(one.json for one in other_site.asked) == ["Critical: No scheduler is running"]
    heard()
    note_pulse()
    wrong("a")
    assert titles(heard()) == ["Resolved: No scheduler is running"]


def test_the_worker_command_watches_the_scheduler(db, monkeypatch):
    monkeypatch.setattr(upkeep.SchedulerWatch, "SECONDS", 0)
    monkeypatch.setattr(roles, "supervise", lambda _, tick, started: [tick(), tick()])
    Pulse.objects.create(seen_at=Now() - timedelta(minutes=2))
    roles.run_worker([], 1)
    assert [incident.title for incident in Incident.objects.all()] == ["No scheduler is running"]


def test_the_health_check_minds_the_scheduler_only_on_request(db):
    def statuses():
        return [Client().get(f"/healthz{query}").status_code for query in ("", "?check=scheduler", "?check=sheduler")]

    note_pulse()
    assert statuses() == [200, 200, 400]
    Pulse.objects.update(seen_at=Now() - timedelta(seconds=20))
    assert statuses() == [200, 503, 400]


def test_a_burst_is_one_letter_with_the_worst_first(heard, wrong):
    wrong("a", "b", "c")
    Incident.objects.filter(title="b").update(severity="critical")
    [letter] = heard()
    assert (letter["title"], len(letter["alerts"])) == ("Critical: b (and 2 more)", 3)


def test_a_channel_hears_from_its_least_severity_and_of_what_was_open_before(channel, other_site, wrong, send):
    wrong("slight", "grave")
    channel("webhook", least_severity="critical", url=other_site.serve("/pager", "ok"))
    for step in (lambda: wrong("slight", "grave"), lambda: wrong("grave", severity="critical"), wrong):
        step()
        send()
    assert titles(one.json for one in other_site.asked) == ["Critical: grave", "Resolved: grave"]


def test_a_flicker_and_a_failure_after_a_hold_are_no_recovery(heard, wrong, monkeypatch):
    wrong("a")
    wrong("a", kind="run_failed")
    monkeypatch.setattr(incidents, "SETTLE", timedelta(minutes=1))
    wrong()
    wrong("a", kind="run_failed")
    assert [one["event"] for one in heard()[0]["alerts"]] == ["opened", "opened"]


def test_what_is_muted_is_told_only_if_it_outlasts_the_mute(api, shop, heard, wrong):
    spider = shop.crawl([(1, "a")], []).spider
    for scope in ({}, {"spider": "shop"}, {"kind": "run_held"}):
        api("POST", "mutes/", scope | {"seconds": 3600}, role="editor")
        wrong("brief", "long", spider=spider.pk)
        wrong("long", spider=spider.pk)
        assert heard() == []
        Mute.objects.update(until=Now())
        wrong("long", spider=spider.pk)
        [incident] = api("GET", "incidents/?state=open")["results"]
        api("POST", "mutes/", {"incident": incident["id"]})
        wrong()
        assert (titles(heard()), api("GET", "mutes/")["results"]) == (["Warning: long"], [])
    assert api("PATCH", "alerts/built-in/", {"run_held": False})["run_held"] is False
    wrong("off", spider=spider.pk)
    assert heard() == []
    delete_spider(spider)
    wrong("off", spider=spider.pk)
    assert not Incident.objects.exists()
    for bad in ({"seconds": -1}, {"seconds": 10**400}, {"kind": "x"}):
        api("POST", "mutes/", bad, expect=400)
    api("POST", "mutes/", {"incident": 10**30}, expect=404)


def test_a_dead_channel_is_told_to_the_others_and_catches_up(channel, site, heard, wrong):
    channel("slack", url=site.serve("/slack", Reply("down", 503)))
    wrong("a")
    assert [titles(heard()) for _ in range(3)] == [["Warning: a"], [], []]
    assert [one.text for one in channel_troubles()] == ["The server answered 503. down"]
    wrong("a")
    site.serve("/slack", "ok")
    assert titles(heard()) == ["Critical: The alert channel Slack cannot deliver"]
    assert site.asked[-1].json["text"] == "Warning: a\nWhy.\nMend it: http://admin.test/runs/1/"
    wrong("a")
    assert titles(heard()) == ["Resolved: The alert channel Slack cannot deliver"]


def test_a_hanging_channel_holds_up_nothing(channel, site, wrong, monkeypatch):
    release = threading.Event()
    hanging = channel("webhook", "hangs", url=site.serve("/hangs", lambda _: release.wait(30) and "ok"))
    channel("webhook", "works", url=site.serve("/works", "ok"))
    wrong("a")
    upkeep.start_alert_work()
    wait_until(lambda: site.hits("/hangs") and Message.objects.filter(state="sent").exists())
    sending.send_waiting(hanging["id"])  # As a second scheduler would.
    assert (site.hits("/hangs"), site.hits("/works")) == (1, 1)
    monkeypatch.setattr(connecting, "LIMIT_SECONDS", 0.05)
    assert "did not answer" in sending.send_test(Channel.objects.get(name="hangs"))[1]
    release.set()
    wait_until(lambda: not any(thread.is_alive() for thread in sole_threads.values()))


def test_a_letter_that_is_repeated_after_a_kill_has_the_same_id(heard, wrong):
    wrong("a")
    [first] = heard()
    Message.objects.update(state="waiting")
    Channel.objects.update(holder="killed")
    assert heard() == [first]


def test_two_schedulers_tell_each_incident_once(heard, wrong):
    def look(titles):
        wrong(*titles)
        connection.close()

    chance, before, events, expected = random.Random(7), set(), [], []
    for _ in range(12):
        now = set(chance.sample("abcde", chance.randrange(5)))
        threads = [threading.Thread(target=look, args=[sorted(now)]) for _ in range(2)]
        for step in ("start", "join"):
            for thread in threads:
                getattr(thread, step)()
        events += sorted((one["event"], one["title"]) for letter in heard() for one in letter["alerts"])
        expected += sorted([("opened", one) for one in now - before] + [("recovered", one) for one in before - now])
        before = now
    assert events == expected
    assert Channel.objects.filter(due_at__gt=Now() + timedelta(seconds=sending.GAP_SECONDS)).exists()


def test_history_is_pruned_but_not_what_is_open(heard, wrong):
    wrong("old", "open")
    wrong("open")
    Incident.objects.filter(title="old").update(closed_at=Now() - timedelta(days=91))
    Message.objects.update(created_at=Now() - timedelta(days=91))
    upkeep.prune_alerts()
    assert list(Message.objects.values_list("incident__title", "state")) == [("open", "failed")]
