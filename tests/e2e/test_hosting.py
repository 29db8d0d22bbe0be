"""The daemon under a supervisor: draining, systemd's notices, and Agones."""

import socket
import uuid
from contextlib import closing
from itertools import pairwise
from signal import SIGINT, SIGTERM

import pytest
from harness import FREE_PORTS, TIMEOUT_S, TROUPED, assert_fails, game, given_time, run, wait_for
from mock_agones import COUNTER, HostPort, Sidecar


def test_a_draining_daemon_refuses_newcomers_and_stops_when_its_players_have_left(start_daemon):
    daemon = start_daemon("--set", "server.drain=3600")
    daemon.join("--client-id", 7)
    daemon.signal(SIGTERM)
    daemon.expect_log("draining: 1 clients")
    assert daemon.http("GET", "/readyz")[0] == 503 and daemon.metrics()["troupe_ready"] == 0
    assert "takes no new players" in daemon.join(wait=False).expect("closed")["reason"]
    returned = daemon.join("--client-id", 7)
    returned.expect_ticks()
    returned.stop()
    assert daemon.wait() == 0


@pytest.mark.parametrize("seconds, number", [(1, SIGTERM), (3600, SIGINT)])
def test_a_drain_ends_at_its_limit_and_sigint_skips_it(start_daemon, seconds, number):
    daemon = start_daemon("--set", f"server.drain={seconds}")
    player = daemon.join()
    assert daemon.stop(number) == 0
    assert "shutting down" in player.expect("closed")["reason"]


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_hears_ready_once_then_the_watchdog_then_stopping(start_daemon, tmp_path, abstract):
    name = f"@troupe-test-{uuid.uuid4()}" if abstract else str(tmp_path / "n")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(name.replace("@", "\0"))
        systemd.settimeout(TIMEOUT_S)
        # The socket may hold only ten notices, so a faster watchdog could crowd out the last.
        daemon = start_daemon(env={"NOTIFY_SOCKET": name, "WATCHDOG_USEC": "2000000"}, wait=False)
        assert systemd.recv(999).startswith(b"READY=1\n") and (daemon.data / "server.json").exists()
        assert systemd.recv(999) == b"WATCHDOG=1\nSTATUS=Serving 0 clients in 1 worlds\n"
        daemon.signal(SIGTERM)
        wait_for(lambda: systemd.recv(999) == b"STOPPING=1\n")
        assert daemon.wait() == 0


@pytest.mark.parametrize("variable, value", [("AGONES_SDK_HTTP_PORT", "http"), ("AGONES_SDK_HTTP_PORT", "65536"),
                                             ("NOTIFY_SOCKET", "relative")])
def test_a_supervisors_bad_variable_is_named(tmp_path, variable, value):
    assert_fails(run(TROUPED, "--data", tmp_path, *FREE_PORTS, env={variable: value}), 1, variable, value)


@pytest.fixture
def sidecar():
    with closing(Sidecar()) as mock:
        yield mock


def tokens_name(daemon):
    return daemon.wait_ready().info["public"]


def test_a_life_under_agones(sidecar, start_daemon):
    daemon = start_daemon("--max-clients", 8, "--set", "server.drain=3600", env=sidecar.env)
    daemon.expect_log("Agones: GET")
    host = daemon.adopt(HostPort(daemon))
    sidecar.status |= {
        "address": "node.invalid", "ports": [{"name": "voice", "port": 1}, {"name": "game", "port": host.port}],
        "addresses": [{"type": "InternalIP", "address": "127.0.0.9"}, {"type": "ExternalIP", "address": "::1"},
                      {"type": "ExternalIP", "address": "127.0.0.1"}]}
    sidecar.unavailable = {"/ready": 2, COUNTER: 1, "/shutdown": 1}
    sidecar.open()

    daemon.expect_log("Agones: ready")
    wait_for(lambda: tokens_name(daemon) == f"127.0.0.1:{host.port}", "tokens to name the host's port")
    player = daemon.join()
    wait_for(lambda: sidecar.counter["count"] == "1" and sidecar.count("/allocate"), "the player to be reported")
    wait_for(lambda: sidecar.count("/health"), "a heartbeat")
    assert sidecar.counter["capacity"] == "8"

    daemon.signal(SIGTERM)
    wait_for(lambda: sidecar.counter["capacity"] == "1", "the free seats to be withdrawn")
    assert not sidecar.count("/shutdown")
    player.stop()
    assert daemon.wait() == 0
    assert (sidecar.count("/ready"), sidecar.count("/shutdown"), sidecar.calls[-1]) == (3, 2, "/shutdown")


def test_ready_does_not_wait_for_ever_for_an_address_and_a_refused_counter_is_left_alone(sidecar, start_daemon):
    sidecar.status |= {"address": "node.invalid", "ports": [{"name": "default", "port": 7001}]}
    sidecar.counter = None
    daemon = start_daemon(env=sidecar.open().env)
    daemon.expect_log("Agones: ready")
    assert tokens_name(daemon) == daemon.info["listen"]
    sidecar.status["address"] = "::1"
    daemon.expect_log("tokens name [::1]:7001")
    assert "players cannot reach [::1]:7001" in daemon.stderr
    assert sidecar.count(COUNTER) == 1 and daemon.stderr.count("counter not found") == 1


def test_ready_is_not_repeated_to_an_allocated_server_which_shuts_down_once_deserted(sidecar, start_daemon):
    sidecar.answer_lost = {"/ready"}
    sidecar.status |= {"address": "127.0.0.1", "ports": [{"name": "game", "port": 7001}]}
    flags = ("--public-address", "127.0.0.1:0", "--set", "agones.idle_timeout=1")
    daemon = start_daemon(*flags, env=sidecar.open().env, wait=False)
    assert daemon.wait() == 0
    assert (sidecar.count("/ready"), sidecar.count("/shutdown")) == (1, 1)
    assert "agones.idle_timeout" in daemon.stderr and "tokens name" not in daemon.stderr


def test_a_sidecar_that_hangs_holds_up_no_tick(sidecar, start_daemon):
    sidecar.hanging = {"/gameserver"}
    daemon = start_daemon(env=sidecar.open().env)
    wait_for(lambda: sidecar.count("/gameserver"))
    heard = sidecar.count("/health")
    daemon.join().expect_ticks()
    daemon.expect_log("Timeout was reached")
    wait_for(lambda: sidecar.count("/health") > heard, "a heartbeat between two readings that hang")
    sidecar.recovered.set()


def test_heartbeats_pause_while_the_game_hangs(sidecar, start_daemon):
    daemon = start_daemon("--game", game("stage"), env=sidecar.open().env)
    player = daemon.join()
    wait_for(lambda: sidecar.heartbeats)

    def longest_silence(seconds):
        seen = len(player.events)
        player.order(call="Stall", args={"duration_ms": seconds * 1000})
        player.order(call="Poke")
        player.expect("update", lambda event: "pokes" in event["props"], after=seen)
        beats = len(sidecar.heartbeats)
        wait_for(lambda: len(sidecar.heartbeats) > beats, "heartbeats to go on")
        return max(later - earlier for earlier, later in pairwise(sidecar.heartbeats))

    assert given_time(2, longest_silence, lambda silence: silence > 1.2) > 1.2


def test_tickets_name_the_node_and_its_web_port(sidecar, start_daemon):
    ports = [{"name": "game", "port": 7001}, {"name": "web-tcp", "port": 7002}, {"name": "web-udp", "port": 7002}]
    sidecar.status |= {"address": "127.0.0.9", "ports": ports}
    daemon = start_daemon("--web", "127.0.0.1:0", env=sidecar.open().env)
    daemon.expect_log("Agones: ready")
    ticket = daemon.api("POST", "/v1/tokens", {})
    assert (ticket["websocket"], ticket["webtransport"]) == ("ws://127.0.0.9:7002/", "https://127.0.0.9:7002/")
