"""The files in deploy/, as far as they can be checked without a container engine or a cluster."""

import base64
import hashlib
import http.client
import json
import os
import re
import secrets
import struct
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from signal import SIGHUP

import pytest
import yaml
from harness import BUILD, ROOT, TROUPED, Process, run, wait_for
from mock_agones import Allocator

DEPLOY = ROOT / "deploy"
PORT_IN_TOKEN = 13 + 3 * 8 + 24 + 1024 + 2 * 4 + 1 + 4  # of its first address, if that is IPv4


def manifest(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def test_the_unit_passes_systemds_checks_and_its_settings_are_valid(tmp_path):
    unit = tmp_path / "trouped.service"
    unit.write_text((DEPLOY / "systemd/trouped.service").read_text().replace("=trouped", f"={TROUPED}"))
    verified = run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit)
    assert (verified.returncode, verified.stderr) == (0, "")
    assert run("systemd-analyze", "security", "--offline=true", "--threshold=15", unit).returncode == 0
    assert run(TROUPED, "--check", "--config", DEPLOY / "systemd/troupe.ini", cwd=tmp_path).returncode == 0


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    return [target["expr"] for panel in panels for target in panel["targets"]]


def test_promtool_accepts_the_settings_the_alerts_and_the_dashboards_queries(tmp_path):
    rules = [{"record": f"panel:{index}", "expr": query} for index, query in enumerate(dashboard_queries())]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    for kind, path in ("config", DEPLOY / "prometheus/prometheus.yml"), ("rules", tmp_path / "panels.yml"):
        checked = run(BUILD / "tools/promtool", "check", kind, path)
        assert checked.returncode == 0, checked.stderr


def test_alerts_and_the_dashboard_use_only_series_that_the_daemon_has(daemon):
    rules = manifest("prometheus/alerts.yml")["groups"][0]["rules"]
    queries = " ".join([rule["expr"] for rule in rules] + dashboard_queries())
    used = set(re.findall(r'\b(?:troupe|process)_\w+(?:\{result="\w+"\})?', queries))
    served = daemon.api("GET", "/metrics")
    assert len(used) > 20 and not {name for name in used if not re.search(re.escape(name) + r"[ {]", served)}


def test_the_fleet_agrees_with_the_image_and_sets_only_settings_that_exist():
    fleet = manifest("agones/fleet.yaml")
    server = fleet["spec"]["template"]["spec"]
    pod = server["template"]["spec"]
    image = dict(re.findall(r"(TROUPE_\w+)=(\S+)", (DEPLOY / "container/Dockerfile").read_text()))
    given = {entry["name"]: entry["value"] for entry in pod["containers"][0]["env"]}
    composed = manifest("container/compose.yaml")["services"]["trouped"]["environment"]

    names = re.findall(r"^  (?:--([\w-]+).*, )?(\w+\.\w+) \(", run(TROUPED, "--help").stdout, re.MULTILINE)
    assert {*image, *given, *composed} <= {"TROUPE_" + re.sub("[.-]", "_", name).upper() for name in sum(names, ())}
    assert image["TROUPE_LISTEN"].endswith(f":{server['ports'][0]['containerPort']}")
    assert int(given["TROUPE_SERVER_DRAIN"]) < pod["terminationGracePeriodSeconds"]
    assert int(given["TROUPE_SERVER_MAX_CLIENTS"]) == server["counters"]["players"]["capacity"]
    assert manifest("agones/autoscaler.yaml")["spec"]["fleetName"] == fleet["metadata"]["name"]
    for selector in manifest("agones/allocation.yaml")["spec"]["selectors"]:
        assert selector["matchLabels"]["agones.dev/fleet"] == fleet["metadata"]["name"]


class Issuer(Process):
    def __init__(self, daemon, folder, *flags):
        self._token = folder / "token"
        sessions = folder / "sessions.json"
        sessions.write_text(json.dumps({hashlib.sha256(b"ada-1").hexdigest(): {"client": 7, "name": "Adá"},
                                        hashlib.sha256(b"bo-1").hexdigest().upper(): {"client": str(2**64 - 1)},
                                        hashlib.sha256(b"").hexdigest(): {"client": 9}}))
        super().__init__(sys.executable, DEPLOY / "issuer/issuer.py", "--key", daemon.data / "key", "--sessions",
                         sessions, "--port", 0, *flags, env={"PATH": f"{folder}:{os.environ['PATH']}"})
        daemon.adopt(self)

    def ask(self, session):
        address = self.wait_until(lambda: re.search("http://(.*)/token", self.stdout), "its address")[1]
        connection = http.client.HTTPConnection(address)
        connection.request("POST", "/token", headers={"Authorization": f"Bearer {session}"})
        response = connection.getresponse()
        return response.status, json.load(response)

    def token_file(self, session="ada-1"):
        self._token.write_text(self.ask(session)[1]["token"])
        return self._token


@pytest.mark.parametrize("listen", ["127.0.0.1:0", "[::1]:0"])
def test_the_issuer_lets_in_a_known_session_also_after_a_rotation(start_daemon, tmp_path, listen):
    if "::" in listen and "0" * 31 + "1" not in run("cat", "/proc/net/if_inet6").stdout:
        pytest.skip("this machine has no IPv6 loopback")
    daemon = start_daemon("--listen", listen)
    issuer = Issuer(daemon, tmp_path, "--server", daemon.info["public"])
    assert issuer.ask("mallory")[0] == issuer.ask("")[0] == 401
    assert daemon.join("--token", issuer.token_file()).ready["client"] == "7"
    daemon.expect_log("as Adá")

    (daemon.data / "key").write_text(secrets.token_hex(32))
    daemon.signal(SIGHUP)
    daemon.expect_log("reloaded")
    assert daemon.join("--token", issuer.token_file("bo-1")).ready["client"] == str(2**64 - 1)


def test_the_issuer_gives_a_browser_the_ticket_of_the_server_that_agones_allocates(start_daemon, tmp_path):
    daemon = start_daemon("--web", "127.0.0.1:0")
    ports = [{"name": "game", "port": daemon.address[1]},
             {"name": "web-tcp", "port": int(daemon.info["web"].rpartition(":")[2])}]
    allocation = json.dumps({"status": {"state": "Allocated", "address": "127.0.0.1", "ports": ports}})
    (tmp_path / "kubectl").write_text(f"#!/bin/sh\necho '{allocation}'\n")
    (tmp_path / "kubectl").chmod(0o755)
    issuer = Issuer(daemon, tmp_path, "--allocation", DEPLOY / "agones/allocation.yaml",
                    "--web", "http://{address}:{port}/web.json")
    (tmp_path / "ticket").write_text(json.dumps(issuer.ask("ada-1")[1]))
    assert daemon.join("--token", tmp_path / "ticket", "--transport", "webtransport").ready["client"] == "7"


@pytest.mark.parametrize("sessions, cause", [
    ('{"DIGEST": {"client": 7},}', "sessions.json is not JSON"),
    ('{"ada-1": {"client": 7}}', "keys are SHA-256 digests"),
    ('{"DIGEST": {"name": "Ada"}}', 'has a "client"'),
    ('{"DIGEST": {"client": 7.0}}', '"client" is 7.0'),
    ('{"DIGEST": {"client": 18446744073709551616}}', "below 2^64"),
    ('{"DIGEST": {"client": 7, "nmae": "Ada"}}', '"nmae" is not one of client, name, world, options'),
    ('{"DIGEST": {"client": 7, "name": "Ada\\t"}}', "has a control character"),
    ('{"DIGEST": {"client": 7, "name": null}}', "null is not a text")])
def test_the_issuer_does_not_start_on_a_bad_sessions_file(tmp_path, sessions, cause):
    (tmp_path / "key").write_text(secrets.token_hex(32))
    (tmp_path / "sessions.json").write_text(sessions.replace("DIGEST", secrets.token_hex(32)))
    result = run(sys.executable, DEPLOY / "issuer/issuer.py", "--key", "key", "--sessions", "sessions.json",
                 "--port", 0, "--server", "127.0.0.1:7777", cwd=tmp_path)
    assert result.returncode == 1 and cause in result.stderr


@pytest.fixture
def agones(tmp_path):
    with closing(Allocator(manifest("agones/fleet.yaml"), tmp_path)) as allocator:
        yield allocator


@pytest.fixture
def fleet_issuer(daemon, agones, tmp_path):
    return Issuer(daemon, tmp_path, "--allocation", DEPLOY / "agones/allocation.yaml")


def log_in_together(issuer, count):
    """How many of the tokens name each port."""
    def port_of_token(_):
        status, answer = issuer.ask("ada-1")
        assert status == 200, issuer.stderr
        return struct.unpack_from("<H", base64.b64decode(answer["token"]), PORT_IN_TOKEN)[0]
    with ThreadPoolExecutor(count) as pool:
        return Counter(pool.map(port_of_token, range(count)))


def test_the_mock_allocator_refuses_a_burst_as_the_real_one_does(agones):
    agones.add(), agones.add()
    agones.BATCH_S = 3600
    request = (DEPLOY / "agones/allocation.yaml").read_bytes()
    states = Counter(agones.handle_call("POST", "/", request)[1]["status"]["state"] for _ in range(10))
    assert states == {"Allocated": 2, "UnAllocated": 8}


def test_players_who_log_in_together_all_get_the_running_server(agones, fleet_issuer):
    agones.add(), agones.add()
    running = agones.add("Allocated", players=5)
    assert log_in_together(fleet_issuer, 100) == {running: 100}


def test_a_burst_fills_one_server_and_goes_on_to_the_next(agones, fleet_issuer):
    nearly_full, ready = agones.add("Allocated", players=188), agones.add()
    assert log_in_together(fleet_issuer, 12) == {nearly_full: 12}
    agones.servers[0]["players"]["count"] = 200
    assert log_in_together(fleet_issuer, 20) == {ready: 20}


def test_tokens_that_are_not_counted_yet_hold_their_seats(agones, fleet_issuer):
    nearly_full = agones.add("Allocated", players=188)
    with ThreadPoolExecutor(1) as pool:
        ports = pool.submit(log_in_together, fleet_issuer, 13)
        wait_for(lambda: agones.requests >= 3 or ports.done(), "the issuer to ask again")
        agones.servers[0]["players"]["count"] = 200
        ready = agones.add()
    assert ports.result() == {nearly_full: 12, ready: 1}


def test_after_an_update_nobody_is_sent_to_the_old_build(agones, fleet_issuer):
    agones.add("Allocated", players=5)
    agones.roll_out()
    new = agones.add()
    assert log_in_together(fleet_issuer, 6) == {new: 6}


def test_the_issuer_waits_for_a_server_and_its_token_lets_the_player_in(daemon, agones, fleet_issuer):
    with ThreadPoolExecutor(1) as pool:
        token = pool.submit(fleet_issuer.token_file)
        wait_for(lambda: agones.requests, "an allocation that finds nothing")
        agones.add("Starting")
        agones.servers[0] |= {"port": daemon.address[1], "state": "Ready"}
    daemon.join("--token", token.result())


def test_failed_saves_raise_an_alert_and_one_packed_server_does_not(tmp_path):
    def series(name, instance, values, more=""):
        return {"series": f'{name}{{job="troupe",instance="{instance}"{more}}}', "values": values}
    inputs = [series("troupe_saves_total", name, values, ',result="failed"') for name, values in
              (("sound", "0x40"), ("filling", "0x30 1+1x9"), ("new", "_x35 1x5"), ("recovered", "0 1x39"))]
    inputs += [series("troupe_clients", "packed", "195x40"), series("troupe_clients_max", "packed", "200x40"),
               series("troupe_clients", "spare", "0x40"), series("troupe_clients_max", "spare", "200x40")]
    firing = [{"labels": f'{{alertname="TroupeSavesFailing",instance="{name}"}}', "value": 1}
              for name in ("filling", "new")]
    check = {"expr": "count by (alertname, instance) (ALERTS)", "eval_time": "39m", "exp_samples": firing}
    (tmp_path / "test.yml").write_text(json.dumps({
        "rule_files": [str(DEPLOY / "prometheus/alerts.yml")],
        "tests": [{"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}]}))
    checked = run(BUILD / "tools/promtool", "test", "rules", tmp_path / "test.yml")
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_a_token_may_name_the_wildcard_that_the_daemon_listens_on(start_daemon, tmp_path):
    daemon = start_daemon("--listen", "0.0.0.0:0", "--public-address", "[::1]:0")
    daemon.expect_log("the socket is IPv4 only")
    issuer = Issuer(daemon, tmp_path, "--server", daemon.info["listen"])
    token = bytearray(base64.b64decode(issuer.ask("ada-1")[1]["token"]))
    token[PORT_IN_TOKEN - 4:PORT_IN_TOKEN] = bytes([127, 0, 0, 1])  # what is dialled, outside the sealed part
    (tmp_path / "token").write_bytes(base64.b64encode(token))
    daemon.join("--token", tmp_path / "token")
