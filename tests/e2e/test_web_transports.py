"""The daemon's listener for browsers, and the tools over its transports."""

import hashlib
import http.client
import json
import re
import signal
import ssl
from contextlib import ExitStack, closing

import pytest
from harness import TROUPE, TROUPED, assert_fails, game, run, wait_for
from raw_netcode import Token
from raw_websocket import CLOSE, TEXT, RawWebSocket, connect, dial

WEB = ("--game", game("stage"), "--web", "127.0.0.1:0")
both_transports = pytest.mark.parametrize("transport", ["websocket", "webtransport"])


@pytest.fixture(scope="module")
def web(start_shared_daemon):
    return start_shared_daemon(*WEB, "--set", "web.origins=https://game.example", "--set", "web.proxies=127.0.0.8/30")


def settings(**values):
    return [word for key, value in values.items() for word in ("--set", f"web.{key}={value}")]


def make_certificate(folder, name):
    result = run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
                 "-subj", "/CN=test", "-addext", f"subjectAltName=DNS:{name}",
                 "-keyout", folder / "key.pem", "-out", folder / "chain.pem")
    assert result.returncode == 0, result.stderr
    return {"certificate": folder / "chain.pem", "key": folder / "key.pem"}


def is_closed(stream):
    try:
        return stream.recv(1) == b""
    except ConnectionResetError:
        return True


def test_a_ticket_is_the_same_from_the_command_the_api_and_the_listener(web):
    printed, answered = json.loads(web.troupe("token", "--web").stdout), web.api("POST", "/v1/tokens", {})
    assert list(printed) == ["token", "websocket", "webtransport", "certificate_hashes"]
    assert printed["websocket"] == f"ws://{web.info['web']}/"
    assert printed["webtransport"] == f"https://{web.info['web']}/"
    assert [bool(re.fullmatch("[0-9a-f]{64}", text)) for text in printed["certificate_hashes"]] == [True, True]
    with closing(http.client.HTTPConnection(web.info["web"])) as connection:
        connection.request("GET", "/web.json")
        served = json.load(connection.getresponse())
    assert served | {"token": printed["token"]} == printed and served.items() <= answered.items()


@both_transports
def test_a_player_with_a_ticket_plays_beside_one_on_udp_and_is_kicked_alike(web, transport, tmp_path):
    web.troupe("token", "--web", "--client-id", "7", "--out", tmp_path / "ticket")
    player, native = web.join("--token", tmp_path / "ticket", "--transport", transport), web.join()
    native.expect("spawn", id=player.ready["pawn"])
    player.order(call="Poke")
    player.expect("update", lambda event: event["props"].get("pokes") == 1)
    assert web.api("GET", "/v1/clients/7")["transport"] == transport
    assert web.metrics()[f'troupe_transport_clients{{transport="{transport}"}}'] == 1
    web.api("DELETE", "/v1/clients/7?reason=cheating")
    assert player.expect("closed")["reason"] == "cheating"
    native.stop()


@both_transports
def test_bots_verify_under_loss_on_two_threads(start_daemon, transport):
    daemon = start_daemon("--web", "127.0.0.1:0", "--threads", "2")
    report = daemon.bots("--transport", transport, "--count", "40", "--seconds", "0.3", "--loss", "3", "--verify")
    assert report["connected"] == 40 and report["verify"]["checked"] > 0


@both_transports
def test_a_player_follows_a_restart_to_a_new_port_and_certificate(start_daemon, transport):
    first = start_daemon(*WEB)
    player = first.join("--transport", transport, "--rejoin")
    first.stop()
    start_daemon(*WEB, data=first.data)
    wait_for(lambda: len(player.find("ready")) == 2, "a rejoin")


def test_webtransport_trusts_only_the_hashes_of_the_ticket(web, tmp_path):
    ticket = web.api("POST", "/v1/tokens", {}) | {"certificate_hashes": [hashlib.sha256().hexdigest()]}
    (tmp_path / "ticket").write_text(json.dumps(ticket))
    assert_fails(run(TROUPE, "join", "--token", tmp_path / "ticket", "--transport", "webtransport"), 1, "certificate")


def test_a_token_is_spent_on_every_transport_and_a_closed_socket_ends_its_session(web, tmp_path):
    token = Token(web, 21, timeout_s=1)
    websocket = RawWebSocket(dial(web))
    assert "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=" in websocket.head
    connect(token, websocket).socket.close()
    web.expect_log("the client's connection closed")
    assert_fails(run(TROUPE, "join", "--token", token.save(tmp_path / "token")), 1, "already used")


def test_origins_are_restricted_and_text_is_refused(web):
    with closing(RawWebSocket(dial(web), "Origin: https://game.example.evil.example")) as refused:
        assert refused.head.startswith("HTTP/1.1 403")
    web.expect_log("is not in web.origins")
    with closing(RawWebSocket(dial(web), "Origin: https://GAME.example")) as allowed:
        allowed.send(b"hello", TEXT)
        assert allowed.read_frame() == (CLOSE, (1003).to_bytes(2, "big"))


@pytest.mark.parametrize("client, source, believed",
                         [(31, "127.0.0.9", "198.51.100.2"), (32, "127.0.0.12", "127.0.0.12")])
def test_a_forwarded_address_is_believed_only_from_a_proxy_and_bans_apply_to_it(web, client, source, believed):
    headers = ("X-Forwarded-For: 192.0.2.1, 198.51.100.2", "x-forwarded-for: 127.0.0.10")
    with connect(Token(web, client), RawWebSocket(dial(web, source), *headers)) as player:
        assert web.api("GET", f"/v1/clients/{client}")["address"].startswith(believed + ":")
        web.api("POST", "/v1/bans", {"address": believed})
        assert player.expect_close() == "banned"


def test_idle_connections_are_capped_and_time_out_and_keep_no_player_out(start_daemon):
    daemon = start_daemon(*WEB, *settings(handshakes_max=4, handshake_timeout=2))
    with ExitStack() as stack:
        idle = [stack.enter_context(dial(daemon, f"127.0.0.{host}")) for host in (2, 2, 2, 3, 3)]
        assert is_closed(idle[2])
        player = daemon.join("--transport", "websocket")
        assert all(map(is_closed, idle))
    metrics = daemon.metrics()
    refusals = {reason: metrics[f'troupe_web_refusals_total{{reason="{reason}"}}'] for reason in ("limit", "timeout")}
    assert refusals["limit"] >= 1 and refusals["timeout"] >= 3 and sum(refusals.values()) == 5
    player.expect_ticks()


def test_a_stalled_websocket_gets_current_values_and_not_a_backlog(web):
    player = web.join("--transport", "websocket", "--client-id", "41")
    player.expect_ticks()
    player.signal(signal.SIGSTOP)
    start = web.api("GET", "/v1/status")["tick"]
    woken = wait_for(lambda: (tick := web.api("GET", "/v1/status")["tick"]) > start + 45 and tick, "ticks")
    player.signal(signal.SIGCONT)
    player.expect("update", lambda event: event["tick"] > woken)
    assert not player.find("update", lambda event: start + 25 < event["tick"] < woken)
    player.stop()


def test_certificate_files_give_tls_and_are_read_again_on_a_reload(start_daemon, tmp_path):
    files = make_certificate(tmp_path, "localhost")
    daemon = start_daemon(*WEB, *settings(**files, webtransport="certificate"))
    ticket, port = daemon.api("POST", "/v1/tokens", {}), daemon.info["web"].rpartition(":")[2]
    assert (ticket["websocket"], ticket["certificate_hashes"]) == (f"wss://localhost:{port}/", [])
    players = [daemon.join("--transport", transport) for transport in ("websocket", "webtransport")]
    (tmp_path / "ticket").write_text(json.dumps(ticket))
    assert_fails(run(TROUPE, "join", "--token", tmp_path / "ticket", "--transport", "websocket"), 1, "not trusted")

    files["key"].write_text("half written")
    daemon.signal(signal.SIGHUP)
    daemon.expect_log("the reload changed nothing")
    make_certificate(tmp_path, "renewed.example")
    daemon.signal(signal.SIGHUP)
    daemon.expect_log("reloaded")
    trusting = ssl.create_default_context(cafile=files["certificate"])
    stream = trusting.wrap_socket(dial(daemon), server_hostname="renewed.example")
    with connect(Token(daemon), RawWebSocket(stream)):
        for player in players:
            player.expect_ticks()


def test_tickets_name_a_proxy_and_webtransport_can_be_off(start_daemon):
    daemon = start_daemon(*WEB, *settings(websocket_url="wss://play.example/{port}", webtransport="off"))
    ticket = daemon.api("POST", "/v1/tokens", {})
    assert ticket["websocket"] == "wss://play.example/" + daemon.info["web"].rpartition(":")[2]
    assert (ticket["webtransport"], ticket["certificate_hashes"]) == (None, [])
    assert_fails(daemon.troupe("bots", "--count", "1", "--transport", "webtransport"), 1, "no webtransport")


def test_without_the_listener_the_tools_say_how_to_get_one(daemon):
    assert daemon.info["web"] is None and daemon.api("POST", "/v1/tokens", {})["websocket"] is None
    assert_fails(daemon.troupe("token", "--web"), 1, "--web")
    assert_fails(daemon.troupe("join", "--transport", "websocket"), 1, "--web")
    assert_fails(daemon.troupe("join", "--transport", "tcp"), 2, "websocket")


@pytest.mark.parametrize("key, value", [("origins", "https://a.example/"), ("proxies", "10.0.0.0/33"), ("key", "k.pem"),
                                        ("websocket_url", "https://a.example"), ("webtransport", "certificate")])
def test_a_wrong_setting_is_named(key, value, tmp_path):
    assert_fails(run(TROUPED, "--check", "--data", tmp_path, *WEB, *settings(**{key: value})), 1, f"web.{key}")
