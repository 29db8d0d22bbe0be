"""A bare netcode 1.02 issuer and client that shares no code with Troupe's, for sending what `troupe join` would not."""

import ctypes
import ctypes.util
import ipaddress
import os
import socket
import struct
import time

from harness import wait_for

VERSION = b"NETCODE 1.02\0"
DENIAL, CHALLENGE, RESPONSE, KEEP_ALIVE, PAYLOAD = range(1, 6)
SODIUM = ctypes.CDLL(ctypes.util.find_library("sodium"))


def seal(cipher, plain, extra, nonce, key):
    out = ctypes.create_string_buffer(len(plain) + 16)
    getattr(SODIUM, f"crypto_aead_{cipher}_ietf_encrypt")(
        out, None, plain, ctypes.c_uint64(len(plain)), extra, ctypes.c_uint64(len(extra)), None, nonce, key)
    return out.raw


def unseal(sealed, extra, nonce, key):
    out = ctypes.create_string_buffer(len(sealed) - 16)
    assert SODIUM.crypto_aead_chacha20poly1305_ietf_decrypt(
        out, None, None, sealed, ctypes.c_uint64(len(sealed)), extra, ctypes.c_uint64(len(extra)), nonce, key) == 0
    return out.raw


def pack_address(host, port):
    ip = ipaddress.ip_address(host).packed
    body = b"\1" + ip if len(ip) == 4 else b"\2" + struct.pack("<8H", *struct.unpack(">8H", ip))
    return body + struct.pack("<H", port)


class Token:
    def __init__(self, daemon, client_id=1, key=None, age_s=0, timeout_s=60, address=None, user_data=b""):
        key = key or bytes.fromhex((daemon.data / "key").read_text())
        self.address, self.client_key, self.server_key = address or daemon.address, os.urandom(32), os.urandom(32)
        self.preamble = VERSION + struct.pack("<Q", int(daemon.info["protocol_id"], 16))
        created_s = int(time.time()) - age_s
        created, expires, nonce = struct.pack("<Q", created_s), struct.pack("<Q", created_s + 120), os.urandom(24)
        terms = struct.pack("<iI", timeout_s, 1) + pack_address(*self.address) + self.client_key + self.server_key
        secret = (struct.pack("<Q", client_id) + terms + user_data).ljust(1008, b"\0")
        ticket = expires + nonce + seal("xchacha20poly1305", secret, self.preamble + expires, nonce, key)
        self.request = b"\0" + self.preamble + ticket
        self.bytes = (self.preamble + created + ticket + terms).ljust(2048, b"\0")

    def save(self, path):
        path.write_bytes(self.bytes)
        return path


class RawClient:
    def __init__(self, token):
        self.token, self.sequence = token, 0
        self.socket = socket.socket(socket.AF_INET6 if ":" in token.address[0] else socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.connect(token.address)
        self.socket.settimeout(0.1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, kind, body):
        self.sequence += 1
        prefix, sequence = bytes([0x80 | kind]), struct.pack("<Q", self.sequence)
        sealed = seal("chacha20poly1305", body, self.token.preamble + prefix, bytes(4) + sequence,
                      self.token.client_key)
        self.socket.send(prefix + sequence + sealed)

    def receive(self, kind):
        """The next packet's body, if it comes soon and is of that kind."""
        try:
            datagram = self.socket.recv(2000)
        except TimeoutError:
            return None
        assert len(datagram) <= 1225
        start = 1 + (datagram[0] >> 4)
        nonce = bytes(4) + datagram[1:start].ljust(8, b"\0")
        body = unseal(datagram[start:], self.token.preamble + datagram[:1], nonce, self.token.server_key)
        return body if datagram[0] & 15 == kind else None

    def connect(self):
        challenge = wait_for(lambda: self.socket.send(self.token.request) and self.receive(CHALLENGE), "a challenge")
        wait_for(lambda: self.send(RESPONSE, challenge) or self.receive(KEEP_ALIVE), "a keep-alive")
        return self

    def expect_close(self):
        """Returns the reason that the server gives."""
        def reason():
            payload = self.receive(PAYLOAD)
            return payload[2:].decode() if payload and payload[0] == 0x80 else None
        return wait_for(reason, "a close")
