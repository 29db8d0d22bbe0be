"""docs/operations/admin.md against the daemon."""

import re
import shlex

from harness import ROOT

MANUAL = (ROOT / "docs/operations/admin.md").read_text()


def test_its_commands_work_and_it_names_every_metric(daemon):
    commands = re.findall(r"^troupe (.*)", MANUAL, re.M)
    assert commands
    for command in commands:
        result = daemon.troupe(*shlex.split(command))
        assert result.returncode == 0, result.stderr
    served = re.findall(r"^# TYPE (\w+)", daemon.api("GET", "/metrics"), re.M)
    assert set(re.findall(r"`((?:troupe|process)_\w+)", MANUAL)) == set(served)


def test_it_names_every_route():
    def shape(path):
        return re.sub(r"/(\{\w+\}|[A-Z_]+)", "/*", path)
    routes = re.findall(r'\{"(\w+)", "(/v1[^"]+)"', (ROOT / "server/services/admin/routes.c").read_text())
    documented = re.findall(r"^\| `([A-Z]+) (/v1[^`?]+)", MANUAL, re.M)
    assert {(method, shape(path)) for method, path in documented} == {(method, shape(path)) for method, path in routes}
