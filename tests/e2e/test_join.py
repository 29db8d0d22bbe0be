"""troupe join and troupe token."""

import fcntl
import os
import pty
import signal
import struct
import termios
from contextlib import closing, suppress

import pytest
from harness import TROUPE, Process, assert_fails, game, run

HOSTILE = "\x1b]0;title\x07\x9b2J\u202e"
SPELT_OUT = r"\u001b]0;title\u0007\u009b2J\u202e"


@pytest.fixture(scope="module")
def shop(start_shared_daemon):
    return start_shared_daemon("--game", game("shop"), "--tick-rate", 60)


def pawn_has(player, condition, pawn=None):
    pawn = pawn or player.ready["pawn"]

    def props_if_so():
        held = player.actors.get(pawn)
        return held and condition(held["props"]) and held["props"]
    return player.wait_until(props_if_so, "a value of the pawn")


def test_a_spawn_has_every_permitted_property_and_no_other(shop):
    owner, other = shop.join("--name", "Zoë", "--client-id", 7), shop.join()
    pawn = owner.ready["pawn"]
    own, seen = owner.expect("spawn", id=pawn), other.expect("spawn", id=pawn)
    assert owner.ready["client"] == "7" and owner.events[0] == owner.ready
    assert (own["role"], own["owned"], own["props"]["pin"], own["props"]["gold"]) == ("autonomous", True, 4321, 100)
    assert (seen["role"], seen["owned"], seen["props"]["basket"]) == ("simulated", False, [])
    assert "pin" not in seen["props"]
    assert other.expect("spawn", id=owner.ready["player_state"])["props"]["player_name"] == "Zoë"

    owner.order(leave=True)
    assert owner.wait() == 0 and owner.events[-1]["event"] == "closed"
    other.expect("remove", id=pawn, reason="destroyed")


def test_calls_get_replies_and_the_servers_calls_are_printed(shop):
    player = shop.join()
    player.order(call="Buy", args={"item": "tea", "count": 2}, tag="first")
    player.order(call="Buy", id="pawn", args=["jam"], tag="second")
    assert [player.expect("reply", tag=tag)["result"] for tag in ("first", "second")] == [86, 79]
    player.expect("rpc", function="Thanked", args={"price": 7, "item": "jam"})
    assert pawn_has(player, lambda props: props["gold"] == 79)["basket"] == [
        {"item": "tea", "count": 2}, {"item": "jam", "count": 1}]


def test_input_reaches_the_pawn_and_a_short_press_is_not_lost(shop):
    player = shop.join()
    player.process.stdin.write(b'{"input": {"actions": {"Fire": true}}}\r\n\n{"input": {"actions": {"Fire": false}}}\n')
    player.order(input={"move": {"x": 0, "y": -1}, "axes": {"Throttle": -1}})
    props = pawn_has(player, lambda props: props["location"]["y"] < -0.5 and props["shots"] and props["throttle"] == -1)
    assert props["location"]["x"] == 10


def test_a_bad_command_is_explained_and_play_goes_on(shop):
    player, other = shop.join(), shop.join()
    player.expect("spawn", id=other.ready["pawn"])
    for tag, (order, cause) in enumerate([
        ({"call": "Bay"}, "did you mean Buy"),
        ({"call": "Buy"}, "item"),
        ({"call": "Buy", "args": ["tea", 11]}, "count"),
        ({"call": "Buy", "args": ["tea", 1, 1]}, "takes 2"),
        ({"call": "Buy", "args": ["tea"], "id": other.ready["pawn"]}, "Buy"),
        ({"call": "Thanked", "args": [1, "tea"], "id": "pawn"}, "Thanked"),
        ({"input": {"actions": {"Fly": True}}}, "Fire;Wave"),
        ({"input": {"mvoe": {}}}, "mvoe"),
        ({"network": {"loss": 101}}, "loss"),
        ({"dance": True}, "a command is"),
    ]):
        player.order(**order, tag=tag)
        assert cause in player.expect("error", tag=tag)["message"]
    player.process.stdin.write(b"{not json\n" + b"x" * 2_000_000 + b"\n")
    player.order(call="Buy", args=["tea"])
    assert player.expect("reply")["result"] == 93
    assert [error["status"] for error in player.find("error")[-2:]] == ["invalid", "limit"]


def test_it_keeps_running_when_its_input_ends(shop):
    result = shop.troupe("join", "--json", "--seconds", 0.3, input='{"stats": true}')
    assert result.returncode == 0
    assert '"event":"stats"' in result.stdout and '"event":"closed"' in result.stdout.splitlines()[-1]


def test_a_kick_is_a_failure_and_its_reason_cannot_drive_the_terminal(shop):
    player = shop.join("--rejoin")
    player.order(call="Say", args=[HOSTILE])
    player.expect("rpc", function="Said", args={"text": HOSTILE})
    player.order(call="Steal", args=["hungry" + HOSTILE])
    assert player.wait() == 1
    assert player.expect("closed")["code"] == "kicked" and "hungry" in player.stderr
    assert not set("\x1b\x07\x9b\u202e") & set(player.stdout + player.stderr)


class Terminal(Process):
    """troupe join in the foreground of a pseudo-terminal."""

    def __init__(self, data):
        self.keys, self.device = pty.openpty()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("HHHH", 30, 120, 0, 0))
        os.set_blocking(self.keys, False)
        self.bytes = b""
        super().__init__(TROUPE, "join", "--data", data, env={"TERM": "xterm"}, stdin=self.device, stdout=self.device,
                         start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def read(self):
        """It stops playing while its output is left unread."""
        with suppress(BlockingIOError):
            while True:
                self.bytes += os.read(self.keys, 65536)
        return self.bytes

    def expect(self, text):
        self.wait_until(lambda: text.encode() in self.read(), repr(text))

    def close(self):
        super().close()
        os.close(self.keys)
        os.close(self.device)


def test_it_is_playable_on_a_terminal_and_leaves_that_as_it_was(shop):
    other = shop.join()
    with closing(Terminal(shop.data)) as terminal:
        terminal.expect("gold 100")
        os.write(terminal.keys, b" :Say two words\r:Buy tea 3\r")
        terminal.expect("result=79")
        pawn = other.expect("rpc", args={"text": "two words"})["id"]

        def has_moved_while_a_key_repeats(props):
            terminal.read()
            os.write(terminal.keys, b"\x1b[A")
            return props["location"]["y"] > 0 and props["shots"]
        pawn_has(other, has_moved_while_a_key_repeats, pawn)

        other.order(call="Say", args=[HOSTILE])
        terminal.expect(SPELT_OUT)
        os.write(terminal.keys, b"q")
        terminal.expect("closed")
        assert terminal.wait() == 0
        assert not any(part.encode() in terminal.bytes for part in ("\x1b]", "\x07", "\x9b", "\u202e"))
        assert b"\x1b[?1049l" in terminal.bytes and termios.tcgetattr(terminal.device)[3] & termios.ECHO


def test_it_rejoins_a_restarted_server_under_the_same_client_id(start_daemon):
    first = start_daemon("--game", game("shop"))
    stayer, leaver = first.join("--rejoin"), first.join()
    assert first.stop() == 0
    assert leaver.wait() == 0 and leaver.expect("closed")["code"] == "shutdown"
    stayer.expect("remove", id=stayer.ready["pawn"], reason="disconnected")

    lost_at = stayer.events.index(stayer.expect("rejoining"))
    start_daemon("--game", game("shop"), data=first.data)
    assert stayer.expect("ready", after=lost_at)["client"] == stayer.ready["client"]
    stayer.order(call="Buy", args=["tea"])
    assert stayer.expect("reply")["status"] == "ok"
    assert stayer.stop(signal.SIGINT) == 0


def test_it_rejoins_after_a_timeout_and_gets_its_pawn_back(start_daemon):
    daemon = start_daemon("--game", game("shop"), "--set", "net.timeout=2")
    player = daemon.join("--rejoin")
    player.order(network={"loss": 100})
    lost = player.expect("rejoining")
    assert lost["code"] == "timeout"
    player.order(network={"loss": 0})
    assert player.expect("ready", after=player.events.index(lost))["pawn"] == player.ready["pawn"]


@pytest.mark.parametrize("form", [(), ("--raw",)])
def test_a_token_joins_from_a_file_that_only_its_owner_can_read(shop, tmp_path, form):
    path = tmp_path / "token"
    assert shop.troupe("token", "--client-id", 2**64 - 1, "--out", path, *form).returncode == 0
    assert path.stat().st_mode & 0o077 == 0
    assert shop.join("--token", path).ready["client"] == str(2**64 - 1)


def test_mistakes_get_one_line_and_the_right_status(tmp_path):
    (tmp_path / "token").write_text("not a token")
    assert_fails(run(TROUPE, "jion"), 2, "did you mean join")
    assert_fails(run(TROUPE, "join", "--second", 1), 2, "did you mean --seconds")
    assert_fails(run(TROUPE, "join", "--seconds"), 2, "needs a value")
    assert_fails(run(TROUPE, "join", "--loss", "lots"), 2, "--loss", "0 to 100")
    assert_fails(run(TROUPE, "join", "--token", "a", "--data", "b"), 2, "--token")
    assert_fails(run(TROUPE, "token", "--client-id", -1), 2, "--client-id", "1 to 2^64 - 1")
    assert_fails(run(TROUPE, "join", "--data", tmp_path), 1, "server.json", "is trouped running")
    assert_fails(run(TROUPE, "join", "--token", tmp_path / "token"), 1, tmp_path / "token")
    assert_fails(run(TROUPE, "join", "--token", tmp_path / "absent"), 1, "No such file")


@pytest.mark.parametrize("command", ["join", "bots", "token", "schema"])
def test_a_command_is_listed_and_has_help(command):
    assert f"  {command} " in run(TROUPE, "--help").stdout
    result = run(TROUPE, command, "--help")
    assert result.returncode == 0 and f"troupe {command}" in result.stdout
