"""The files in deploy/, as far as they can be checked without a container engine or a cluster."""

import hashlib
import http.client
import json
import os
import re
import secrets
import sys
from signal import SIGHUP

import pytest
import yaml
from harness import BUILD, ROOT, TROUPED, Process, run

DEPLOY = ROOT / "deploy"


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
        assert selector["matchLabels"] == {"agones.dev/fleet": fleet["metadata"]["name"]}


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


def test_the_issuer_sends_a_player_to_the_server_that_agones_allocates(daemon, tmp_path):
    kubectl, answer = tmp_path / "kubectl", tmp_path / "answer.json"
    kubectl.write_text(f"#!/bin/sh\ncat '{answer}'\n")
    kubectl.chmod(0o755)
    issuer = Issuer(daemon, tmp_path, "--allocation", DEPLOY / "agones/allocation.yaml")
    answer.write_text('{"status": {"state": "UnAllocated"}}')
    assert issuer.ask("ada-1")[0] == 503 and "UnAllocated" in issuer.stderr
    answer.write_text(json.dumps({"status": {
        "state": "Allocated", "address": "node.invalid", "ports": [{"name": "game", "port": daemon.address[1]}],
        "addresses": [{"type": "InternalIP", "address": daemon.address[0]}]}}))
    daemon.join("--token", issuer.token_file())
