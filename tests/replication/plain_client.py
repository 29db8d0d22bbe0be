"""The reading half of a client, written from docs/internals/protocol.md and docs/internals/transport.md.
It shares no code with the product, and covers what the recorded conversation uses:
not delegates, class references or one-ended ranges."""
import collections
import copy
import io
import math
import pathlib
import re

from plain_values import NO_BOUNDS, TEXTS, Bits, Types, bounds_within, id_text, parts_of, unpack_all, unzigzag

Field = collections.namedtuple("Field", "path spelling bounds condition")
POSE_FORMS = "unchanged", "planar", "spatial", "absolute"
REASONS = "destroyed", "irrelevant", "torn_off", "left_world"
Coding = collections.namedtuple("Coding", "length_order angle_order turning marked spatial terse "
                                          "steered packed_lengths packed_turns")
MANUAL = (pathlib.Path(__file__).parents[2] / "docs/internals/protocol.md").read_text()
TRIPLES = {code: numbers for numbers, code in re.findall(r"(\d{3}|escape) `([01]+)`", MANUAL)}


def divide(a, b):
    return a // b if a >= 0 else -(-a // b)


def signed_angle(parts, turn):
    return (parts + turn // 2) % turn - turn // 2


def corrected(fine, number):
    nearest = fine + 2**15 >> 16
    return nearest + unzigzag(number) * (-1 if fine > nearest << 16 else 1)


def find_bends(pitch, changes, turn, age, span):
    def cosine(angle):
        return (2**20 - angle**2) * 1024 // (2**20 + angle**2 // 4)

    t = max(-1024, min(divide(signed_angle(pitch, turn) * 4096, turn), 1024))
    c, s = max(cosine(t), 64), cosine(1024 - abs(t)) * (-1 if t < 0 else 1)
    p, y, r = changes
    return [divide(divide(16 * n, turn) * 22 * age * (age + span), 7 * span**2 * d)
            for n, d in ((y * r * c, 1024), (p * (y * s - 1024 * r), c), (p * (r * s - 1024 * y), c))]


def varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 | varint(stream) << 7


def split_packet(payload):
    """Its reliable frames, as (offset, bytes), and its body."""
    stream, frames = io.BytesIO(payload), []
    flags = stream.read(1)[0]
    for is_long in flags & 0x20, flags & 0x40:
        varint(stream) if is_long else stream.read(2)
    for is_present in flags & 0x08, flags & 0x10:
        is_present and varint(stream)
    if flags & 0x04 and varint(stream) % 2:
        stream.read(stream.read(1)[0])
    more = flags & 0x02
    while more:
        head = varint(stream)
        assert head & 1, "the recording has no unreliable messages"
        frames.append((varint(stream), stream.read(head // 4)))
        more = head & 2
    return frames, stream.read()


class Class:
    def __init__(self, types, name):
        line = [types.classes[name]]
        while line[0][2] in types.classes:
            line.insert(0, types.classes[line[0][2]])
        meta = {key: value for cls in line for key, value in cls[1].items()}
        properties = [prop for cls in line for prop in cls[3]]
        self.name, self.types = name, types
        self.replicates = "Replicated" in meta or any((c[3] or c[4]) and "ReplicationBase" not in c[1] for c in line)
        self.precision, self.angle_bits = float(meta.get("LocationPrecision", 0.01)), int(meta.get("RotationBits", 12))
        self.rpcs = sorted({function[0]: function[3] for cls in line for function in cls[4]}.items())
        self.defaults = {p[0]: types.from_msgpack(p[2], value) for p, value in zip(properties, line[-1][5])}
        self.pose = {meta["NetMotion"]: key for key, meta, _ in properties if "NetMotion" in meta}
        self.fields = []
        for key, meta, spelling in properties:
            if "NetMotion" not in meta:
                self.flatten(Field((key,), spelling, bounds_within(NO_BOUNDS, meta), meta.get("Condition")))

    def flatten(self, field):
        kind, *inner = parts_of(field.spelling)
        if kind in self.types.structs:
            for key, meta, spelling in self.types.structs[kind][0]:
                bounds = bounds_within(field.bounds, meta)
                self.flatten(Field((*field.path, key), spelling, bounds, field.condition))
        elif kind == "fixed" and inner[1] <= 8:
            for index in range(inner[1]):
                self.flatten(field._replace(path=(*field.path, index), spelling=inner[0]))
        else:
            self.fields.append(field)


def holder_of(values, path):
    return holder_of(values[path[0]], path[1:]) if len(path) > 1 else values


def read_keys(bits):
    key = 0
    for _ in range(bits.g(0)):
        if bits.u(1):
            key += 2**20
        else:
            shift = bits.u(6)
            key += (2 * bits.number() + 1) * 2**shift
        yield key


class Replica:
    def __init__(self, number, cls, used):
        self.id, self.cls, self.used, self.props = number, cls, used, copy.deepcopy(cls.defaults)
        self.tick, self.is_owner, self.poses, self.items = 0, False, [], {}

    def read_triple(self, bits, is_packed, read_one):
        word = ""
        while is_packed and word not in TRIPLES:
            word += str(bits.u(1))
        if is_packed:
            self.used.add("triple escaped" if TRIPLES[word] == "escape" else "triple packed")
        return [int(it) for it in TRIPLES[word]] if is_packed and TRIPLES[word] != "escape" else [*map(read_one, "012")]

    def read_numbers(self, bits, form, age, span, coding):
        """Those of x, y and z, and of pitch, yaw and roll."""
        def length(_=None):
            return bits.rice(coding.length_order if span else age.bit_length() + 3)

        def turn(place="0"):
            if not coding.marked and (place == "0" or coding.spatial):
                return bits.rice(coding.angle_order)
            return bits.u(1) and bits.rice(coding.angle_order) + 1

        if form == "planar":
            return [length(), length(), 0], [0, turn(), 0]
        lengths = self.read_triple(bits, coding.packed_lengths and span, length)
        yaw, pitch, roll = self.read_triple(bits, coding.packed_turns, turn)
        return lengths, [pitch, yaw, roll]

    def read_residual(self, bits, form, tick, age, span, coding):
        def pose_at(when):
            return next(pose for at, pose in reversed(self.poses) if at <= when)

        self.used.add(f"turning {coding.turning}")
        lengths, turns = self.read_numbers(bits, form, age, span, coding)
        newer, older, turn = pose_at(tick - age), pose_at(tick - age - span), 2**self.cls.angle_bits
        ratio = span and 2**16 * age // span
        changes = [signed_angle(a - b, turn) for a, b in zip(newer[3:], older[3:])]
        bends = find_bends(newer[3], changes, turn, age, span) if coding.turning == "rigid" and span else (0, 0, 0)
        spin = [0 if coding.turning == "none" else change * ratio + 4096 * bend for change, bend in zip(changes, bends)]
        angles = [(a + corrected(fine, number)) % turn for a, fine, number in zip(newer[3:], spin, turns)]
        x, y, z = ((a - b) * ratio for a, b in zip(newer, older[:3]))
        if coding.steered and span:
            self.used.add("steering")
            since = signed_angle(angles[1] - newer[4], turn)
            sine = (changes[1] * (12868 * (span - 1) // span) + since * (12868 * (age + 1) // age)) // turn
            sine = max(-4096, min(sine, 4096))
            cosine = 4096 - (sine * sine >> 13)
            x, y = x * cosine - y * sine >> 12, y * cosine + x * sine >> 12
        return [a + corrected(fine, number) for a, fine, number in zip(newer, (x, y, z), lengths)] + angles

    def read_pose(self, bits, form, tick, baseline):
        self.used.add(f"pose {form}")
        if form == "unchanged":
            return
        if form == "absolute":
            pose = [bits.signed() for _ in "xyz"] + [bits.u(1) and bits.u(self.cls.angle_bits) for _ in "pyr"]
        else:
            pose = self.read_residual(bits, form, tick, *baseline)
        self.poses = self.poses[-31:] + [(tick, pose)]
        degrees = [180 - (180 - 360 * parts / 2**self.cls.angle_bits) % 360 for parts in pose[3:]]
        self.props[self.cls.pose["Location"]] = dict(zip("xyz", (steps * self.cls.precision for steps in pose)))
        self.props[self.cls.pose["Rotation"]] = dict(zip(("pitch", "yaw", "roll"), degrees))

    def read_items(self, bits, field, is_delta):
        items, size = self.items.get(field, {}) if is_delta else {}, 0
        for key in read_keys(bits) if is_delta else ():
            items.pop(key, None)
        for key in read_keys(bits):
            size = size if bits.u(1) else bits.g(1)
            items[key] = self.cls.types.read_item(Bits(bits.bytes(size)), field.spelling, field.bounds)
        self.items[field] = items
        ordered = [items[key] for key in sorted(items)]
        return dict(ordered) if field.spelling.startswith("map<") else ordered

    def read_value(self, bits, field):
        if field.spelling not in TEXTS and parts_of(field.spelling)[0] not in ("array", "map", "set", "fixed"):
            return self.cls.types.read(bits, field.spelling, field.bounds)
        form = ("whole", "items", "delta", "streamed")[bits.u(2)]
        self.used.add(f"value {form}")
        if form == "streamed":
            return holder_of(self.props, field.path)[field.path[-1]]
        if form != "whole":
            return self.read_items(bits, field, form == "delta")
        whole = bits.bytes(bits.g(4))
        self.items.pop(field, None)
        return whole.decode() if field.spelling in TEXTS else self.cls.types.read(Bits(whole), *field[1:3])

    def store(self, field, value):
        holder_of(self.props, field.path)[field.path[-1]] = value

    def read_field_list(self, bits):
        values, index = {}, -1
        while step := bits.g(1):
            index += step
            values[self.cls.fields[index]] = self.read_value(bits, self.cls.fields[index])
        return values

    def read_update(self, bits, tick, baseline, is_usual=False):
        usual = "spatial" if baseline and baseline[2].spatial else "planar"
        is_usual = is_usual or bits.u(1)
        form, has_fields = (usual, False) if is_usual else (POSE_FORMS[bits.u(2)], bits.u(1))
        if is_usual and baseline[2].terse and bits.peek(3) == 0:
            self.used.add("header stuffed")
            bits.u(1)
        self.read_pose(bits, form, tick, baseline)
        for field, value in self.read_field_list(bits).items() if has_fields else ():
            self.store(field, value)
        self.tick = tick

    def read_state(self, bits, tick):
        self.is_owner = bits.u(5) & 1
        self.read_pose(bits, "absolute" if self.cls.pose else "unchanged", tick, None)
        listed = self.read_field_list(bits)
        for field in self.cls.fields:
            if self.tick and field.condition in ("InitialOnly", "" if self.is_owner else "InitialOrOwner"):
                continue
            if field not in listed:
                self.items.pop(field, None)
            self.store(field, listed.get(field, holder_of(self.cls.defaults, field.path)[field.path[-1]]))
        self.tick = tick


class Client:
    def __init__(self):
        self.reliable, self.taken, self.tick = {}, 0, 0
        self.channels, self.slots = {}, {}
        self.events, self.replies, self.player = [], [], None
        self.used = set()  # the parts of the format that were met

    def receive(self, payload):
        frames, body = split_packet(payload)
        if body:
            bits = Bits(body)
            tick = self.tick + (bits.u(16) - self.tick + 2**15) % 2**16 - 2**15
            if len(body) > 2 and tick < self.tick:
                return
            self.tick = max(tick, self.tick)
            self.read_records(bits)
        for offset, data in frames:
            self.reliable.update(enumerate(data, offset))
        while self.take_message():
            pass

    def take_message(self):
        ready = bytearray()
        while self.taken + len(ready) in self.reliable:
            ready.append(self.reliable[self.taken + len(ready)])
        stream = io.BytesIO(ready)
        size = varint(stream) if ready else 1
        message = stream.read(size)
        if len(message) < size or not self.handle(message[0], unpack_all(message[1:])):
            return False
        self.taken += stream.tell()
        return True

    def handle(self, kind, values):
        """False if it must wait."""
        if kind == 2:
            self.tick, self.types = values[2], Types(values[3])
            classes = (Class(self.types, name) for name in sorted(self.types.classes))
            self.classes = [cls for cls in classes if cls.replicates]
        elif kind == 4:
            self.player = [id_text(number) for number in values]
        elif kind in (5, 6):
            replica = next((it for it in self.channels.values() if it.id == values[0]), None)
            if values[0] and (not replica or replica.tick < values[1]):
                return False
            self.run(replica, values[2], values[4]) if kind == 5 else self.replies.append(values[2:])
        return True

    def run(self, replica, index, arguments):
        name, parameters = replica.cls.rpcs[index]
        args = {it[0]: self.types.from_msgpack(it[2], value) for it, value in zip(parameters, arguments)}
        self.events.append({"event": "rpc", "id": id_text(replica.id), "function": name, "args": args})

    def read_records(self, bits):
        channel, baseline, codings = -1, None, {}
        while bits.size - bits.position >= 8 or bits.peek(8):
            is_terse = baseline and baseline[2].terse
            if is_terse and bits.peek(3) != 0b100:
                self.used.add("header terse")
                channel += 1
                self.channels[channel].read_update(bits, self.tick, baseline, True)
                continue
            bits.u(3 if is_terse else 0)
            kind = ("next", "update", "full", "remove", "fragment")[bits.zeros(5)]
            self.used.add(f"record {kind}")
            if kind == "next":
                channel += 2 + bits.g(0) if is_terse else 1
            elif kind != "fragment":
                channel += 1 + bits.g(1)
            if kind == "update" and bits.u(1):
                age, span = bits.g(0) + 1, bits.g(1)
                if age not in codings:
                    codings[age] = Coding(bits.g(1), bits.g(1), ("none", "steady", "rigid")[bits.u(2)],
                                          *(bits.u(1) for _ in range(6)))
                baseline = age, span, codings[age]
            if kind == "fragment":
                self.read_fragment(bits)
            elif kind == "full":
                self.read_full(bits, channel, self.tick)
            elif kind == "remove":
                self.remove(channel, REASONS[bits.u(2)])
            else:
                skips = kind == "next" and is_terse
                self.used.add("header skip" if skips else "header plain")
                self.channels[channel].read_update(bits, self.tick, baseline, skips)

    def read_full(self, bits, channel, tick):
        fresh = Replica(bits.id(), self.classes[bits.g(3)], self.used)
        self.channels.setdefault(channel, fresh).read_state(bits, tick)

    def remove(self, channel, reason):
        if channel in self.channels:
            self.events.append({"event": "remove", "id": id_text(self.channels.pop(channel).id), "reason": reason})

    def read_fragment(self, bits):
        slot, serial, channel, size, index = bits.u(5), bits.u(32), bits.g(4), bits.number(), bits.number()
        bits.u(-bits.position % 8)
        fragments = self.slots.setdefault((slot, serial), {})
        is_new = index not in fragments
        fragments[index] = bits.bytes(min(1024, size - 1024 * index))
        if is_new and len(fragments) == math.ceil(size / 1024):
            self.apply_transfer(Bits(b"".join(fragments[at] for at in sorted(fragments))), channel)

    def apply_transfer(self, bits, channel):
        kind = ("update", "full", "field")[bits.u(2)]
        self.used.add(f"transfer {kind}")
        if kind == "full":
            self.read_full(bits, channel, bits.number())
        elif kind == "update":
            self.channels[channel].read_update(bits, bits.number(), None)
        else:
            replica = self.channels[channel]
            field = replica.cls.fields[bits.g(4)]
            replica.store(field, replica.read_value(bits, field))
