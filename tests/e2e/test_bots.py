"""troupe bots, without a script."""

import json
import shutil
import signal
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import TROUPE, Process, assert_fails, game, given_time, run


@pytest.fixture(scope="module")
def shop(start_shared_daemon):
    return start_shared_daemon("--game", game("shop"), "--tick-rate", 60)


def report_of(output):
    return json.loads(output.splitlines()[-1])


def is_paused(daemon):
    return daemon.api("GET", "/v1/worlds")["worlds"][0]["paused"]


def start_bots(daemon, *flags, data=None):
    bots = daemon.adopt(Process(TROUPE, "bots", "--data", data or daemon.data, "--json", "--progress", *flags))
    bots.wait_until(lambda: '"open"' in bots.stdout, "the window to open")
    return bots


def test_bots_in_two_processes_play_verify_and_report(shop, tmp_path):
    page = tmp_path / "report.html"

    def play(seconds):
        return report_of(shop.troupe(
            "bots", "--json", "--count", 9, "--processes", 2, "--seconds", seconds, "--loss", 10, "--latency", 40,
            "--jitter", 5, "--call", 'Buy=["tea"]', "--call", "Inflate", "--press", "Fire", "--verify", "--html", page,
            "--require", "rtt_ms.p50>=30").stdout)

    def saw_enough(report):
        assert report["verify"]["mismatches"] == 0 and not report["failures"] and not report["disconnects"]
        return (report["rtt_ms"]["count"] and report["rpc_ms"]["count"] >= 9 and report["in_view"] > 18
                and report["updates_per_s"] > 0 and report["verify"]["checked"] >= 9 * 27)

    report = given_time(1.2, play, saw_enough)
    assert saw_enough(report) and report["calls"] >= 18
    assert (report["clients"], report["connected"], report["joins"], report["passed"]) == (9, 9, 9, True)
    assert report["bytes_per_client_s"] * 9 == pytest.approx(report["updates_per_s"] * report["bytes_per_update"], 0.05)
    assert report["rpc_ms"]["p50"] >= 30 and report["server_tick_ms"]["max"] > 0
    assert not is_paused(shop)
    assert "<polyline" in page.read_text()


def test_churn_brings_new_players_and_an_interrupt_still_reports(shop):
    bots = start_bots(shop, "--count", 4, "--churn", 40)
    first = {client["id"] for client in shop.api("GET", "/v1/clients")["clients"]}
    bots.wait_until(lambda: len({client["id"] for client in shop.api("GET", "/v1/clients")["clients"]} - first) >= 3,
                    "new players")
    assert bots.stop(signal.SIGINT) == 0
    assert report_of(bots.stdout)["connected"] == 4 and '"closed"' in bots.stdout


def test_an_unmet_requirement_fails_the_run(shop):
    result = shop.troupe("bots", "--count", 1, "--seconds", 0.1, "--require", "connected>1")
    assert_fails(result, 1, "required connected>1, but it was 1")
    assert "1 of 1 bots connected" in result.stdout


def test_a_kick_fails_the_run_and_its_reason_stays_text(shop, tmp_path):
    page = tmp_path / "report.html"
    result = shop.troupe("bots", "--count", 2, "--call", r'Steal=["<script>\u001b"]', "--html", page)
    assert_fails(result, 1, "2 of 2 bots", "<script>")
    assert "\x1b" not in result.stdout + result.stderr
    assert "script" in page.read_text() and "<script" not in page.read_text()


def test_bots_rejoin_a_restarted_server_with_their_client_ids(start_daemon):
    def client_ids(daemon):
        return {client["id"] for client in daemon.api("GET", "/v1/clients")["clients"]}

    first = start_daemon("--game", game("shop"))
    bots = start_bots(first, "--count", 5, "--rejoin")
    before = client_ids(first)
    first.stop()
    second = start_daemon("--game", game("shop"), data=first.data)
    bots.wait_until(lambda: client_ids(second) == before, "the same clients")
    seen = len(bots.stdout)
    bots.wait_until(lambda: '"playing":5' in bots.stdout[seen:], "all to play")
    assert bots.stop() == 0
    assert report_of(bots.stdout)["rejoins"] == 5


@contextmanager
def altered_admin(daemon, folder, alter):
    """Makes `folder` a data folder whose admin API is the daemon's, with `alter` applied to each expectation."""
    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, answer = daemon.http(self.command, self.path, body or None)
            if self.path.endswith("/expected") and answer["settled"]:
                alter(answer)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        do_GET = do_POST = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for name in ("key", "admin.token"):
            shutil.copy(daemon.data / name, folder)
        (folder / "server.json").write_text(json.dumps(daemon.info | {"admin": f"127.0.0.1:{server.server_port}"}))
        try:
            yield
        finally:
            server.shutdown()


def test_verification_names_each_kind_of_mismatch_and_resumes_the_world(shop, tmp_path):
    ids = {}

    def alter(answer):
        [pawn] = [actor for actor in answer["actors"] if "pin" in actor["props"]]
        [stray] = [actor for actor in answer["actors"] if actor["class"] == "tr_game_state"]
        ids.update(client=answer["client"], pawn=pawn["id"], stray=stray["id"])
        pawn["props"]["gold"] = 5
        del pawn["props"]["pin"]
        answer["actors"].remove(stray)
        answer["actors"] += [pawn | {"id": "9-1"}, pawn | {"id": "9-2", "expect": "either"}]

    with altered_admin(shop, tmp_path, alter):
        result = run(TROUPE, "bots", "--data", tmp_path, "--count", 1, "--seconds", 0, "--verify", "--json")
    assert_fails(result, 1, "mismatches: 4")
    assert set(report_of(result.stdout)["verify"]["details"]) == {f"client {ids['client']}: {text}" for text in (
        f"Shopper {ids['pawn']}: gold is 100; the server has 5",
        f"Shopper {ids['pawn']}: pin is 4321; it is denied to this client, and should be 0",
        "Shopper 9-1 is missing",
        f"tr_game_state {ids['stray']} is held, and should not be")}
    assert not is_paused(shop)


def test_a_game_with_secrets_and_unannounced_writes_verifies(start_daemon):
    daemon = start_daemon("--game", game("hideout"))
    report = report_of(daemon.troupe("bots", "--json", "--count", 2, "--seconds", 1.5, "--verify").stdout)
    assert (report["verify"]["clients"], report["verify"]["mismatches"]) == (2, 0)


def test_an_interrupted_verification_fails_and_resumes_the_world(shop, tmp_path):
    with altered_admin(shop, tmp_path, lambda answer: answer.update(settled=False)):
        bots = start_bots(shop, "--count", 1, "--seconds", 0, "--verify", data=tmp_path)
        bots.wait_until(lambda: is_paused(shop), "the pause")
        assert bots.stop(signal.SIGINT) == 1
    assert "verification did not finish" in bots.stderr
    assert not is_paused(shop)


def test_mistakes_are_refused_before_the_run(shop, tmp_path):
    assert_fails(shop.troupe("bots"), 2, "--count")
    assert_fails(shop.troupe("bots", "--count", 0), 2, "--count")
    assert_fails(shop.troupe("bots", "--count", 1, "--require", "rpc_ms.p98<5"), 2, "rpc_ms.p98")
    assert_fails(shop.troupe("bots", "--count", 1, "--html", tmp_path / "no/page.html"), 1, "no/page.html")
    assert_fails(run(TROUPE, "bots", "--count", 1, "--data", tmp_path), 1, "server.json")


def test_players_among_walls_verify_on_two_threads_and_hold_only_some_of_each_other(start_daemon):
    room = start_daemon("--game", game("room"), "--threads", 2)
    report = report_of(room.troupe("bots", "--json", "--count", 70, "--seconds", 1, "--verify").stdout)
    assert report["passed"] and report["verify"]["clients"] == 70
    player_states = 70
    assert player_states + 3 < report["in_view"] < player_states + 40
