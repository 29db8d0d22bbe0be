"""HTTP requests, worker functions and deferred replies in a real daemon, against a backend on loopback."""

import json
import re
import socket
import ssl
from contextlib import closing
from signal import SIGKILL, SIGTERM
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from guild import DIRECT, GUILD, Backend, Hall
from harness import ROOT, Process, run, wait_for

MANUAL = (ROOT / "docs/game/jobs.md").read_text()


@pytest.fixture
def backend():
    with closing(Backend()) as started:
        yield started


@pytest.fixture
def start(start_daemon, backend):
    def start_hall(*flags, **options):
        return Hall(start_daemon(*GUILD, "--tick-rate", 120, "--set", f"game.backend={backend.url}", "--set",
                                 "jobs.stop_wait=0", *flags, env=DIRECT, **options))
    return start_hall


def fetch(hall, **errand):
    """The journal's line for one request."""
    known = len(hall.journal(0))
    assert hall.call("Fetch", errand=errand) == "ok"
    return hall.journal(known + 1)[-1].strip()


def test_text_stays_text_and_secrets_stay_out_of_logs_and_saves(start, backend):
    hall, nasty = start("--log-level", "debug"), "../a b?c=d&e#f%41\r\nü"
    assert fetch(hall, url=f"{backend.url}/v1?key=hush1", segment=nasty, query=nasty, secret="hush2",
                 method="PUT") == f"None 200 7 {nasty}"
    request = backend.requests[0]
    url = urlsplit(request["path"])
    assert [unquote(part) for part in url.path.split("/")] == ["", "v1", nasty]
    assert parse_qs(url.query) == {"key": ["hush1"], "q": [nasty], "page": ["2"]}
    assert request["method"] == "PUT"
    assert (request["headers"]["Authorization"], request["headers"]["X-Empty"]) == ("hush2", "")
    assert hall.props["last_response"]["headers"]["x-twice"] == "a, b"

    for errand in ({"url": backend.url.replace("http", "ftp")}, {"url": f"{backend.url}/hush a"},
                   {"url": "http:///hush"}, {"secret": "hush\r\nX-Admin: 1"}, {"segment": ".."},
                   {"method": "GET / HTTP/1.1\r\n"}):
        assert hall.call("Fetch", errand={"url": backend.url} | errand) == "invalid"
    backend.gate.clear()
    hall.call("Fetch", errand={"url": backend.url.replace("//", "//me:hush@") + "/hush", "secret": "hush"})
    hall.daemon.api("POST", "/v1/worlds/main/save")
    backend.status = 500
    backend.gate.set()
    hall.journal(2)
    assert hall.props["last_response"]["error"] == f"GET {backend.url[7:]}: the status is 500"
    assert len(backend.requests) == 2 and "hush" not in hall.daemon.stderr
    assert not any(b"hush" in save.read_bytes() for save in hall.daemon.data.rglob("*.save"))


def test_each_failure_has_its_cause_and_is_counted(start, backend):
    hall = start()
    assert fetch(hall, url=backend.url, response_bytes_max=len(backend.body)) == "None 200 7"
    assert fetch(hall, url=backend.url, response_bytes_max=len(backend.body) - 1) == "BadAnswer 200 0"
    for backend.body in (b"<html>", b'{"gold": "much"}', b'{"gold": 1001}'):
        assert fetch(hall, url=backend.url) == "BadAnswer 200 0"
    backend.status = 302
    assert fetch(hall, url=backend.url) == "Refused 302 0"
    assert hall.props["last_response"]["body"] == '{"gold": 1001}' and len(backend.requests) == 6
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert fetch(hall, url=f"http://127.0.0.1:{deaf.getsockname()[1]}") == "Network 0 0"
    backend.gate.clear()
    assert fetch(hall, url=backend.url, timeout_s=0.05) == "TimedOut 0 0"

    hall.call("Fetch", errand={"url": backend.url})
    hall.call("Cancel")
    wait_for(lambda: hall.daemon.metrics()['troupe_jobs_total{kind="http",result="cancelled"}'] == 1)
    wait_for(lambda: hall.daemon.api("GET", "/v1/status")["http"] == {"under_way": 0, "ok": 1, "failed": 7})
    assert hall.daemon.metrics()['troupe_jobs_total{kind="http",result="bad_answer"}'] == 4
    assert len(hall.journal()) == 8


@pytest.fixture
def credentials(tmp_path):
    """The files of a certificate and its key."""
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout",
        key, "-out", certificate, "-subj", "/CN=backend", "-addext", "subjectAltName=IP:127.0.0.1", check=True)
    return certificate, key


def test_https_trusts_only_what_it_is_told_to_and_sends_a_burst_side_by_side(start, credentials):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*credentials)
    with closing(Backend(tls)) as backend:
        assert fetch(start(), url=backend.url) == "Network 0 0"
        hall = start("--set", f"jobs.ca_file={credentials[0]}")
        backend.gate.clear()
        hall.call("Fetch", errand={"url": backend.url, "count": 20, "timeout_s": 60})
        wait_for(lambda: len(backend.requests) == 20, "every request, before any is answered")
        backend.gate.set()
        assert set(hall.journal(20)) == {"None 200 7 "}


def test_a_burst_of_requests_shares_one_connection_over_http2(start, credentials):
    with closing(Process("node", ROOT / "tests/e2e/http2_backend.js", *credentials, 90)) as backend:
        port = backend.wait_until(lambda: backend.stdout.split(), "its port")[0]
        hall = start("--set", f"jobs.ca_file={credentials[0]}")
        hall.call("Fetch", errand={"url": f"https://127.0.0.1:{port}", "count": 90, "timeout_s": 60})
        assert set(hall.journal(90)) == {"None 200 7 "}
        assert backend.stdout.count("connection") == 1


def test_ticks_and_saves_go_on_while_the_backend_and_every_worker_are_stuck(start, backend):
    hall = start("--set", "jobs.queue=8", "--set", "jobs.http_connections=3")
    backend.gate.clear()
    for _ in range(6):
        hall.call("Dig", plan={"rooms": 1, "is_endless": True}, timeout_s=600)
    hall.call("Fetch", errand={"url": backend.url, "count": 10, "timeout_s": 600})
    assert hall.journal(2) == ["Busy 0 0 "] * 2
    wait_for(lambda: len(backend.requests) == 3)
    tick = hall.daemon.api("GET", "/v1/status")["tick"]
    hall.daemon.api("POST", "/v1/worlds/main/save")
    wait_for(lambda: hall.daemon.api("GET", "/v1/status")["tick"] > tick + 10)
    assert len(backend.requests) == 3
    backend.gate.set()
    assert hall.journal(10)[2:] == ["None 200 7 "] * 8


def test_a_function_runs_on_a_worker_and_can_fail_or_time_out(start):
    hall = start("--set", "jobs.threads=1")
    hall.call("Dig", plan={"rooms": 1, "is_endless": True}, timeout_s=0.05)
    hall.call("Dig", plan={"rooms": 3}, timeout_s=60)
    hall.call("Dig", plan={"rooms": 0}, timeout_s=60)
    assert hall.journal(3) == ["TimedOut 0 Dig: it did not end within 0.05 s", "None 3 ",
                               "Refused 0 Dig: a maze needs a room"]


def test_a_function_that_never_returns_does_not_keep_the_daemon_from_stopping(start):
    hall = start()
    hall.call("Dig", plan={"is_deaf": True}, timeout_s=0.2)
    hall.journal()
    assert hall.daemon.stop() == 0


def test_a_server_rpc_answers_when_the_backend_has(start, backend):
    daemon = start("--set", "server.worlds=main,cellar").daemon
    player = daemon.join("--client-id", 1)
    player.order(call="Redeem", args={"code": 'a"b'})
    assert player.expect("reply")["result"] == 7
    assert json.loads(backend.requests[0]["body"]) == {"code": 'a"b'}
    assert backend.requests[0]["headers"]["Content-Type"] == "application/json"

    backend.gate.clear()
    player.order(call="Redeem", args={"code": "late"})
    wait_for(lambda: len(backend.requests) == 2)
    seen = len(player.events)
    assert daemon.http("POST", "/v1/clients/1/move", {"world": "cellar"})[0] == 202
    backend.gate.set()
    assert player.expect("reply", after=seen)["result"] == 7
    wait_for(lambda: daemon.api("GET", "/v1/clients/1")["world"] == "cellar", "the move that waited for the answer")
    player.stop()
    wait_for(lambda: backend.requests[-1]["path"] == "/session", "the request of a controller that was ending")


@pytest.mark.parametrize("signal", [SIGKILL, SIGTERM])
def test_what_was_under_way_fails_once_after_a_restart_with_its_context(start, backend, signal):
    hall = start()
    backend.gate.clear()
    hall.call("Fetch", errand={"url": backend.url, "query": "order 5", "timeout_s": 600})
    hall.call("Dig", plan={"rooms": 1, "is_endless": True}, timeout_s=600)
    wait_for(lambda: backend.requests)
    hall.daemon.api("POST", "/v1/worlds/main/save")
    hall.daemon.stop(signal)
    for _ in range(2):
        hall = start(data=hall.daemon.data)
        assert hall.journal(2) == ["Restarted 0 0 order 5", "Restarted 0 the daemon was restarted before it ended"]
        hall.daemon.api("POST", "/v1/worlds/main/save")
        hall.daemon.stop()
    assert len(backend.requests) == 1


def test_a_stopping_daemon_waits_for_an_answer_and_saves_it(start, backend):
    hall = start("--set", "jobs.stop_wait=60")
    backend.gate.clear()
    hall.call("Fetch", errand={"url": backend.url, "timeout_s": 600})
    hall.daemon.signal(SIGTERM)
    hall.daemon.expect_log("stopping")
    backend.gate.set()
    assert hall.daemon.wait() == 0
    assert start(data=hall.daemon.data).journal() == ["None 200 7 "]


def test_that_wait_is_not_taken_for_a_hang(start, backend):
    hall = start("--set", "jobs.stop_wait=60", "--set", "server.hang_timeout=1")
    backend.gate.clear()
    hall.call("Fetch", errand={"url": backend.url, "timeout_s": 1.6})
    assert hall.daemon.stop() == 0 and "hung" not in hall.daemon.stderr.partition("stopping")[2]


def test_the_manuals_graph_calls_the_backend_and_keeps_its_values_across_a_restart(start, backend, tmp_path):
    (tmp_path / "oracle.graph.json").write_text(re.search(r"```json\n(.*?)```", MANUAL, re.S)[1])
    daemon = start("--graphs", tmp_path).daemon
    daemon.api("POST", "/v1/worlds/main/actors", {"class": "Oracle", "props": {"url": backend.url}})
    oracle = Hall(daemon, cls="Oracle")
    oracle.call("Ask", coupon={"code": "a b"})
    wait_for(lambda: oracle.props["gold"] == 7)
    assert (backend.requests[0]["path"], json.loads(backend.requests[0]["body"])) == ("/coupons", {"code": "a b"})
    assert backend.requests[0]["headers"]["Content-Type"] == "application/json"

    backend.gate.clear()
    oracle.call("Ask", coupon={"code": "lost"})
    daemon.api("PATCH", oracle.path, {"props": {"url": "nonsense"}})
    oracle.call("Ask", coupon={"code": "refused"})
    assert oracle.props["unpaid"] == {"code": "refused"}
    daemon.stop()
    assert Hall(start("--graphs", tmp_path, data=daemon.data).daemon, cls="Oracle").props["unpaid"] == {"code": "lost"}


@pytest.mark.parametrize("page", ["game/jobs.md", "game/instances.md", "game/testing.md"])
def test_the_manuals_c_is_the_test_games(page):
    """Line by line, since a page leaves out what only the tests need."""
    source = "".join(path.read_text() for folder in ("tests/server/online", "examples/starter")
                     for path in (ROOT / folder).rglob("*.[ch]"))
    blocks = re.findall(r"```c\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    assert blocks
    for line in "".join(blocks).splitlines():
        assert "".join(line.split()) in "".join(source.split()), line
