"""What a slow backend and instances cost the tick. After `make all test-programs`: python3 tests/bench/jobs.py

It prints a line of JSON for each workload. `loop_cpu_ms` and `http_cpu_ms` are the processor time of the tick's thread
and of the one that makes requests, which a busy machine does not inflate as it does the tick's wall time."""

import asyncio
import json
import resource
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build"
REQUESTS, BACKEND_S, INSTANCES = 1000, 5, 1000


class Daemon:
    def __init__(self, folder: Path) -> None:
        self.data = folder / "data"
        self.process = subprocess.Popen(
            [BUILD / "bin/trouped", "--game", BUILD / "games/guild.so", "--data", self.data, "--listen", "127.0.0.1:0",
             "--admin", "127.0.0.1:0", "--log-level", "warning", "--set", f"jobs.ca_file={folder}/certificate.pem"],
            env={"no_proxy": "*"})
        while not (self.data / "server.json").exists():
            if self.process.poll() is not None:
                sys.exit("the daemon did not start")
            time.sleep(0.01)
        self.admin = json.loads((self.data / "server.json").read_text())["admin"]

    def api(self, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {(self.data / 'admin.token').read_text().strip()}"}
        with closing(HTTPConnection(self.admin)) as connection:
            method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, path, text, headers)
            return json.load(connection.getresponse())

    def call(self, function: str, **args: object) -> None:
        self.api(f"/v1/worlds/main/actors/Guild/call/{function}", {"args": args})

    def cpu_ms(self) -> dict[str, float]:
        tasks = Path(f"/proc/{self.process.pid}/task")
        http = [name.parent for name in tasks.glob("*/comm") if name.read_text() == "troupe-http\n"]
        return {key: sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e6
                for key, threads in (("loop_cpu_ms", [tasks / str(self.process.pid)]), ("http_cpu_ms", http))}

    def measure(self, name: str, begin: Callable[[], None], is_done: Callable[[Any], bool]) -> None:
        before, cpu_ms = self.api("/v1/status"), self.cpu_ms()
        begin()
        while not is_done(status := self.api(f"/v1/status?since={before['tick']}")):
            time.sleep(0.5)
        grown = {key: status[key] - before[key] for key in ("ticks_run", "overruns", "skipped_ticks")}
        grown |= {key: round(now_ms - cpu_ms[key], 1) for key, now_ms in self.cpu_ms().items()}
        print(json.dumps({"workload": name, **grown, "tick_ms": status["tick_ms"], "http": status["http"]}), flush=True)


async def answer_slowly(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    await reader.readuntil(b"\r\n\r\n")
    await asyncio.sleep(BACKEND_S)
    writer.write(b'HTTP/1.1 200 OK\r\nContent-Length: 11\r\nConnection: close\r\n\r\n{"gold": 7}')
    await writer.drain()
    writer.close()


def make_tls(folder: Path) -> ssl.SSLContext:
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
                    "-keyout", str(key), "-out", str(certificate), "-subj", "/CN=backend", "-addext",
                    "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls


def fetch_all(daemon: Daemon, url: str) -> None:
    before = daemon.api("/v1/status")["http"]
    ended = before["ok"] + before["failed"]
    daemon.measure(url.split(":")[0],
                   lambda: daemon.call("Fetch", errand={"url": url, "count": REQUESTS, "timeout_s": 50}),
                   lambda now: bool(now["http"]["ok"] + now["http"]["failed"] == ended + REQUESTS))


def open_and_close(daemon: Daemon) -> None:
    def begin() -> None:
        for _ in range(INSTANCES):
            daemon.call("Open", voyage={"arrival_timeout_s": 0.1})
    daemon.measure("instances", begin, lambda now: len(now["worlds"]) == 1)


async def main(folder: Path) -> None:
    tls, daemon = make_tls(folder), Daemon(folder)
    try:
        end = time.monotonic() + BACKEND_S
        daemon.measure("idle", lambda: None, lambda _: time.monotonic() > end)
        for scheme, context in (("http", None), ("https", tls)):
            server = await asyncio.start_server(answer_slowly, "127.0.0.1", 0, ssl=context, backlog=REQUESTS)
            async with server:
                await asyncio.to_thread(fetch_all, daemon, f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        open_and_close(daemon)
    finally:
        daemon.process.terminate()
        daemon.process.wait()


if __name__ == "__main__":
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4 * REQUESTS), most))
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
