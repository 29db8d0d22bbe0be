"""Tokens, addresses, and what the daemon does when it is flooded, full or late."""

import json
import os
import random
import signal
import socket
import time

import pytest
from harness import TROUPE, assert_fails, game, run, wait_for
from raw_netcode import PAYLOAD, RawClient, Token
from relay import Relay

STAGE = ("--game", game("stage"))


@pytest.fixture
def stage(start_daemon):
    return start_daemon(*STAGE)


def join_with(token, tmp_path):
    return run(TROUPE, "join", "--seconds", "0.01", "--token", token.save(tmp_path / "token"))


def counter(daemon, *words):
    """The sum of the metrics whose name and labels hold all the words."""
    return sum(value for name, value in daemon.metrics().items() if all(word in name for word in words))


def test_another_issuers_token_works_and_carries_a_name_and_options(stage, tmp_path):
    stage.join("--token", Token(stage, 1, user_data=os.urandom(255).rjust(256, b"\2")).save(tmp_path / "foreign"))
    user_data = b"\1" + b"Ada".ljust(64, b"\0") + b"main".ljust(64, b"\0") + b"team=red"
    player = stage.join("--token", Token(stage, 2, user_data=user_data).save(tmp_path / "named"))
    assert player.ready["client"] == "2"
    assert player.actors[player.ready["controller"]]["props"]["options"] == "team=red"
    stage.expect_log("as Ada")


def test_a_token_whose_name_cannot_be_read_is_refused_with_the_reason(stage, tmp_path):
    token = Token(stage, user_data=b"\1" + b"Ada\t".ljust(64, b"\0") + b"main")
    assert_fails(join_with(token, tmp_path), 1, "player name cannot be read")


def test_a_token_whose_options_cannot_be_read_is_refused_and_not_cut(stage, tmp_path):
    token = Token(stage, user_data=b"\1" + b"Ada".ljust(128, b"\0") + b"admin\xff=no")
    assert_fails(join_with(token, tmp_path), 1, "options cannot be read")


def test_a_client_says_that_nothing_listens_or_that_the_public_address_is_missing(stage, tmp_path):
    with Relay(stage.address) as relay:
        assert_fails(join_with(Token(stage, address=relay.address), tmp_path), 1, "--public-address")
    assert_fails(join_with(Token(stage, address=relay.address, timeout_s=1), tmp_path), 1, "nothing listens")


@pytest.fixture
def relayed(start_daemon):
    with Relay() as relay:
        daemon = start_daemon(*STAGE, "--public-address", "%s:%d" % relay.address)
        relay.server = "127.0.0.1", int(daemon.info["listen"].rpartition(":")[2])
        yield daemon, relay


def test_a_player_whose_address_changes_keeps_its_replicas_unless_the_new_one_is_banned(relayed):
    daemon, relay = relayed
    player = daemon.join()
    relay.rebind("127.0.0.2")
    daemon.expect_log("changed address")
    player.order(call="Poke")
    player.expect("update", lambda event: event["props"].get("pokes") == 1)
    assert not player.find("remove") and counter(daemon, "address_changes") == 1
    assert daemon.api("GET", "/v1/clients")["clients"][0]["packet_size"] == 1175

    daemon.api("POST", "/v1/bans", {"address": "127.0.0.3", "reason": "rude"})
    relay.rebind("127.0.0.3")
    assert "banned: rude" in json.dumps(player.expect("closed"))


def test_a_kick_reaches_a_player_who_was_cut_off_when_it_was_sent(relayed):
    daemon, relay = relayed
    player = daemon.join("--rejoin", "--client-id", "7")
    relay.drops = lambda datagram: True
    daemon.api("DELETE", "/v1/clients/7?reason=cheating")
    wait_for(lambda: relay.dropped > 30, "the first copies to be lost")
    relay.drops = lambda datagram: False
    assert "cheating" in json.dumps(player.expect("closed"))
    assert counter(daemon, "troupe_logins_total") == 1


def test_a_join_that_makes_progress_outlasts_the_greeting_timeout(start_daemon):
    daemon = start_daemon(*STAGE, "--set", "net.greeting_timeout=2", "--set", "net.rate_max=1000")
    player = daemon.join(wait=False)
    daemon.expect_log("joined")
    assert daemon.api("GET", "/v1/clients")["clients"][0]["connected_s"] > 2 and player.running


def test_a_wrong_or_expired_token_gives_one_line_and_the_log_gives_the_cause(stage, tmp_path):
    assert_fails(join_with(Token(stage, age_s=3600), tmp_path), 1, "expired")
    stage.expect_log("its token has expired")
    assert_fails(join_with(Token(stage, key=os.urandom(32), timeout_s=1), tmp_path), 1, "another key")
    stage.expect_log("its token was made with another key")


def test_tokens_of_the_old_key_work_during_a_rotation(stage):
    old_token = Token(stage, 1)
    (stage.data / "key").rename(stage.data / "key.old")
    (stage.data / "key").write_text(os.urandom(32).hex())
    stage.signal(signal.SIGHUP)
    stage.expect_log("reloaded")
    for token in (old_token, Token(stage, 2)):
        with RawClient(token) as client:
            client.connect()


def has_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind(("::1", 0))
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_ipv6(), reason="no IPv6 loopback")
def test_it_serves_ipv6(start_daemon):
    start_daemon(*STAGE, "--listen", "[::1]:0").join().expect_ticks()


@pytest.mark.parametrize("wildcard", ["0.0.0.0", *(["[::]"] if has_ipv6() else [])])
def test_on_a_wildcard_it_answers_from_the_address_that_was_dialled(start_daemon, wildcard):
    daemon = start_daemon(*STAGE, "--listen", f"{wildcard}:0", "--public-address", "127.0.0.2:0")
    assert daemon.address[0] == "127.0.0.2"
    daemon.join().expect_ticks()


def test_a_full_server_says_so_but_lets_a_player_replace_itself(start_daemon):
    daemon = start_daemon(*STAGE, "--max-clients", "1")
    first = daemon.join("--client-id", "7")
    assert_fails(daemon.troupe("join"), 1, "full")
    second = daemon.join("--client-id", "7")
    assert second.ready["pawn"] == first.ready["pawn"]
    assert "newer connection" in json.dumps(first.expect("closed"))


def test_junk_and_a_flood_of_handshakes_are_counted_and_disturb_nobody(stage):
    player, noise = stage.join(), random.Random(1)
    token = Token(stage, key=bytes(32))

    def flood_is_counted():
        """A small socket buffer overflows, and what the kernel drops does not reach these counters."""
        for size in range(1500, 0, -5):
            flooder.socket.send(noise.randbytes(size))
            flooder.socket.send(token.request[:size])
        player.expect_ticks()
        return counter(stage, "drop", "malformed") and counter(stage, "drop", "handshake_rate")

    with RawClient(token) as flooder:
        wait_for(flood_is_counted, "drops")
    stage.join().expect_ticks()
    player.expect_ticks()
    assert stage.stderr.count("refused") < counter(stage, "drop", "token_key")


def test_a_flood_of_packets_from_one_client_is_limited(start_daemon):
    daemon = start_daemon(*STAGE, "--set", "net.packet_rate=100")
    player = daemon.join()
    with RawClient(Token(daemon)) as flooder:
        flooder.connect()
        for number in range(400):
            flooder.send(PAYLOAD, bytes([0]) + number.to_bytes(2, "little") + bytes(2))
        wait_for(lambda: counter(daemon, "drop", "packet_rate") > 0, "drops")
    player.expect_ticks()


def test_a_flood_of_calls_from_one_client_is_limited(start_daemon):
    daemon = start_daemon(*STAGE, "--set", "net.call_rate=5")
    player, flooder = daemon.join(), daemon.join()
    start = time.monotonic()
    for _ in range(200):
        flooder.order(call="Poke")
    pokes = flooder.expect("update", lambda event: event["props"].get("pokes", 0) > 6)["props"]["pokes"]
    # A second's worth at once, and less than another for ticks that catch up.
    assert pokes <= 5 * (2 + time.monotonic() - start)
    player.order(call="Poke")
    player.expect("update", lambda event: event["props"].get("pokes") == 1)


def test_a_client_that_never_greets_is_told_and_dropped(start_daemon):
    daemon = start_daemon(*STAGE, "--set", "net.greeting_timeout=1")
    with RawClient(Token(daemon)) as client:
        assert "agree on the schema" in client.connect().expect_close()


def test_an_overrun_is_counted_and_catch_up_is_bounded(start_daemon):
    daemon = start_daemon(*STAGE, "--tick-rate", "100", "--set", "server.catch_up_ticks=2")
    player = daemon.join()
    player.order(call="Stall", args={"duration_ms": 300})
    wait_for(lambda: counter(daemon, "skipped") >= 25 and counter(daemon, "overrun"), "an overrun and skipped ticks")
    daemon.expect_log("not keeping up")
    player.expect_ticks()
