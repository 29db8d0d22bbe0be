"""Each reason that explain can give, brought about for real, and what the rules expect a client to hold."""

import http.client
import json
import signal
import struct
from contextlib import closing

import pytest
from crates import CRATES, WORLD, patch, spawn
from harness import assert_fails, wait_for


class Asker:
    def __init__(self, daemon):
        self.daemon, self.player = daemon, daemon.join()
        self.client = self.player.ready["client"]

    def explain(self, actor, name=""):
        return self.daemon.api("GET", f"/v1/explain?client={self.client}&actor={actor}&property={name}")

    def expect(self, reason, actor, name=""):
        def probe():
            why = self.explain(actor, name)
            return why["reason"] == reason and why
        return wait_for(probe, lambda: f"{reason}, not {self.explain(actor, name)}")


@pytest.fixture(scope="module")
def asker(start_shared_daemon):
    return Asker(start_shared_daemon(*CRATES, "--set", "net.timeout=120"))


def test_current_means_that_the_client_has_it(asker):
    crate = spawn(asker.daemon, "Crate", weight=4)
    why = asker.expect("current", crate, "weight")
    assert why["acked_tick"] >= why["changed_tick"]
    assert asker.player.expect("spawn", id=crate)["props"]["weight"] == 4


def test_out_of_range_gives_both_distances(asker):
    crate = spawn(asker.daemon, "Crate", location={"x": 300, "y": 400})
    why = asker.expect("out_of_range", crate, "weight")
    assert (round(why["distance_m"]), why["cull_distance_m"]) == (500, 50)
    patch(asker.daemon, crate, net_cull_distance=600)
    asker.expect("current", crate, "weight")


def test_not_relevant(asker):
    assert "owner" in asker.expect("not_relevant", spawn(asker.daemon, "Crate", only_relevant_to_owner=True))["detail"]
    assert "no replicated property" in asker.expect("not_relevant", spawn(asker.daemon, "Marker"))["detail"]
    asker.daemon.api("POST", "/v1/worlds", {"name": "far"})
    elsewhere = asker.daemon.api("POST", "/v1/worlds/far/actors", {"class": "Crate"})["id"]
    assert "world" in asker.expect("not_relevant", elsewhere)["detail"]


def test_condition_names_it_and_ends_with_ownership(asker):
    crate = spawn(asker.daemon, "Crate", code=5)
    assert asker.expect("condition", crate, "code")["condition"] == "OwnerOnly"
    assert "not marked Replicated" in asker.expect("condition", crate, "notes")["detail"]
    patch(asker.daemon, crate, owner=asker.player.ready["controller"])
    assert "owner" in asker.expect("current", crate, "code")["audience"]


def test_dormant_is_only_for_what_is_held_back(asker):
    counter = spawn(asker.daemon, "Counter", net_dormancy="DormantAll", net_hold_writes=True)
    asker.expect("dormant", counter, "ticks")
    asker.expect("current", counter, "noise")


def test_not_due_says_when_it_will_be(asker):
    counter = spawn(asker.daemon, "Counter", net_update_frequency=0.01, min_net_update_frequency=0.01)
    asker.player.expect("spawn", id=counter)
    why = asker.expect("not_due", counter, "ticks")
    assert why["frequency_hz"] == 0.01 and why["due_tick"] > why["tick"]


def test_a_reference_that_lapsed_is_current_and_is_reported_once(asker):
    twin = spawn(asker.daemon, "Crate")
    crate = spawn(asker.daemon, "Crate", twin=twin)
    asker.expect("current", crate, "twin")
    asker.daemon.api("DELETE", f"{WORLD}/actors/{twin}")
    lapse = asker.player.expect("update", id=crate, props={"twin": None})
    asker.expect("current", crate, "twin")

    patch(asker.daemon, crate, weight=3)
    later = asker.player.expect("update", id=crate, after=asker.player.events.index(lapse) + 1)
    assert later["props"] == {"weight": 3}


def test_in_flight_lasts_until_the_client_answers(asker):
    crate = spawn(asker.daemon, "Crate")
    asker.expect("current", crate, "weight")
    asker.player.signal(signal.SIGSTOP)
    try:
        patch(asker.daemon, crate, weight=9)
        why = asker.expect("in_flight", crate, "weight")
    finally:
        asker.player.signal(signal.SIGCONT)
    assert why["sent_tick"] >= why["changed_tick"] > why["acked_tick"]
    asker.expect("current", crate, "weight")


def states_on_map(daemon):
    token = (daemon.data / "admin.token").read_text().strip()
    with closing(http.client.HTTPConnection(daemon.info["admin"])) as connection:
        connection.request("GET", f"{WORLD}/map", headers={"Authorization": f"Bearer {token}"})
        marks = connection.getresponse().read()[8:]
    return {("awake", "dormant", "starved", "server only")[state] for state, in struct.iter_unpack("36xB3x", marks)}


def test_over_budget_gives_the_budget_is_counted_and_shows_on_the_map(start_daemon):
    asker = Asker(start_daemon(*CRATES, "--set", "net.rate_max=8000", "--set", "net.rate_min=8000"))
    spawn(asker.daemon, "Crate", net_dormancy="DormantAll")
    wait_for(lambda: states_on_map(asker.daemon) == {"awake", "dormant", "server only"})
    counters = [spawn(asker.daemon, "Counter", noise_length=400) for _ in range(30)]
    why = asker.expect("over_budget", counters[-1], "noise")
    assert why["budget_per_s"] == 8000 and why["deferred"] > 0
    assert asker.daemon.metrics()["troupe_deferred_updates_total"] > 0
    wait_for(lambda: "starved" in states_on_map(asker.daemon))


def test_what_is_unknown_or_missing_is_named(asker):
    crate = spawn(asker.daemon, "Crate")
    for query, code, cause in ((f"client=1&actor={crate}", 404, "client"), (f"actor={crate}", 400, "client"),
                               (f"client={asker.client}&actor=1-99999", 404, "1-99999"),
                               (f"client={asker.client}&actor={crate}&property=wieght", 404, "did you mean weight")):
        status, answer = asker.daemon.http("GET", f"/v1/explain?{query}")
        assert status == code and cause in answer["error"]


def test_the_command_prints_the_reason_and_the_numbers(asker):
    daemon, crate = asker.daemon, spawn(asker.daemon, "Crate", location={"x": 900})
    asker.expect("out_of_range", crate)
    text = daemon.troupe("explain", asker.client, crate, "weight").stdout
    assert text.startswith("out_of_range: ") and ["cull_distance_m", "50"] in map(str.split, text.splitlines())
    answer = daemon.troupe("explain", "--json", "--actor", crate, "--client", asker.client).stdout
    assert json.loads(answer)["reason"] == "out_of_range"
    assert_fails(daemon.troupe("explain", asker.client, "nothing"), 1, "nothing")
    assert_fails(daemon.troupe("explain", asker.client), 2, "actor")


def test_expected_holds_what_is_relevant_and_permitted_once_all_has_settled(start_daemon):
    asker = Asker(start_daemon(*CRATES))
    daemon, path = asker.daemon, f"/v1/clients/{asker.client}/expected"
    mine = spawn(daemon, "Crate", code=1, owner=asker.player.ready["controller"])
    near, far = spawn(daemon, "Crate", code=2, twin=mine), spawn(daemon, "Crate", location={"x": 900})
    spawn(daemon, "Counter", net_update_frequency=15)
    wait_for(lambda: daemon.api("GET", path) == {"settled": False})
    daemon.api("POST", f"{WORLD}/pause")
    expected = {actor["id"]: actor["props"] for actor in wait_for(lambda: daemon.api("GET", path).get("actors"))}
    assert expected[mine]["code"] == 1 and "code" not in expected[near] and far not in expected
    assert expected[near]["twin"] == mine
    wait_for(lambda: expected.keys() == asker.player.actors.keys())
