#!/usr/bin/python3
"""A sample token issuer: POST /token, with a player's session as the bearer, answers with a connect token.

Put your own accounts in find_player, or port mint_token to your backend. It speaks plain HTTP on loopback, so put a
proxy with TLS in front. docs/operations/deploying.md says more.
"""

import argparse
import base64
import hashlib
import ipaddress
import json
import os
import re
import struct
import subprocess
import threading
import time
import urllib.request
from collections import deque
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as seal

VERSION = b"NETCODE 1.02\0"
PROTOCOL_ID = 0x01006570756F7254
LIFE_S, TIMEOUT_S = 60, 10
BATCH_S = 0.6  # Agones makes its list of servers again after half a second without a request
ALLOCATION_LIFE_S = 2  # short, so that a server which drains or is replaced soon gets nobody
COUNTED_AFTER_S = 5
SEAT_TIMEOUT_S = 8
SEATS_WITHOUT_COUNTER = 200
HEX_256 = re.compile("[0-9a-fA-F]{64}")


@dataclass(frozen=True)
class Player:
    client: int
    name: str = ""
    world: str = ""
    options: str = ""

    def user_data(self) -> bytes:
        return b"\1" + padded_name(self.name) + padded_name(self.world) + padded(self.options, 127)


@dataclass(frozen=True)
class Server:
    ip: ipaddress.IPv4Address | ipaddress.IPv6Address
    port: int
    web_port: int = 0

    def pack(self) -> bytes:
        if self.ip.version == 4:
            return struct.pack("<B4sH", 1, self.ip.packed, self.port)
        return struct.pack("<B8HH", 2, *struct.unpack(">8H", self.ip.packed), self.port)


def padded(text: str, size: int) -> bytes:
    if not isinstance(text, str) or "\0" in text or len(text.encode()) >= size:
        raise ValueError(f"{json.dumps(text)} is not a text of at most {size - 1} bytes")
    return text.encode().ljust(size, b"\0")


def padded_name(text: str) -> bytes:
    packed = padded(text, 64)
    if re.search("[\x00-\x1f\x7f]", text):
        raise ValueError(f"{json.dumps(text)} has a control character, so a server would refuse it")
    return packed


def mint_token(key: bytes, player: Player, server: Server, protocol_id: int = PROTOCOL_ID) -> bytes:
    now, nonce = int(time.time()), os.urandom(24)
    session_keys = os.urandom(64)
    terms = struct.pack("<iI", TIMEOUT_S, 1) + server.pack() + session_keys
    secret = (struct.pack("<Q", player.client) + terms + player.user_data()).ljust(1008, b"\0")
    sealed = seal(secret, VERSION + struct.pack("<QQ", protocol_id, now + LIFE_S), nonce, key)
    return (VERSION + struct.pack("<QQQ", protocol_id, now, now + LIFE_S) + nonce + sealed + terms).ljust(2048, b"\0")


def read_key(path: Path) -> bytes:
    text = path.read_text("utf-8-sig", "replace").strip()
    if not HEX_256.fullmatch(text):
        raise ValueError(f"{path}: a key is 64 hexadecimal digits")
    return bytes.fromhex(text)


def parse_player(entry: Any) -> Player:
    if not isinstance(entry, dict) or "client" not in entry:
        raise ValueError('a player is an object that has a "client"')
    if unknown := entry.keys() - Player.__annotations__.keys():
        raise ValueError(f"{json.dumps(min(unknown))} is not one of {', '.join(Player.__annotations__)}")
    # Troupe's own JSON has ids as text. A fraction is refused, since it may be an id that was rounded.
    client = str(entry["client"])
    if not client.isdecimal() or int(client) >= 2**64:
        raise ValueError(f'"client" is {json.dumps(entry["client"])}; expected only digits, for a number below 2^64')
    player = replace(Player(**entry), client=int(client))
    player.user_data()
    return player


def read_sessions(path: Path) -> dict[str, Any]:
    """The file maps the SHA-256 of each session to its player, so that reading it lets nobody in."""
    try:
        entries = json.loads(path.read_bytes())
    except ValueError as cause:
        raise ValueError(f"{path} is not JSON: {cause}") from None
    if not isinstance(entries, dict) or not all(map(HEX_256.fullmatch, entries)):
        raise ValueError(f"{path}: expected an object whose keys are SHA-256 digests, of 64 hexadecimal digits")
    return {digest.lower(): entry for digest, entry in entries.items()}


def player_at(path: Path, entries: dict[str, Any], digest: str) -> Player:
    try:
        return parse_player(entries[digest])
    except ValueError as cause:
        raise ValueError(f"{path}: {digest}: {cause}") from None


def find_player(sessions: Path, session: str) -> Player | None:
    entries, digest = read_sessions(sessions), hashlib.sha256(session.encode()).hexdigest()
    return player_at(sessions, entries, digest) if session and digest in entries else None


def check_sessions(path: Path) -> None:
    entries = read_sessions(path)
    for digest in entries:
        player_at(path, entries, digest)


def parse_port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port")
    return int(text)


def parse_server(text: str) -> Server:
    host, _, port = text.rpartition(":")
    try:
        return Server(ipaddress.ip_address(host.strip("[]")), parse_port(port))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not IP:PORT; a token cannot hold a host name") from None


def allocated_server(status: dict[str, Any]) -> Server:
    """Chooses as the daemon does, since it accepts tokens for that one address."""
    ipv4_first = sorted(status.get("addresses") or [], key=lambda entry: ":" in entry["address"])
    hosts = {entry["type"]: entry["address"] for entry in reversed(ipv4_first)}
    ports = {entry["name"]: entry["port"] for entry in status["ports"]}
    host = hosts.get("ExternalIP") or hosts.get("InternalIP") or status["address"]
    port = ports.get("game") or ports.get("game-udp") or status["ports"][0]["port"]
    return Server(ipaddress.ip_address(host), port, ports.get("web-tcp") or ports.get("web") or 0)


def free_seats(status: dict[str, Any]) -> int:
    players = (status.get("counters") or {}).get("players")
    return int(players["capacity"]) - int(players["count"]) if players else SEATS_WITHOUT_COUNTER


class Allocator:
    """Gives out seats, many from each Agones allocation.

    Agones allocates in batches, and a server that it has picked is left out until the next batch. So with one
    allocation for each player, players who log in together would be split over servers, or refused.
    """

    def __init__(self, manifest: Path):
        self._manifest, self._lock = manifest, threading.Lock()
        self._server: Server | None = None
        self._seats, self._expiry = 0, 0.0
        self._issued: deque[tuple[float, Server]] = deque()

    def take_seat(self) -> Server:
        deadline = time.monotonic() + SEAT_TIMEOUT_S
        with self._lock:
            while not self._server or self._seats <= 0 or time.monotonic() >= self._expiry:
                if time.monotonic() >= deadline:
                    raise LookupError("Agones has no server with a free seat")
                self._allocate()
            self._seats -= 1
            self._issued.append((time.monotonic(), self._server))
            return self._server

    def _allocate(self) -> None:
        command = ["kubectl", "create", "-f", str(self._manifest), "-o", "json"]
        status = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=10).stdout)["status"]
        self._seats = 0
        if status["state"] == "Allocated":
            self._server, self._expiry = allocated_server(status), time.monotonic() + ALLOCATION_LIFE_S
            self._seats = free_seats(status) - self._count_on_their_way(self._server)
        if self._seats <= 0:
            time.sleep(BATCH_S)

    def _count_on_their_way(self, server: Server) -> int:
        """Players with a token so new that the server's counter may not show them yet."""
        while self._issued and self._issued[0][0] < time.monotonic() - COUNTED_AFTER_S:
            self._issued.popleft()
        return sum(to == server for _, to in self._issued)


def web_addresses(pattern: str, server: Server) -> dict[str, Any]:
    """The rest of a browser's ticket. Only the daemon knows it, since it makes a new certificate at each start."""
    host = str(server.ip) if server.ip.version == 4 else f"[{server.ip}]"
    url = pattern.replace("{address}", host).replace("{port}", str(server.web_port))
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=3) as response:
        described = json.loads(response.read(4096))
    return {key: described[key] for key in ("websocket", "webtransport", "certificate_hashes")}


class Handler(BaseHTTPRequestHandler):
    options: argparse.Namespace
    allocator: Allocator
    timeout = 10

    def do_POST(self) -> None:
        try:
            status, answer = self.issue()
        except (OSError, ValueError, TypeError, LookupError, subprocess.SubprocessError) as cause:
            self.log_error("%s", cause)
            status, answer = 503, {"error": "no token can be issued just now"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def issue(self) -> tuple[int, dict[str, Any]]:
        if self.path != "/token":
            return 404, {"error": "there is only POST /token"}
        player = find_player(self.options.sessions, self.headers.get("Authorization", "").removeprefix("Bearer "))
        if not player:
            return 401, {"error": "the session is not known"}
        server = self.options.server or self.allocator.take_seat()
        # Read for each token, so that a rotation needs no restart.
        token = mint_token(read_key(self.options.key), player, server, self.options.protocol_id)
        addresses = web_addresses(self.options.web, server) if self.options.web else {}
        return 200, {"token": base64.b64encode(token).decode()} | addresses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--key", type=Path, required=True, help="the key that the servers have")
    parser.add_argument("--sessions", type=Path, required=True, help='{"SHA-256": {"client": 7, "name": "Ada"}}')
    parser.add_argument("--port", type=parse_port, default=7790)
    parser.add_argument("--protocol-id", type=lambda text: int(text, 0), default=PROTOCOL_ID)
    parser.add_argument("--web", metavar="URL", help="give browsers tickets, from the server's /web.json there; "
                        "with --allocation, http://{address}:{port}/web.json")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--server", type=parse_server, metavar="IP:PORT", help="the server's public address")
    where.add_argument("--allocation", type=Path, metavar="FILE", help="ask Agones for a server, with kubectl")
    Handler.options = options = parser.parse_args()
    Handler.allocator = Allocator(options.allocation)
    ThreadingHTTPServer.request_queue_size = 1024  # the default of 5 drops players who log in together
    try:
        read_key(options.key)
        check_sessions(options.sessions)
        server = ThreadingHTTPServer(("127.0.0.1", options.port), Handler)
    except (OSError, ValueError) as cause:
        parser.exit(1, f"issuer: {cause}\n")
    print(f"Issuing tokens at http://127.0.0.1:{server.server_port}/token", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
