"""`troupe level import` on Tiled's maps. Tiles are 16 pixels, which become a metre."""

import base64
import gzip
import json
import struct
import zlib

import pytest

from harness import assert_fails
from level_files import bounds, imported, top_at, try_import

FLIP_X, FLIP_Y, SWAP, TURN_HEXAGON = 1 << 31, 1 << 30, 1 << 29, 1 << 28
CELLS = [1, 1, 0, 1, 1 | FLIP_X | TURN_HEXAGON, 1, 0, 0, 0, 1, 1, 1]
WALLS = ["##.#", "##..", ".###"]
CORNER = {"x": 0, "y": 0, "width": 8, "height": 4}
TILESET = {"name": "set", "tilewidth": 16, "tileheight": 16, "tiles": [
    {"id": 1, "objectgroup": {"objects": [CORNER]}},
    {"id": 2, "properties": [{"name": "collides", "type": "bool", "value": True}]},
    {"id": 3, "type": "Chest", "properties": [{"name": "gold", "type": "int", "value": 5}]},
    {"id": 4, "imagewidth": 16, "imageheight": 32, "objectgroup": {"objects": [CORNER]}},
]}


def write_map(folder, *layers, **members):
    path = folder / "map.tmj"
    path.write_text(json.dumps({"type": "map", "orientation": "orthogonal", "tilewidth": 16, "tileheight": 16,
                                "tilesets": [TILESET | {"firstgid": 1}], "layers": layers} | members))
    return path


def tiles(data=CELLS, name="Collision", width=4, height=3, **members):
    return {"type": "tilelayer", "name": name, "width": width, "height": height, "data": data} | members


def objects(*listed, name="things", **members):
    return {"type": "objectgroup", "name": name, "objects": listed} | members


def properties(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def picture(level, left=0, top=0):
    walls = level.triangles()
    return ["".join("#" if top_at(walls, left + x + 0.5, top - y - 0.5) == 3 else "." for x in range(4))
            for y in range(3)]


def packed(compress=bytes):
    return base64.b64encode(compress(struct.pack("<12I", *CELLS))).decode()


def zstd(data):
    """A frame of one raw block."""
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + (len(data) << 3 | 1).to_bytes(3, "little") + data


@pytest.mark.parametrize("layer", [
    tiles(),
    tiles(packed(), encoding="base64", compression=""),
    tiles(packed(zlib.compress), encoding="base64", compression="zlib"),
    tiles(packed(gzip.compress), encoding="base64", compression="gzip"),
    tiles(packed(zstd), encoding="base64", compression="zstd"),
    tiles(name="rocks", visible=False, properties=properties(collision=True)),
    tiles(name="rocks", properties={"Collision": "yes"}),
    {"type": "group", "name": "collisions", "layers": [tiles(name="rocks")]},
    tiles([gid and 3 for gid in CELLS], name="ground"),
], ids=["csv", "base64", "zlib", "gzip", "zstd", "property", "old property", "group", "tile's property"])
def test_every_way_to_store_and_mark_walls_gives_the_same_ones(tmp_path, layer):
    level = imported(write_map(tmp_path, tiles([1] * 12, name="grass"), layer))
    assert picture(level) == WALLS and bounds(level.triangles()) == [0, -3, 0, 4, 0, 3]
    assert len(level.triangles()) == 3 * 12, "neighbours are merged into rectangles"


def test_an_infinite_maps_chunks_and_nested_offsets_add_up(tmp_path):
    layer = {"type": "tilelayer", "name": "collision", "offsetx": 16, "startx": -16, "chunks": [
        {"x": -16, "y": -32, "width": 4, "height": 3, "data": CELLS},
        {"x": 0, "y": 0, "width": 4, "height": 3, "data": CELLS}]}
    group = {"type": "group", "offsetx": 8, "offsety": 32, "layers": [layer]}
    level = imported(write_map(tmp_path, group, infinite=True))
    assert picture(level, -14.5, 30) == picture(level, 1.5, -2) == WALLS


@pytest.mark.parametrize("gid, box", [
    (2, [0, -0.25, 0.5, 0]), (2 | FLIP_X, [0.5, -0.25, 1, 0]), (2 | FLIP_Y, [0, -1, 0.5, -0.75]),
    (2 | SWAP, [0, -0.5, 0.25, 0]), (2 | SWAP | FLIP_X, [0.75, -0.5, 1, 0]), (2 | SWAP | FLIP_Y, [0, -1, 0.25, -0.5]),
    (5, [0, 0.75, 0.5, 1]), (5 | SWAP | FLIP_X, [1.75, -0.5, 2, 0]),
])
def test_a_tiles_own_shape_follows_its_flips_on_any_layer(tmp_path, gid, box):
    level = imported(write_map(tmp_path, tiles([gid], "ground", 1, 1),
                               tiles([0, gid], "roofs", 2, 1, properties=properties(collision=False))))
    assert bounds(level.triangles()) == [*box[:2], 0, *box[2:], 3]


def test_objects_on_a_collision_layer_are_walls_of_their_shape(tmp_path):
    notch = [{"x": x, "y": y} for x, y in ((0, 0), (48, 0), (48, 48), (32, 48), (32, 16), (16, 16), (16, 48), (0, 48))]
    level = imported(write_map(tmp_path, objects(
        {"x": 16, "y": 0, "width": 32, "height": 16, "rotation": 90},
        {"x": 160, "y": 0, "width": 64, "height": 32, "ellipse": True, "properties": properties(wall_height="0,5")},
        {"x": 320, "y": 0, "polygon": notch, "properties": properties(elevation=1)},
        {"x": 480, "y": 0, "polyline": [{"x": 0, "y": 0}, {"x": 16, "y": 160}]},
        {"x": 999, "y": 0, "point": True}, name="collision")), "--tile-size", 2, "--wall-height", 4)
    walls = level.triangles()
    probes = {(1, -3.8): 4, (3, -1): None, (24, -2): 0.5, (20.3, -0.3): None, (41, -5): 5, (43, -5): None, (43, -1): 5}
    assert {at: top_at(walls, *at) for at in probes} == probes
    assert bounds(walls) == [0, -20, 0, 62, 0, 5]


def test_objects_with_a_class_are_actors_at_their_middle(tmp_path):
    level = imported(write_map(tmp_path, objects(
        {"id": 1, "name": "gate", "type": "Door", "x": 16, "y": 0, "width": 32, "height": 8, "rotation": 90,
         "properties": [*properties(collision=True), {"name": "tint", "type": "color", "value": "#80ff0000"}]},
        {"id": 2, "class": "Lever", "x": 8, "y": 24, "point": True, "properties": [
            {"name": "opens", "type": "object", "value": 1}, {"name": "spare", "type": "object", "value": 0},
            {"name": "stats", "type": "class", "value": {"hp": 3}}, *properties(elevation=1.5)]},
        {"id": 3, "name": "loot", "gid": 4, "x": 32, "y": 32, "width": 32, "height": 32},
        {"id": 4, "name": "loot", "gid": 4, "x": 0, "y": 0, "properties": properties(gold=9)},
        offsetx=160), properties=properties(game_mode="Rules")))
    assert {name: (actor["class"], level.location(name)) for name, actor in level.actors.items()} == {
        "gate": ("Door", (10.75, -1, 0)), "#2": ("Lever", (10.5, -1.5, 1.5)),
        "loot#3": ("Chest", (13, -1, 0)), "loot#4": ("Chest", (10.5, 0.5, 0))}
    gate, lever, first, second = (actor["props"] for actor in level.actors.values())
    assert (gate["tint"], gate["rotation"], first["gold"], second["gold"]) == ("#ff000080", {"yaw": -90}, 5, 9)
    assert (lever["opens"], lever["stats"], "spare" in lever) == ("gate", {"hp": 3}, False)
    assert bounds(level.triangles()) == bounds(level.triangles("gate")) == [10.5, -2, 0, 11, 0, 3]
    assert level.json["game_mode"] == "Rules"


TSX = """<?xml version="1.0" encoding="UTF-8"?>
<tileset name="set" tilewidth="16" tileheight="16"><image source="set.png" width="64" height="64"/>
 <tile id="1"><objectgroup><object x="0" y="0"><polygon points="0,0 8,0 8,4 0,4"/></object></objectgroup></tile>
 <tile id="3" type="Chest"><properties><property name="gold" type="int" value="5"/></properties></tile>
</tileset>"""
TX = """<template><tileset firstgid="11" source="set.tsx"/><object name="box" gid="14" width="16" height="16">
 <properties><property name="note">two
lines</property><property name="locked" type="bool" value="true"/></properties></object></template>"""
TEMPLATE = {"tileset": {"firstgid": 11, "source": "set.tsj"}, "object": {
    "name": "box", "gid": 14, "width": 16, "height": 16, "properties": properties(note="two\nlines", locked=True)}}
TMX = """<map orientation="orthogonal" tilewidth="16" tileheight="16"><tileset firstgid="7" source="parts/set.tsx"/>
 <layer name="ground" width="1" height="1"><data encoding="csv">\n8\n</data></layer>
 <objectgroup><object id="1" template="parts/chest.tx" x="32" y="32">
  <properties><property name="locked" type="bool" value="false"/></properties></object></objectgroup></map>"""


def test_tilesets_and_templates_in_files_of_their_own_are_read_as_json_or_xml(tmp_path):
    (tmp_path / "parts").mkdir()
    for name, text in {"set.tsx": TSX, "chest.tx": TX, "set.tsj": json.dumps(TILESET), "chest.tj": json.dumps(TEMPLATE),
                       "../map.tmx": TMX}.items():
        (tmp_path / "parts" / name).write_text(text)
    levels = [imported(tmp_path / "map.tmx", out=tmp_path / "xml.json")]
    for tileset, template in (("set.tsx", "chest.tx"), ("set.tsj", "chest.tj")):
        chest = {"id": 1, "template": f"parts/{template}", "x": 32, "y": 32, "properties": properties(locked=False)}
        levels.append(imported(write_map(tmp_path, tiles([8], "ground", 1, 1), objects(chest), tilesets=[
            {"firstgid": 1, "source": "unused.tsx"}, {"firstgid": 7, "source": f"parts/{tileset}"}]),
            out=tmp_path / f"{tileset}.json"))
    assert [bounds(level.triangles()) for level in levels] == [[0, -0.25, 0, 0.5, 0, 3]] * 3
    assert levels[0].actors == levels[1].actors == levels[2].actors
    assert levels[0].actors["box"] == {"class": "Chest", "name": "box", "source": "box#1", "props": {
        "gold": 5, "note": "two\nlines", "locked": False, "location": {"x": 2.5, "y": -1.5, "z": 0}}}


def test_a_fault_is_refused_with_its_layer_or_object_and_its_cause(tmp_path):
    folder = tmp_path / "maps"
    folder.mkdir()
    (tmp_path / "set.tsx").write_text(TSX)
    (folder / "entities.tsx").write_text('<!DOCTYPE t [<!ENTITY a "aaaa">]><tileset name="&a;"/>')
    bomb = base64.b64encode(zlib.compress(bytes(1 << 20))).decode()
    link = {"id": 7, "type": "Lever", "properties": [{"name": "opens", "type": "object", "value": 9}]}
    for layer, members, parts in (
        (tiles(), {"orientation": "isometric"}, ["only orthogonal"]),
        (tiles(CELLS[1:]), {}, ['layer "Collision"', "has 11 tiles"]),
        (tiles(bomb, compression="zlib"), {}, ['layer "Collision"', "not the 12 tiles"]),
        (tiles(packed(), compression="lzma"), {}, ["lzma"]),
        (tiles("", width=4_000_000_000), {}, ["over 268435456 cells"]),
        (tiles(), {"tilesets": [{"firstgid": 1, "source": "../set.tsx"}]}, ["../set.tsx is outside", "--root"]),
        (tiles(), {"tilesets": [{"firstgid": 1, "source": "entities.tsx"}]}, ["entities.tsx", "DOCTYPE"]),
        (objects({"id": 7, "name": "a", "template": "gone.tx"}), {}, ['object 7 "a"', "cannot read gone.tx"]),
        (objects({"id": 7, "x": "left"}), {}, ["object 7", "x: expected a number"]),
        (objects(link), {}, ["object 7", "refers to object 9"]),
    ):
        assert_fails(try_import(write_map(folder, layer, **members)), 1, "map.tmj", *parts)
    assert_fails(try_import(write_map(folder, tiles()), out=folder / "map.tmj"), 1, "what is not a level")
    assert {path.name for path in folder.iterdir()} == {"entities.tsx", "map.tmj"}
