"""A UDP relay on loopback for one client, which stands in for its NAT."""

import select
import socket
import threading


def bound_socket(host):
    opened = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    opened.bind((host, 0))
    return opened


class Relay:
    def __init__(self, server=None):
        self.server, self.drops, self.dropped = server, lambda datagram: False, 0
        self._front, self._backs = bound_socket("127.0.0.1"), [bound_socket("127.0.0.1")]
        self.address, self._client, self._running = self._front.getsockname(), None, True
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        for opened in (self._front, *self._backs):
            opened.close()

    def rebind(self, host):
        """The server sees the client at a new port of that loopback address, and the old one goes dead."""
        self._backs.append(bound_socket(host))

    def _run(self):
        while self._running:
            back = self._backs[-1]
            for readable in select.select([self._front, back], [], [], 0.02)[0]:
                datagram, sender = readable.recvfrom(2000)
                if self.drops(datagram):
                    self.dropped += 1
                elif readable is back:
                    self._front.sendto(datagram, self._client)
                else:
                    self._client = sender
                    back.sendto(datagram, self.server)
