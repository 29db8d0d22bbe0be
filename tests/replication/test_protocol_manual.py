"""The manual is enough to write a client from: one that follows it reads the recorded conversation as ours did."""
import json
import pathlib
import re

from plain_client import Client
from plain_values import id_text

CONVERSATION = pathlib.Path(__file__).with_name("conversation.txt").read_text()


def rounded(value):
    return json.dumps(json.loads(json.dumps(value), parse_float=lambda text: f"{float(text):.6g}",
                                 parse_int=str))


def follow(world, event):
    """Applies what the product's client reported. False if the event is not about state."""
    if event["event"] == "remove":
        del world[event["id"]]
    if "props" in event:
        world.setdefault(event["id"], {}).update(event["props"])
    return "props" in event


def test_a_client_written_from_the_manual_holds_the_same_state_after_every_packet():
    client, world, other_events = Client(), {}, []
    for payload, reported in re.findall(r"^S (\w+)\n((?:= .*\n)*)", CONVERSATION, re.MULTILINE):
        client.receive(bytes.fromhex(payload))
        events = [json.loads(line[2:]) for line in reported.splitlines()]
        other_events += [event for event in events if not follow(world, event)]
        held = {id_text(replica.id): replica.props for replica in client.channels.values()}
        assert held.keys() == world.keys()
        for name in world:
            assert rounded(held[name]) == rounded(world[name])
        assert client.events == other_events

    assert client.player == [None, "1-1", None, None]
    assert client.replies == [[1, 0, 42]]
    assert client.used == {
        *(f"record {kind}" for kind in ("next", "update", "full", "remove", "fragment")),
        *(f"pose {form}" for form in ("unchanged", "planar", "spatial", "absolute")),
        *(f"turning {way}" for way in ("none", "steady", "rigid")),
        *(f"header {form}" for form in ("plain", "terse", "skip", "stuffed")),
        *(f"triple {form}" for form in ("packed", "escaped")),
        "steering",
        *(f"value {form}" for form in ("whole", "items", "delta", "streamed")),
        *(f"transfer {kind}" for kind in ("update", "full", "field")),
    }
