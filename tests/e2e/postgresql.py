"""A PostgreSQL server of the tests' own, on loopback, and a relay that can break a connection at a COMMIT."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from signal import SIGINT, SIGQUIT

from harness import TIMEOUT_S, wait_for

# It refuses to run as root.
AS_OWNER = {"user": "nobody"} if os.geteuid() == 0 else {}


def program(name):
    """Debian keeps the server's programs off the path."""
    return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=name)


class Postgresql:
    def __init__(self):
        self.folder, self.server, self.databases = Path(tempfile.mkdtemp(prefix="troupe-postgresql-")), None, 0
        if AS_OWNER:
            shutil.chown(self.folder, AS_OWNER["user"])
        subprocess.run([program("initdb"), "--no-sync", "-A", "trust", "-U", "troupe", "-E", "UTF8", "data"],
                       cwd=self.folder, check=True, capture_output=True, **AS_OWNER)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.start()

    def start(self):
        if self.server:
            return
        with (self.folder / "log").open("ab") as log:
            self.server = subprocess.Popen(
                [program("postgres"), "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""],
                cwd=self.folder, stdout=log, stderr=log, **AS_OWNER)
        wait_for(lambda: self._psql(self.url("postgres"), "SELECT 1").returncode == 0,
                 lambda: (self.folder / "log").read_text())

    def stop(self, crash=False):
        if self.server:
            self.server.send_signal(SIGQUIT if crash else SIGINT)
            self.server.wait(TIMEOUT_S)
        self.server = None

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://troupe@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        self.start()
        self.databases += 1
        self.query(self.url("postgres"), f"CREATE DATABASE game{self.databases}")
        return self.url(f"game{self.databases}")

    @staticmethod
    def _psql(url, sql):
        return subprocess.run([program("psql"), "-XAtqc", sql, url], capture_output=True, text=True)

    def query(self, url, sql):
        """The rows, a line each, with | between the columns."""
        result = self._psql(url, sql)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()


class CommitRelay:
    """Relays to a server. `fault` is what happens to the next COMMIT of players' rows: "lost" before it reaches the
    server, "unanswered" after, or "held" until the client goes. With "stalled", the rows stop half way."""

    def __init__(self, port):
        self.upstream, self.fault, self.reached = port, None, threading.Event()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.create_connection(("127.0.0.1", self.upstream))
                for direction in (self._relay_up, self._relay_down):
                    threading.Thread(target=direction, args=(client, server), daemon=True).start()

    @staticmethod
    def _relay_down(client, server):
        with client, suppress(OSError):
            while data := server.recv(65536):
                client.sendall(data)

    def _relay_up(self, client, server):
        has_written = False
        with server, suppress(OSError):
            while data := client.recv(65536):
                has_written |= b"INSERT INTO troupe_players" in data
                if has_written and self.fault and (b"COMMIT\0" in data or self.fault == "stalled"):
                    self._break(client, server, data)
                    break
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def _break(self, client, server, commit):
        fault, self.fault = self.fault, None
        self.reached.set()
        if fault == "stalled":
            server.sendall(commit[:-20])
        if fault in ("held", "stalled"):
            client.recv(1)
        client.shutdown(socket.SHUT_RDWR)
        if fault == "unanswered":
            server.sendall(commit)
