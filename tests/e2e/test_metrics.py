"""/metrics, and the other routes that give figures."""

import pytest
from crates import ACTORS, CRATES, spawn, wait_ticks
from harness import BUILD, run, wait_for


@pytest.fixture(scope="module")
def daemon(start_shared_daemon):
    daemon = start_shared_daemon(*CRATES)
    spawn(daemon, "Counter", noise_length=64)
    spawn(daemon, "Crate", net_dormancy="DormantAll")
    daemon.join().expect("update", lambda event: "noise" in event["props"])
    return daemon


def test_promtool_finds_no_fault(daemon):
    result = run(BUILD / "tools/promtool", "check", "metrics", input=daemon.api("GET", "/metrics"))
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_figures_follow_what_happens(daemon):
    now = daemon.metrics()
    assert now["troupe_clients"] == 1
    assert now['troupe_actors{world="main",state="dormant"}'] == 1
    assert now['troupe_tick_duration_seconds_bucket{le="+Inf"}'] == now["troupe_ticks_total"] > 0
    phases = sum(value for name, value in now.items() if name.startswith("troupe_tick_phase_seconds_total"))
    assert phases == pytest.approx(now["troupe_tick_duration_seconds_sum"])
    noise = now['troupe_property_sent_bytes_total{class="Counter",property="noise"}']
    assert 64 <= noise <= now['troupe_class_sent_bytes_total{class="Counter"}'] < now["troupe_sent_bytes_total"]
    wait_for(lambda: daemon.metrics()["troupe_round_trip_seconds_count"])


def test_calls_and_drops_are_counted_and_no_counter_falls_when_a_client_leaves(daemon):
    player, crate = daemon.join(), spawn(daemon, "Crate")
    player.expect("spawn", id=crate)
    daemon.api("POST", f"{ACTORS}/{crate}/call/Ring", {"args": {"times": 1}})
    daemon.http("POST", f"{ACTORS}/{crate}/call/Whisper", {"args": {"text": "to nobody"}})
    player.expect("rpc")
    before = daemon.metrics()
    assert before['troupe_rpcs_total{direction="sent"}'] > 0
    assert before['troupe_dropped_rpcs_total{reason="no_owner"}'] == 1
    daemon.api("DELETE", f"/v1/clients/{player.ready['client']}")
    after = daemon.metrics()
    assert after['troupe_disconnections_total{reason="kicked"}'] == 1
    assert [name for name in before if "_total" in name and after[name] < before[name]] == []


def test_status_measures_the_ticks_of_a_window(daemon):
    since = daemon.api("GET", "/v1/status")["tick"]
    wait_ticks(daemon, 4)
    status = daemon.api("GET", f"/v1/status?since={since}")
    assert status["ticks_measured"] == status["tick"] - since - 1
    times = status["tick_ms"]
    assert 0 < times["p50"] <= times["p90"] <= times["p99"] <= times["max"]
    assert sum(status["phase_ms"].values()) == pytest.approx(times["mean"], abs=0.01)
    assert daemon.api("GET", f"/v1/status?since={2**64 - 1}")["ticks_measured"] == 0


def test_history_goes_on_from_where_it_was_left(daemon):
    seconds = wait_for(lambda: daemon.api("GET", "/v1/history")["seconds"])
    assert seconds[0]["second"] == 1
    assert all(second["second"] > 1 for second in daemon.api("GET", "/v1/history?after=1")["seconds"])
