"""Bits, types and values, as docs/internals/protocol.md describes them. Values have the forms that JSON gives them."""
import math
import re
import struct

import msgpack

TEXTS = {"string", "text", "name"}


class Bits:
    def __init__(self, data):
        self.whole, self.position, self.size = int.from_bytes(data, "little"), 0, 8 * len(data)

    def u(self, count):
        self.position += count
        return self.whole >> self.position - count & (1 << count) - 1

    def peek(self, count):
        return self.whole >> self.position & (1 << count) - 1

    def zeros(self, most):
        return next((count for count in range(most) if self.u(1)), most)

    def g(self, k):
        length = self.zeros(28) + k
        assert length <= 27
        return 2**length + self.u(length) - 2**k

    def rice(self, k):
        zeros = self.zeros(6)
        return (zeros << k) + (self.u(k) if zeros < 6 else self.g(k + 1))

    def number(self):
        length = self.g(3)
        return 2 ** (length - 1) + self.u(length - 1) if length else 0

    def signed(self):
        return unzigzag(self.number())

    def id(self):
        return self.g(1) << 40 | self.number()

    def bytes(self, count):
        return self.u(8 * count).to_bytes(count, "little")


def unzigzag(code):
    return -(code + 1) // 2 if code % 2 else code // 2


def id_text(number):
    return f"{number >> 40}-{number % 2**40}" if number else None


def unpack_all(data):
    unpacker = msgpack.Unpacker(strict_map_key=False)
    unpacker.feed(data)
    return list(unpacker)


def bounds_within(outer, meta):
    """(min, max, precision), each None if absent."""
    low, high, precision = outer
    if "Range" in meta:
        low, high = map(float, meta["Range"].strip("()").split(","))
    return low, high, float(meta["Precision"]) if "Precision" in meta else precision


NO_BOUNDS = (None, None, None)


def parts_of(spelling):
    """("array", "Visit"), ("map", "string", "int32"), ("fixed", "int16", 2), or the spelling alone."""
    if fixed := re.fullmatch(r"(.*)\[(\d+)\]", spelling):
        return "fixed", fixed[1], int(fixed[2])
    if generic := re.fullmatch(r"(\w+)<(.*)>", spelling):
        return (generic[1], *generic[2].split(",", 1)) if generic[1] == "map" else (generic[1], generic[2])
    return (spelling,)


def read_integer(bits, spelling, low, high):
    size, unsigned = int(re.search(r"\d+", spelling)[0]), spelling.startswith("u")
    if size > 8 and low is None:
        return bits.number() if unsigned else bits.signed()
    least = 0 if unsigned else -(2 ** (size - 1))
    greatest = least + 2**size - 1
    whole = least, greatest
    if low is not None:
        least, greatest = max(least, math.ceil(low)), min(greatest, math.floor(high))
    value = least + bits.u(max(1, (greatest - least + ((least, greatest) != whole)).bit_length()))
    return value if value <= greatest else bits.number() if unsigned else bits.signed()


def read_exact(bits, spelling):
    return struct.unpack("<f", bits.bytes(4))[0] if spelling == "float" else struct.unpack("<d", bits.bytes(8))[0]


def read_real(bits, spelling, low, high, precision):
    if not precision:
        return read_exact(bits, spelling)
    if low is None:
        steps = bits.signed()
        return read_exact(bits, spelling) if steps == 2**53 + 1 else steps * precision
    least, greatest = math.floor(low / precision + 1e-9), math.ceil(high / precision - 1e-9)
    steps = least + bits.u((greatest - least + 1).bit_length())
    return read_exact(bits, spelling) if steps > greatest else min(max(steps * precision, low), high)


class Types:
    def __init__(self, description):
        coding, (tag, version, enums, structs, _, _, classes, _) = unpack_all(description)
        assert (coding, tag, version) == (2, "troupe.types", 1)
        self.enums = {name: {value: entry for entry, _, value in entries} for name, _, _, entries in enums}
        self.structs = {name: (members, default) for name, _, members, default in structs}
        for name, members in ("tr_vec3", ("x", "y", "z")), ("tr_rotation", ("pitch", "yaw", "roll")):
            self.structs[name] = [[member, {}, "float"] for member in members], [0, 0, 0]
        self.classes = {cls[0]: cls for cls in classes}

    def from_msgpack(self, spelling, value):
        kind, *inner = parts_of(spelling)
        if kind in self.structs:
            members = self.structs[kind][0]
            return {name: self.from_msgpack(member, part) for (name, _, member), part in zip(members, value)}
        if kind in ("array", "set", "fixed"):
            return [self.from_msgpack(inner[0], item) for item in value]
        if kind == "map":
            return {key: self.from_msgpack(inner[1], item) for key, item in value.items()}
        return self.enums[kind][value] if kind in self.enums else id_text(value) if kind == "ref" else value

    def read_item(self, bits, spelling, bounds):
        kind, *inner = parts_of(spelling)
        if kind == "map":
            return self.read(bits, inner[0], NO_BOUNDS), self.read(bits, inner[1], bounds)
        return self.read(bits, inner[0], bounds)

    def read_struct(self, bits, name, bounds):
        members = self.structs[name][0]
        bits.u(0 if members else 1)
        return {key: self.read(bits, spelling, bounds_within(bounds, meta)) for key, meta, spelling in members}

    def read(self, bits, spelling, bounds):
        kind, *inner = parts_of(spelling)
        if kind in ("array", "set", "map", "fixed"):
            items = [self.read_item(bits, spelling, bounds) for _ in range(inner[1] if kind == "fixed" else bits.g(2))]
            return dict(items) if kind == "map" else items
        if kind in self.structs:
            return self.read_struct(bits, kind, bounds)
        if kind in self.enums:
            return self.enums[kind][bits.signed()]
        if kind in TEXTS:
            return bits.bytes(bits.g(4)).decode()
        if kind == "ref":
            return id_text(bits.id())
        if kind == "bool":
            return bool(bits.u(1))
        return read_real(bits, kind, *bounds) if kind in ("float", "double") else read_integer(bits, kind, *bounds[:2])
