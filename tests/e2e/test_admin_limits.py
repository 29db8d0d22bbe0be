"""HTTP clients that are slow, idle or do not read, and what the admin API keeps from strangers."""

import http.client
import resource
import socket
import stat
from contextlib import ExitStack

import pytest
from crates import ACTORS, CRATES, WORLD, spawn
from harness import TIMEOUT_S, wait_for

DESCRIPTORS = 256


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(*CRATES, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS,) * 2))


@pytest.fixture
def connect(daemon):
    """connect(text) sends the text, with the token for TOKEN, and leaves the connection open."""
    token = (daemon.data / "admin.token").read_text().strip()
    with ExitStack() as sockets:
        def connected(text):
            opened = sockets.enter_context(socket.create_connection(daemon.info["admin"].rsplit(":", 1), TIMEOUT_S))
            opened.sendall(text.replace("TOKEN", f"Host: x\r\nAuthorization: Bearer {token}").encode())
            return opened
        yield connected


def status_of(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status


@pytest.mark.parametrize("beginning", ["", "GET /healthz HTTP/1.1\r\nX: ", "GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n",
                                       f"POST {ACTORS} HTTP/1.1\r\nTOKEN\r\nContent-Length: 9\r\n\r\n{{"])
def test_stalled_connections_give_way_to_health_checks_and_leave_descriptors_for_saves(daemon, connect, beginning):
    for _ in range(DESCRIPTORS // 4 + 20 if beginning else DESCRIPTORS + 50):
        connect(beginning)
    assert daemon.http("GET", "/healthz", token=False)[0] == 200
    daemon.api("POST", f"{WORLD}/save")
    assert daemon.metrics()["troupe_admin_evictions_total"] >= 20
    assert daemon.stop() == 0


def test_strangers_do_not_evict_an_operators_upload(daemon, connect):
    body = '{"class": "Crate"}'
    upload = connect(f"POST {ACTORS} HTTP/1.1\r\nTOKEN\r\nContent-Length: {len(body)}\r\n\r\n")
    for _ in range(DESCRIPTORS):
        connect("")
    daemon.api("GET", "/healthz")
    upload.sendall(body.encode())
    assert status_of(upload) == 201


def test_more_requests_than_connections_wait_their_turn(connect):
    body = '{"class": "Crate"}'
    request = f"POST {ACTORS} HTTP/1.1\r\nTOKEN\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    assert {status_of(connection) for connection in [connect(request) for _ in range(400)]} == {201}


def test_unread_answers_are_refused_past_their_limit_and_then_give_way(daemon, connect):
    crate = spawn(daemon, "Crate", notes="a" * 10_000_000)
    unread = [connect(f"GET {ACTORS}/{crate} HTTP/1.1\r\nTOKEN\r\n\r\n") for _ in range(10)]
    statuses = [status_of(connection) for connection in unread]
    assert set(statuses) <= {200, 503}
    assert statuses.count(200) - daemon.metrics()["troupe_admin_evictions_total"] <= 6  # 64 MiB
    spawn(daemon, "Crate")
    wait_for(lambda: daemon.http("GET", f"{ACTORS}/{crate}")[0] == 200, "an unread answer to give way")


def test_metrics_name_a_world_only_for_the_token(daemon):
    daemon.api("POST", "/v1/worlds", {"name": "room-4412"})
    status, text = daemon.http("GET", "/metrics", token=False)
    assert status == 200 and "room-4412" not in text and 'troupe_worlds{state="running"} 2' in text
    assert daemon.metrics()['troupe_world_clients{world="room-4412"}'] == 0
    assert daemon.http("GET", "/metrics", token="wrong")[0] == 401


def test_a_flood_of_refused_requests_hides_no_change_from_the_log(daemon):
    for _ in range(30):
        daemon.http("GET", "/v1/status", token=False)
        spawn(daemon, "Crate")
    daemon.expect_log(f"POST {ACTORS}: 201", count=30)


def test_a_zero_does_not_end_a_name_and_a_huge_id_is_told_to_use_quotes(daemon):
    assert daemon.http("GET", f"{WORLD}%00zzz")[0] == 404
    assert "in quotes" in daemon.http("POST", "/v1/tokens", {"client": 2**64 - 1})[1]["error"]


def test_players_data_is_private_whatever_the_umask_and_however_it_was_left(start_daemon):
    first = start_daemon(*CRATES, "--record", umask=0)
    first.api("POST", "/v1/bans", {"address": "203.0.113.9"})
    assert first.stop() == 0
    paths = [path for name in ("bans.json", "saves", "replays") for path in first.data.glob(name)]
    paths += [inner for path in paths for inner in path.rglob("*")]

    def exposed():
        return [path for path in paths if path.exists() and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]
    assert len(paths) >= 5 and exposed() == []
    for path in paths:
        path.chmod(0o777)
    start_daemon(*CRATES, data=first.data)
    assert exposed() == []
