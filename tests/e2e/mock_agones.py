"""A stand-in for the Agones sidecar, with its awkward habits, and for the host port that leads to a Pod."""

import json
import select
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
