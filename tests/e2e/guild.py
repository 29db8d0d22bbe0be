"""The guild game's worlds through the admin API, and a backend for it to call."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from harness import TIMEOUT_S, Daemon, game

GUILD = ("--game", game("guild"))
# The backend is on loopback, whatever proxy the machine has.
DIRECT = {"no_proxy": "*"}


class Hall:
    """A world's game mode, or with `cls` its first actor of that class."""

    def __init__(self, daemon: Daemon, world: str = "main", cls: str = "Guild") -> None:
        actors = f"/v1/worlds/{world}/actors"
        self.daemon, self.path = daemon, f"{actors}/{daemon.api('GET', f'{actors}?class={cls}')['actors'][0]['id']}"

    def call(self, function: str, **args: Any) -> Any:
        return self.daemon.api("POST", f"{self.path}/call/{function}", {"args": args}).get("result")

    @property
    def props(self) -> Any:
        return self.daemon.api("GET", self.path)["props"]

    def journal(self, length: int = 1) -> Any:
        """Once it has so many lines."""
        self.daemon.wait_until(lambda: len(self.props["journal"]) >= length, f"{length} lines in the journal")
        return self.props["journal"]


class Backend(ThreadingHTTPServer):
    """Gives every request `status` and `body`, once `gate` is set."""

    request_queue_size = 1024

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests: list[dict[str, Any]] = []
        self.status, self.body = 200, json.dumps({"gold": 7, "unheard_of": [1]}).encode()
        self.gate = threading.Event()
        self.gate.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_: Any) -> None:
        """The daemon breaks off some requests."""

    def close(self) -> None:
        self.gate.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Backend

    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append({"method": self.command, "path": self.path, "headers": self.headers, "body": body})
        self.server.gate.wait(TIMEOUT_S)
        self.send_response(self.server.status)
        for name, value in (("X-Twice", "a"), ("x-twice", "b"), ("Location", "/elsewhere"),
                            ("Content-Length", str(len(self.server.body)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.server.body)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_: Any) -> None:
        pass
