"""Stand-ins for the Agones sidecar and allocator, with their awkward habits, and for the host port of a Pod."""

import json
import select
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

KUBECTL = """#!{python} -S
import http.client, sys
connection = http.client.HTTPConnection("127.0.0.1", {port})
connection.request("POST", "/allocations", open(sys.argv[sys.argv.index("-f") + 1], "rb").read())
sys.stdout.buffer.write(connection.getresponse().read())
"""
COUNTER = "/v1beta1/counters/players"
WANTED_STATES = {"/ready": "Ready", "/allocate": "Allocated", "/shutdown": "Shutdown"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.handle_call(self.command, self.path, body)
        text = json.dumps(answer, indent=1).encode()
        self.send_response(status)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        chunks = [text[at:at + 61] for at in range(0, len(text), 61)] + [b""]
        self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks))

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *_):
        pass


class Sidecar(ThreadingHTTPServer):
    """It holds its port from the start, but refuses connections until open()."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.env = {"AGONES_SDK_HTTP_PORT": str(self.server_port)}
        self.status = {"state": "Scheduled", "address": "", "addresses": [], "ports": [], "players": None}
        self.counter = {"name": "players", "count": "0", "capacity": "1000"}
        self.calls, self.heartbeats, self.wanted = [], [], None
        self.unavailable, self.hanging, self.answer_lost = {}, set(), set()
        self.recovered, self._thread = threading.Event(), threading.Thread(target=self.serve_forever, args=(0.01,))

    def open(self):
        self.server_activate()
        self._thread.start()
        return self

    def close(self):
        self.recovered.set()
        if self._thread.is_alive():
            self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A caller that has timed out, or exited, is not there for its answer."""

    def count(self, path):
        return self.calls.count(path)

    def handle_call(self, method, path, body):
        self.calls.append(path)
        if path in self.hanging:
            self.recovered.wait()
        if self.unavailable.get(path):
            self.unavailable[path] -= 1
            return 503, {"code": 14, "message": "connection refused", "details": []}
        if (method, path) == ("GET", "/gameserver"):
            return 200, self.game_server()
        if (method, path) == ("PATCH", COUNTER):
            return self.update_counter(json.loads(body))
        if method != "POST" or path not in ("/health", *WANTED_STATES):
            return 404, {"code": 5, "message": "Not Found", "details": []}
        if not body:
            return 400, {}
        if path == "/health":
            self.heartbeats.append(time.monotonic())
        self.wanted = WANTED_STATES.get(path, self.wanted)
        if path in self.answer_lost:
            self.status["state"], self.wanted = "Allocated", None
            raise ConnectionAbortedError
        return 200, {}

    def game_server(self):
        """A change of state shows one reading late."""
        seen = {"object_meta": {"name": "arena-x", "deletion_timestamp": "0", "annotations": {}},
                "spec": {"health": {"period_seconds": 1}}, "status": dict(self.status)}
        self.status["state"], self.wanted = self.wanted or self.status["state"], None
        return seen

    def update_counter(self, update):
        if self.counter is None:
            return 500, {"code": 2, "message": "counter not found: players", "details": []}
        if int(update["count"]) > int(update.get("capacity", self.counter["capacity"])):
            return 500, {"code": 2, "message": "out of range", "details": []}
        self.counter |= update
        return 200, self.counter


class HostPort:
    """Passes datagrams between one player and the daemon, as a node's port does."""

    def __init__(self, daemon):
        host, port = daemon.info["listen"].rsplit(":", 1)
        self._inside, self._open = (host, int(port)), True
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self._thread = threading.Thread(target=self._relay)
        self._thread.start()

    def _relay(self):
        player = None
        while self._open:
            if select.select([self._socket], [], [], 0.05)[0]:
                datagram, sender = self._socket.recvfrom(2048)
                player = player if sender == self._inside else sender
                self._socket.sendto(datagram, player if sender == self._inside else self._inside)

    def close(self):
        self._open = False
        self._thread.join()
        self._socket.close()


class Allocator(ThreadingHTTPServer):
    """Agones' allocator over the Fleet of deploy/agones, and a kubectl that reaches it.

    As the real one does, it works in batches: a server that it picks leaves its list, and the list is made again only
    after half a second without a request.
    """

    BATCH_S = 0.5
    request_queue_size = 128

    def __init__(self, fleet, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.fleet, self.servers, self.requests = fleet, [], 0
        self._batch, self._batch_end, self._lock = [], 0, threading.Lock()
        kubectl = folder / "kubectl"
        kubectl.write_text(KUBECTL.format(python=sys.executable, port=self.server_port))
        kubectl.chmod(0o755)
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def add(self, state="Ready", players=0):
        """Returns its port."""
        template = self.fleet["spec"]["template"]
        labels = {"agones.dev/fleet": self.fleet["metadata"]["name"]} | template.get("metadata", {}).get("labels", {})
        counter = template["spec"]["counters"]["players"] | {"count": players}
        self.servers.append({"state": state, "labels": labels, "players": counter, "port": 7000 + len(self.servers)})
        return self.servers[-1]["port"]

    def roll_out(self):
        """A new image: ready servers go, and allocated ones stay, with the Fleet's labels for an overflow."""
        for server in self.servers:
            server["labels"] |= self.fleet["spec"].get("allocationOverflow", {}).get("labels", {})
            server["state"] = "Allocated" if server["state"] == "Allocated" else "Shutdown"

    @staticmethod
    def _matches(server, selector):
        wanted_seats = selector.get("counters", {}).get("players", {}).get("minAvailable", 0)
        return (server["state"] == selector["gameServerState"]
                and selector["matchLabels"].items() <= server["labels"].items()
                and server["players"]["capacity"] - server["players"]["count"] >= wanted_seats)

    def handle_call(self, method, path, body):
        with self._lock:
            self.requests += 1
            if time.monotonic() >= self._batch_end:
                self._batch = list(self.servers)
            self._batch_end = time.monotonic() + self.BATCH_S
            selectors = yaml.safe_load(body)["spec"]["selectors"]
            found = [server for selector in selectors for server in self._batch if self._matches(server, selector)]
            if not found:
                return 201, {"status": {"state": "UnAllocated"}}
            self._batch.remove(found[0])
            found[0]["state"] = "Allocated"
            addresses = [{"type": "ExternalIP", "address": "::1"}, {"type": "ExternalIP", "address": "127.0.0.1"}]
            return 201, {"status": {"state": "Allocated", "address": "node.invalid", "addresses": addresses,
                                    "ports": [{"name": "game", "port": found[0]["port"]}],
                                    "counters": {"players": found[0]["players"]}}}
