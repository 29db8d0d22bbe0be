"""<troupe/flat.h> over the library's own socket, as a binding with a foreign function interface would use it."""

import ctypes

import msgpack
import pytest
from harness import BUILD, ROOT, game, wait_for

pytestmark = pytest.mark.skipif(BUILD != ROOT / "build", reason="Python cannot load a library with sanitizers")

CLASS, PLAYER, SPAWN, REMOVE, CALL, REPLY = 5, 6, 7, 10, 11, 12
OK, INVALID, TYPE, NOT_FOUND, STATE = 0, 1, 2, 4, 9


class Flat:
    def __init__(self):
        self.library, self.events = ctypes.CDLL(str(BUILD / "lib/libtroupe-client.so")), []
        self.library.tr_flat_create.restype = self.library.tr_flat_output.restype = ctypes.c_void_p
        self.library.tr_flat_error.restype = ctypes.c_char_p
        self.flat = ctypes.c_void_p(self.library.tr_flat_create(0, True))

    def __getattr__(self, name):
        return lambda *args: getattr(self.library, f"tr_flat_{name}")(self.flat, *args)

    def expect(self, kind, where=lambda *fields: True):
        def probe():
            assert self.poll() == OK
            size, unpacker = self.take_events(), msgpack.Unpacker(strict_map_key=False)
            unpacker.feed(ctypes.string_at(self.output(), size))
            self.events += unpacker
            return next((event[1:] for event in self.events if event[0] == kind and where(*event[1:])), None)
        return wait_for(probe, f"an event of kind {kind}")


def packed(value):
    return msgpack.packb(value), len(msgpack.packb(value))


def test_a_binding_plays_through_handles_and_events_and_no_misuse_crashes(start_daemon):
    flat = Flat()
    assert [flat.poll(), flat.set_jump(True), flat.call(1, 0, *packed([]), 0)] == [STATE, STATE, NOT_FOUND]
    assert flat.connect(None, 9) == INVALID and b"token" in flat.error()
    token = start_daemon("--game", game("gallery")).troupe("token").stdout.encode()
    assert [flat.connect(token, len(token)), flat.connect(token, len(token))] == [OK, STATE]

    pawn = flat.expect(PLAYER)[2]
    slots = {function[0]: slot for slot, function in enumerate(flat.expect(CLASS, lambda *it: it[1] == "Visitor")[4])}
    assert flat.call(pawn, slots["Measure"], *packed(["four"]), 77) == OK
    assert flat.expect(REPLY) == [77, "ok", 4]
    assert flat.call(pawn, slots["Count"], *packed([None]), 78) == OK
    assert flat.expect(REPLY, lambda *it: it[0] == 78) == [78, "ok", 1], "nil is the parameter's default"
    assert [flat.call(pawn, 999, *packed([]), 0), flat.call(pawn, slots["Measure"], b"\xc1", 1, 0),
            flat.call(pawn, slots["Measure"], *packed([4]), 0), flat.render_value(pawn, 999)] == [
                NOT_FOUND, INVALID, TYPE, 0]

    assert flat.call(pawn, slots["Quiz"], *packed([21]), 0) == OK
    number = flat.expect(CALL, lambda *it: it[:3] == (pawn, slots["Double"], [21]))[3]
    assert [flat.reply(number, OK, *packed(answer)) for answer in ("no", 42, 42)] == [TYPE, OK, NOT_FOUND]

    assert flat.call(pawn, slots["Carve"], *packed([]), 0) == OK
    bust_class = flat.expect(CLASS, lambda *it: it[1] == "Bust")[0]
    bust, place = flat.expect(SPAWN, lambda *it: it[1] == bust_class)[0], (ctypes.c_double * 9)()
    assert flat.render_transform(bust, place) & 0xff and place[2] == 2
    assert flat.call(pawn, slots["Smash"], *packed([]), 0) == OK
    assert flat.expect(REMOVE) == [bust, "destroyed"]
    assert not flat.render_transform(bust, place) & 0xff and b"removed" in flat.error()
    flat.destroy()
