"""Checks a binding against the scenario in tests/clients/conformance/README.md, which holds the expected reports."""

import json
import re
from contextlib import closing

from harness import ROOT, Process, game

SCENARIO = ROOT / "tests/clients/conformance"
GALLERY = ("--game", game("gallery"))


def read_sample(text):
    """A language's maps and sets may have any order. The server writes the largest numbers as text."""
    sample = json.loads(text)
    return sample | {name: read(sample[name]) for name, read in
                     [("counts", sorted), ("tags", sorted), ("large", int), ("huge", int)]}


def expected_reports():
    page = (SCENARIO / "README.md").read_text()
    sample = read_sample(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    return [sample if report == "kept SAMPLE" else report for report in re.findall(r"\| `([^`]*)` \|$", page, re.M)]


def reports_of(daemon):
    return [read_sample(report[5:]) if report.startswith("kept ") else report
            for report in re.findall(r"report: (.*)\n", daemon.stderr)]


def check_reports(start_daemon, first, wait_until, *flags):
    """For a client that has begun to play on the daemon `first`. wait_until(probe, what) fails if the client does."""
    expected = expected_reports()
    restart = expected.index("restart") + 1

    def await_reports(daemon, wanted):
        for count, report in enumerate(wanted, 1):
            wait_until(lambda: len(reports_of(daemon)) >= count, f"the report {report}")
            assert reports_of(daemon)[count - 1] == report

    await_reports(first, expected[:restart])
    assert first.stop() == 0
    await_reports(start_daemon(*GALLERY, *flags, data=first.data), expected[restart:])


def check_program(start_daemon, *command, **options):
    """Runs the command with the data folder as its last word. Returns what it printed."""
    daemon = start_daemon(*GALLERY)
    with closing(Process(*command, daemon.data, **options)) as client:
        check_reports(start_daemon, daemon, client.wait_until)
        assert client.wait() == 0, client.stdout + client.stderr
        return client.stdout + client.stderr


def check_dash_walk(start_daemon, *command, **options):
    """For a build of dash_walk.c, which stays until it is kicked, so that the server can be asked about its inputs."""
    daemon = start_daemon(*GALLERY)
    with closing(Process(*command, daemon.data, **options)) as client:
        client.wait_until(lambda: client.stdout.endswith("\n"), "the end of the walk")
        walk = json.loads(client.stdout)
        assert walk["mispredictions"] <= daemon.disturbed_inputs(1) and walk["dashes"] >= 3, walk
        daemon.api("DELETE", "/v1/clients/1")
        assert client.wait() == 0, client.stderr
