"""What the package raises, besides TypeError and ValueError."""


class Error(Exception):
    """`status` is the C library's word for the cause, such as "denied" or "full"."""

    def __init__(self, message: str, status: str = "state") -> None:
        super().__init__(message)
        self.status = status


class RemovedError(Error):
    """The client no longer holds the actor or component: it was destroyed, or has gone out of view."""


class ClosedError(Error):
    """The connection has ended, or never began."""


class CallError(Error):
    """The server answered an RPC with a refusal, or not in time."""


class PathError(Error):
    """No path leads there. `status` is the server's word for why: "NoPath", "OffMesh" or "Limit"."""


class LoadError(Error):
    """A game module cannot be loaded."""


def for_status(status: str, message: str) -> Exception:
    if status == "type":
        return TypeError(message)
    if status in ("range", "limit"):
        return ValueError(message)
    return ClosedError(message, status) if status == "closed" else Error(message, status)
