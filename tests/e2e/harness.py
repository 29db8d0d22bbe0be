"""Real daemons and clients on loopback, for end-to-end tests. conftest.py turns these into fixtures.

Nothing here waits a fixed time: each wait is for a condition, and its limit only ends a test that has failed.
"""

import http.client
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from signal import SIGABRT, SIGSEGV, SIGTERM

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TROUPE_BUILD", "build")
TROUPED = BUILD / "bin/trouped"
TROUPE = BUILD / "bin/troupe"
FREE_PORTS = ("--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0")
TIMEOUT_S = 60
# For every daemon: the same dice in each run, and connections that outlast a stall of the machine.
STEADY = {"TROUPE_SERVER_SEED": "1", "TROUPE_NET_TIMEOUT": "45"}


def game(name):
    return BUILD / "games" / f"{name}.so"


def environment(extra=None):
    """The tests' own, without any settings that it happens to hold, or the way to whatever supervises the tests."""
    withheld = ("TROUPE_", "AGONES_", "NOTIFY_SOCKET", "WATCHDOG_", "PYTEST_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
    return kept | STEADY | (extra or {})


def wait_for(probe, what="a condition", timeout=TIMEOUT_S):
    """Returns the first true result of probe(). `what` may be a function, which is called only on failure."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.01)
    return result


def given_time(seconds, attempt, suffices):
    """For a program that plays for a time by the clock, all of which a stall may take. Returns attempt(seconds), or
    that of a longer time if too little happened in it. The caller still checks the result."""
    for factor in (1, 4, 16):
        if suffices(result := attempt(seconds * factor)):
            break
    return result


def run(*command, env=None, timeout=TIMEOUT_S, **options):
    """Runs a command to its end, and returns it with its output as text."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run([str(word) for word in command], env=environment(env), timeout=timeout,
                          capture_output=True, text=True, **options)


def assert_fails(result, status, *parts):
    """A failure is that exit status and one line, which holds each of the parts."""
    assert result.returncode == status, result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for part in parts:
        assert str(part) in result.stderr


class Process:
    """A program in the background. Its output goes to files, so it never waits for the test to read."""

    def __init__(self, *command, env=None, **options):
        self._folder = tempfile.TemporaryDirectory(prefix="troupe-test-")
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            streams = {"stdin": subprocess.PIPE, "stdout": out, "stderr": err}
            self.process = subprocess.Popen([str(word) for word in command], env=environment(env), **streams | options)

    @property
    def stdout(self):
        return self._out.read_text(errors="replace")

    @property
    def stderr(self):
        return self._err.read_text(errors="replace")

    @property
    def running(self):
        return self.process.poll() is None

    def wait_until(self, probe, what):
        """Like wait_for, but fails at once if the program ends first."""
        def checked():
            was_running = self.running
            result = probe()
            assert result or was_running, f"exit {self.process.returncode} before {what}\n{self._last_words()}"
            return result
        return wait_for(checked, lambda: f"{what}\n{self._last_words()}")

    def _last_words(self):
        return self.stdout[-1500:] + self.stderr[-3000:]

    def signal(self, number):
        self.process.send_signal(number)

    def wait(self):
        return self.process.wait(TIMEOUT_S)

    def stop(self, number=SIGTERM):
        """Returns the exit status. It sends no SIGCONT: one that meets a program already on its way out cancels the
        stop that LeakSanitizer waits for, and the program hangs."""
        self.signal(number)
        return self.wait()

    def close(self):
        self.process.kill()
        self.process.communicate()
        self._folder.cleanup()


class Player(Process):
    """`troupe join --json`."""

    def __init__(self, *flags):
        super().__init__(TROUPE, "join", "--json", *flags)
        self._events, self._read = [], 0

    @property
    def events(self):
        with self._out.open("rb") as out:
            out.seek(self._read)
            whole_lines, newline, _ = out.read().rpartition(b"\n")
        self._read += len(whole_lines) + len(newline)
        self._events += map(json.loads, whole_lines.splitlines())
        return self._events

    def find(self, event, where=None, after=0, **fields):
        """The events of that kind, from index `after` on, that have those fields and satisfy `where`."""
        wanted = ({"event": event} | {name.rstrip("_"): value for name, value in fields.items()}).items()
        return [seen for seen in self.events[after:] if wanted <= seen.items() and (not where or where(seen))]

    def expect(self, event, where=None, after=0, **fields):
        """Waits for the first such event: expect("spawn", class_="Door")."""
        return self.wait_until(lambda: self.find(event, where, after, **fields), f"{event} {fields}")[0]

    @property
    def ready(self):
        """That event, once the spawns of the objects that it names have followed it."""
        ready = self.expect("ready")
        for name in ("controller", "pawn", "player_state", "game_state"):
            if ready[name]:
                self.expect("spawn", id=ready[name])
        return ready

    @property
    def actors(self):
        """What it holds now: {id: {"class", "props"}}."""
        held = {}
        for event in self.events:
            if event["event"] == "spawn":
                held[event["id"]] = {"class": event["class"], "props": dict(event["props"])}
            elif event["event"] == "update":
                held[event["id"]]["props"].update(event["props"])
            elif event["event"] == "remove":
                del held[event["id"]]
        return held

    def order(self, **order):
        """Sends one line to its standard input, such as call="Unlock", args={...}."""
        self.process.stdin.write(json.dumps(order).encode() + b"\n")
        self.process.stdin.flush()

    def expect_ticks(self):
        """Waits for news from a later tick than any so far. Something in its view must be changing."""
        latest = max(event.get("tick", 0) for event in self.events)
        return self.expect("update", lambda event: event["tick"] > latest)


class Daemon(Process):
    """trouped on free ports. Later flags win, so a test can still choose its own."""

    may_crash = False

    def __init__(self, data, *flags, program=TROUPED, **options):
        self.data, self.info, self._children = Path(data), None, []
        super().__init__(program, "--data", data, *FREE_PORTS, *flags, **options)

    def wait_ready(self):
        def server_info():
            try:
                info = json.loads((self.data / "server.json").read_text())
            except FileNotFoundError:
                return None
            return info if info["pid"] == self.process.pid else None
        self.info = self.wait_until(server_info, "server.json")
        return self

    @property
    def address(self):
        host, port = self.info["public"].rsplit(":", 1)
        return host.strip("[]"), int(port)

    def expect_log(self, text, count=1):
        self.wait_until(lambda: self.stderr.count(text) >= count, f"{text!r} in the log")

    def adopt(self, process):
        """Ends the process along with this daemon."""
        self._children.append(process)
        return process

    def join(self, *flags, wait=True):
        """A player, who is ready unless `wait` is false."""
        player = self.adopt(Player(*(() if "--token" in flags else ("--data", self.data)), *flags))
        if wait:
            assert player.ready
        return player

    def troupe(self, subcommand, *flags, **options):
        """Runs a subcommand against this daemon, to its end."""
        return run(TROUPE, subcommand, "--data", self.data, *flags, **options)

    def bots(self, *flags):
        """Runs bots to their end, and returns their report."""
        result = self.troupe("bots", "--json", *flags)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout.splitlines()[-1])

    def http(self, method, path, body=None, token=True):
        """Returns the status and the answer, parsed if it is JSON. A body of bytes goes as it is."""
        if token is True:
            token = (self.data / "admin.token").read_text().strip()
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        connection = http.client.HTTPConnection(self.info["admin"], timeout=TIMEOUT_S)
        try:
            connection.request(method, path, body, {"Authorization": f"Bearer {token}"} if token else {})
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        return response.status, json.loads(text) if text and "json" in response.getheader("Content-Type", "") else text

    def api(self, method, path, body=None):
        """A request that must succeed. Returns its answer."""
        status, answer = self.http(method, path, body)
        assert 200 <= status < 300, (status, answer)
        return answer

    def disturbed_inputs(self, client_id):
        """The steps of a player's pawn that were not its client's. A stall of the machine causes some, and each may
        cost one misprediction. Wrong bits would cost one in every tick."""
        clients = self.api("GET", "/v1/clients")["clients"]
        inputs = next(seen["inputs"] for seen in clients if seen["id"] == str(client_id))
        return inputs["guessed"] + inputs["lost"] + inputs["skipped"]

    def metrics(self):
        """{'name{label="value"}': number}"""
        samples = (line.rsplit(" ", 1) for line in self.api("GET", "/metrics").splitlines() if line and line[0] != "#")
        return {name: float(value) for name, value in samples}

    def close(self):
        """A daemon that is still running must exit cleanly, and no sanitizer may have had anything to say."""
        try:
            was_running = self.running
            status, log = self.stop(), self.stderr
            assert status == 0 or not was_running, log[-4000:]
            assert self.may_crash or status not in (-SIGSEGV, -SIGABRT) and "Sanitizer" not in log, log[-4000:]
        finally:
            for child in self._children:
                child.close()
            super().close()
