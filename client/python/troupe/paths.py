"""Paths from the daemon's navigation mesh, for tests and bots.

They come through the admin API, because the mesh shows what a player may not see, such as a secret door that is open.
So only whoever can read the data folder's admin token gets any."""

from __future__ import annotations

import asyncio
import json
import weakref
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .errors import Error, PathError
from .maths import Vec3

# Hundreds of bots may ask at once, and the daemon has a limit on connections.
_REQUESTS_MAX = 4
_PENDING_S = 0.05

_turns: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = weakref.WeakKeyDictionary()


class PathFinder:
    """`data` is None for a client that was given a token and so has no data folder."""

    def __init__(self, data: Path | None) -> None:
        self._data = data

    async def find(self, client_id: int, start: Vec3, goal: Vec3) -> list[Vec3]:
        """For that player's pawn, in the world where it is now. It waits while the mesh is baked."""
        client = await self._request("GET", f"/v1/clients/{client_id}")
        question = {"from": [start.x, start.y, start.z], "to": [goal.x, goal.y, goal.z], "pawn": client["pawn"]}
        while True:
            answer = await self._request("POST", f"/v1/worlds/{quote(client['world'], safe='')}/paths", question)
            if answer["result"] == "Found":
                return [Vec3(*corner) for corner in answer["corners"]]
            if answer["result"] != "Pending":
                raise PathError(f"there is no path from {start} to {goal}: {answer['result']}", answer["result"])
            await asyncio.sleep(_PENDING_S)

    def _credentials(self) -> tuple[str, str]:
        if self._data is None:
            raise Error("paths come from the admin API, so a Client needs a data folder, not a token", "denied")
        try:
            announced = json.loads((self._data / "server.json").read_text())
            if not announced.get("admin"):
                raise Error("paths come from the admin API, and this server has none", "denied")
            token_file = Path(announced.get("admin_token_file") or self._data / "admin.token")
            return announced["admin"], token_file.read_text().strip()
        except OSError as error:
            raise Error(f"paths need {error.filename}: {error.strerror}", "denied") from None

    async def _request(self, method: str, path: str, body: object = None) -> Any:
        """On the loop, since the bots of a process share one thread. In HTTP/1.0, the answer ends the stream."""
        async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(_REQUESTS_MAX)):
            address, token = self._credentials()
            host, _, port = address.rpartition(":")
            content = b"" if body is None else json.dumps(body).encode()
            reader, writer = await asyncio.open_connection(host.strip("[]"), int(port))
            try:
                writer.write(f"{method} {path} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n"
                             f"Content-Length: {len(content)}\r\n\r\n".encode() + content)
                head, _, text = (await reader.read()).partition(b"\r\n\r\n")
            finally:
                writer.close()
        if head.split()[1:2] != [b"200"]:
            raise Error(f"{method} {path} failed: {text.decode(errors='replace').strip() or 'no answer'}", "invalid")
        return json.loads(text)
