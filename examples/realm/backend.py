#!/usr/bin/env python3
"""A stand-in for a studio's accounts service. It lets in every name that is not banned."""

import argparse
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Accounts(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, port: int, banned: list[str], delay_s: float) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.banned, self.delay_s = banned, delay_s


class Handler(BaseHTTPRequestHandler):
    server: Accounts

    def do_GET(self) -> None:
        time.sleep(self.server.delay_s)
        name = parse_qs(urlsplit(self.path).query).get("name", [""])[0]
        is_banned = name in self.server.banned
        body = json.dumps({"may_play": not is_banned, "reason": "this account is banned" if is_banned else ""}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """A load test would bury the terminal."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8090, help="0 picks one")
    parser.add_argument("--ban", action="append", default=[], metavar="NAME")
    parser.add_argument("--delay", type=float, default=0, metavar="SECONDS", help="before each answer")
    options = parser.parse_args()
    with Accounts(options.port, options.ban, options.delay) as server:
        print(f"http://127.0.0.1:{server.server_port}/accounts", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
