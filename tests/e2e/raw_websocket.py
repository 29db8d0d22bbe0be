"""A bare WebSocket client that shares no code with Troupe's, in the shape of the UDP socket that RawClient uses."""

import os
import socket
import struct

from harness import TIMEOUT_S
from raw_netcode import RawClient

TEXT, BINARY, CLOSE = 1, 2, 8
UPGRADE = ("GET / HTTP/1.1\r\nHost: game\r\nUpgrade: websocket\r\nConnection: keep-alive, Upgrade\r\n"
           "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n")


def dial(daemon, source="127.0.0.1"):
    host, _, port = daemon.info["web"].rpartition(":")
    return socket.create_connection((host, int(port)), TIMEOUT_S, (source, 0))


class RawWebSocket:
    def __init__(self, stream, *headers):
        self.stream, self._reader = stream, stream.makefile("rb")
        stream.sendall("".join([UPGRADE, *(header + "\r\n" for header in headers), "\r\n"]).encode())
        self.head = b"".join(iter(self._reader.readline, b"\r\n")).decode()

    def close(self):
        self._reader.close()
        self.stream.close()

    def send(self, payload, opcode=BINARY):
        mask = os.urandom(4)
        size = bytes([0x80 | len(payload)]) if len(payload) < 126 else struct.pack(">BH", 0xFE, len(payload))
        masked = bytes(byte ^ mask[i % 4] for i, byte in enumerate(payload))
        self.stream.sendall(bytes([0x80 | opcode]) + size + mask + masked)
        return True

    def read_frame(self):
        first, size = self._reader.read(2)
        return first & 15, self._reader.read(struct.unpack(">H", self._reader.read(2))[0] if size == 126 else size)

    def recv(self, _):
        return self.read_frame()[1]


def connect(token, websocket):
    client = RawClient(token)
    client.socket.close()
    client.socket = websocket
    return client.connect()
