"""A daemon for a test: on free loopback ports, with a data folder of its own."""

from __future__ import annotations

import contextlib
import http.client
import json
import math
import os
import shutil
import subprocess
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from .catalogue import load
from .client import Client
from .errors import Error
from .objects import Object, Reflected

_PATIENCE_S = 60


def program(name: str) -> Path:
    """One that was built or installed with this package, or else, as after `pip install`, the one on PATH."""
    folder = Path(__file__).resolve().parents[1]
    prefix = folder.parents[2] if folder.parts[-3:-1] == ("lib", "troupe") else folder.parent
    beside = prefix / "bin" / name
    return beside if beside.exists() else Path(shutil.which(name) or name)


def _as_json(value: object) -> object:
    """Spells the package's values as the admin API does."""
    if isinstance(value, type) and issubclass(value, Object):
        return value._declared
    if isinstance(value, Object):
        return value.object_id
    if isinstance(value, Reflected):
        return {field.info["name"]: _as_json(value._get(field)) for field in value._fields}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value):
            return {key: _as_json(item) for key, item in value.items()}
        return [_as_json(pair) for pair in value.items()]
    if isinstance(value, Collection) and not isinstance(value, (str, bytes)):
        return [_as_json(item) for item in value]
    return value


def admin_request(data: Path, address: str, method: str, path: str, body: object = None) -> Any:
    headers = {"Authorization": f"Bearer {(data / 'admin.token').read_text().strip()}"}
    with contextlib.closing(http.client.HTTPConnection(address, timeout=_PATIENCE_S)) as connection:
        connection.request(method, path, None if body is None else json.dumps(_as_json(body)), headers)
        response = connection.getresponse()
        text = response.read().decode()
    if response.status >= 300:
        raise Error(f"{method} {path} gave {response.status}: {text.strip()}", "invalid")
    return json.loads(text) if "json" in response.getheader("Content-Type", "") and text else text


class Server:
    """Starts trouped, and waits until it is ready. `flags` are the daemon's own. With no game, it is the arena."""

    def __init__(self, game: str | os.PathLike[str] | None, data: str | os.PathLike[str], flags: Sequence[object] = ()):
        self.data, self.game = Path(data), load(game) if game else None
        self._clients: list[Client] = []
        self.data.mkdir(parents=True, exist_ok=True)
        words = [program("trouped"), "--data", data, "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0",
                 *(("--game", game) if game else ()), *flags]
        self._command = list(map(str, words))
        (self.data / "trouped.log").write_bytes(b"")
        self._start()

    def _start(self) -> None:
        with (self.data / "trouped.log").open("ab") as log:
            self.process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            self._admin = self._await_admin_address()
        except BaseException:
            self.process.kill()
            self.process.wait()
            raise

    @property
    def log(self) -> str:
        return (self.data / "trouped.log").read_text(errors="replace")

    def _await_admin_address(self) -> str:
        deadline = time.monotonic() + _PATIENCE_S
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(FileNotFoundError):
                announced = json.loads((self.data / "server.json").read_text())
                if announced["pid"] == self.process.pid:
                    return str(announced["admin"])
            time.sleep(0.01)
        raise Error(f"the server did not start:\n{self.log}")

    def client(self, **options: Any) -> Client:
        """A Client that has yet to connect, and that is closed with the server."""
        options.setdefault("game", self.game)
        self._clients.append(Client(self.data, **options))
        return self._clients[-1]

    def join(self, **options: Any) -> Client:
        """The same, once it is ready. Inside asyncio, `await server.client()`."""
        return self.client(**options).ready().result()

    def api(self, method: str, path: str, body: object = None) -> Any:
        """A request to the admin API, which must succeed."""
        return admin_request(self.data, self._admin, method, path, body)

    def spawn(self, cls: type[Object] | str, props: dict[str, Any] | None = None, world: str = "main") -> str:
        """Returns the new actor's id. Here and in set(), properties go by C name, as JSON or Python values."""
        return str(self.api("POST", f"/v1/worlds/{world}/actors", {"class": cls, "props": props or {}})["id"])

    def get(self, actor: Object | str, world: str = "main") -> dict[str, Any]:
        """The server's own values, as JSON, with those that no client gets."""
        return dict(self.api("GET", _path_of(actor, world))["props"])

    def set(self, actor: Object | str, props: dict[str, Any], world: str = "main") -> None:
        self.api("PATCH", _path_of(actor, world), {"props": props})

    def destroy(self, actor: Object | str, world: str = "main") -> None:
        self.api("DELETE", _path_of(actor, world))

    def pause(self, world: str = "main") -> None:
        """Stops the game, but not replication. Clients' reliable calls wait for the next step()."""
        self.api("POST", f"/v1/worlds/{world}/pause")

    def resume(self, world: str = "main") -> None:
        self.api("POST", f"/v1/worlds/{world}/resume")

    def step(self, ticks: int = 1, world: str = "main") -> None:
        """Pauses the world if it is running, and runs it that many ticks, as fast as they go. It stays paused."""
        self.pause(world)
        self.api("POST", f"/v1/worlds/{world}/step", {"ticks": ticks})

    def advance(self, seconds: float, world: str = "main") -> None:
        """Runs that much of the world's time at once. One that was running then goes on running."""
        if not seconds > 0:
            raise ValueError(f"a world can only advance by more than 0 seconds, not {seconds}")
        was_paused = self.api("GET", f"/v1/worlds/{world}")["paused"]
        ticks = round(seconds * self.api("GET", "/v1/status")["tick_hz"], 6)  # 0.1 * 30 is a little over 3
        try:
            self.step(max(1, math.ceil(ticks)), world)
        finally:
            if not was_paused:
                self.resume(world)

    def restart(self, crash: bool = False) -> None:
        """Stops the daemon, or with `crash` kills it, and starts another on the same data folder. Its clients lose
        their connections, and those with `rejoin` come back."""
        if crash and self.process.poll() is None:
            self.process.kill()
            self.process.wait()
        else:
            self._stop()
        self._start()

    def close(self) -> None:
        """Closes its clients and stops it. Raises if it had crashed, or a handler had failed."""
        with contextlib.ExitStack() as steps:
            steps.callback(self._stop)
            while self._clients:
                steps.callback(self._clients.pop().close)

    def _stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(_PATIENCE_S)
        finally:
            self.process.kill()
        if self.process.returncode:
            raise Error(f"the server ended with status {self.process.returncode}:\n{self.log[-4000:]}")

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _path_of(actor: Object | str, world: str) -> str:
    return f"/v1/worlds/{world}/actors/{actor if isinstance(actor, str) else actor.object_id}"
