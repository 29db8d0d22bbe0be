"""The routes that read and change actors, and what they refuse."""

import json

import pytest
from crates import ACTORS, CRATES, WORLD, patch, props_of, spawn

MIB = 1024 * 1024


@pytest.fixture(scope="module")
def daemon(start_shared_daemon):
    return start_shared_daemon(*CRATES)


@pytest.fixture(scope="module")
def player(daemon):
    return daemon.join()


@pytest.fixture(scope="module")
def crate(daemon):
    return spawn(daemon, "Crate", weight=7, label="as it was")


def test_a_spawned_actor_has_its_props_by_begin_play_and_reaches_clients(daemon, player, crate):
    props = {"weight": 12, "label": "té \"<b>", "grade": "GRADE_FINE", "twin": crate, "stock": {"nails": 3},
             "stamps": [{"by": "ann", "ink": 2}], "location": {"x": 1, "y": 2, "z": 3}}
    status, answer = daemon.http("POST", ACTORS, {"class": "Crate", "props": props | {"barcode": str(2**64 - 1)}})
    assert status == 201
    actor = daemon.api("GET", f"{ACTORS}/{answer['id']}")
    assert (actor["id"], actor["class"]) == (answer["id"], "Crate")
    assert (props | {"barcode": str(2**64 - 1), "weight_at_start": 12}).items() <= actor["props"].items()
    assert {"rotation", "owner", "hidden", "net_update_frequency", "min_net_update_frequency", "net_priority",
            "net_dormancy", "net_cull_distance"} <= actor["props"].keys()
    assert props.items() <= player.expect("spawn", id=answer["id"])["props"].items()


def test_a_patch_replaces_each_value_whole(daemon, player):
    actor = spawn(daemon, "Crate", stock={"nails": 3}, label="kept", location={"x": 1, "y": 2, "z": 3})
    player.expect("spawn", id=actor)
    patch(daemon, actor, stock={"rope": 1}, location={"x": 5})
    changed = {"stock": {"rope": 1}, "location": {"x": 5, "y": 0, "z": 0}}
    assert player.expect("update", id=actor)["props"] == changed
    assert (changed | {"label": "kept"}).items() <= props_of(daemon, actor).items()


def test_a_path_writes_one_part_and_keeps_the_rest(daemon):
    actor = spawn(daemon, "Crate", location={"x": 1, "y": 2, "z": 3}, stock={"nails": 3, "a.b": 1},
                  stamps=[{"by": "ann", "ink": 1}], **{"stamps[0].by": "bob"})
    patch(daemon, actor, **{"location.x": 5, "location.z": 7, "stamps[0].ink": 2, "stock[a.b]": 4})
    assert {"location": {"x": 5, "y": 2, "z": 7}, "stamps": [{"by": "bob", "ink": 2}],
            "stock": {"nails": 3, "a.b": 4}}.items() <= props_of(daemon, actor).items()


def test_a_deleted_actor_is_gone_everywhere(daemon, player):
    actor = spawn(daemon, "Crate")
    player.expect("spawn", id=actor)
    assert daemon.http("DELETE", f"{ACTORS}/{actor}")[0] == 204
    player.expect("remove", id=actor, reason="destroyed")
    assert daemon.http("GET", f"{ACTORS}/{actor}")[0] == 404


def test_components_are_shown_with_their_actor_and_can_be_written(daemon):
    chest = spawn(daemon, "Chest")
    [body] = daemon.api("GET", f"{ACTORS}/{chest}")["components"]
    patch(daemon, body["id"], half_extents={"x": 2, "y": 2, "z": 2})
    assert props_of(daemon, body["id"])["half_extents"]["x"] == 2


def test_calls_run_here_or_go_to_clients_as_the_games_own_would(daemon, player):
    actor = spawn(daemon, "Crate", weight=5, code=42, owner=player.ready["controller"])
    call = f"{ACTORS}/{actor}/call"
    assert daemon.api("POST", f"{call}/Load", {"args": {"amount": 3}}) == {"result": 8, "out": {"before": 5}}
    daemon.api("POST", f"{call}/Unlock", {"args": {"code": 42}})
    daemon.api("POST", f"{call}/Ring", {"args": {"times": 2}})
    daemon.api("POST", f"{call}/Whisper", {"args": {"text": "psst"}})
    player.expect("rpc", id=actor, function="Ring", args={"times": 2})
    player.expect("rpc", id=actor, function="Whisper", args={"text": "psst"})
    assert {"weight": 8, "open": True}.items() <= player.actors[actor]["props"].items()


def test_pages_give_each_actor_once_in_order_of_id(daemon):
    markers = [spawn(daemon, "Marker") for _ in range(12)]
    for index in (7, 2):  # so that later actors take earlier ones' memory
        daemon.api("DELETE", f"{ACTORS}/{markers.pop(index)}")
    markers += [spawn(daemon, "Marker") for _ in range(2)]
    pages, after = [], ""
    while after is not None:
        page = daemon.api("GET", f"{ACTORS}?class=Marker&limit=4&after={after}")
        pages.append([actor["id"] for actor in page["actors"]])
        after = page["next"]
    assert pages == [markers[:4], markers[4:8], markers[8:]]


def test_a_class_filter_takes_subclasses(daemon, crate):
    spawn(daemon, "Chest")
    assert {actor["class"] for actor in daemon.api("GET", f"{ACTORS}?class=Crate")["actors"]} == {"Crate", "Chest"}


def test_the_schema_describes_the_game(daemon):
    schema = daemon.api("GET", "/v1/schema")
    [crate] = [cls for cls in schema["classes"] if cls["name"] == "Crate"]
    assert (crate["parent"], crate["meta"]["ToolTip"]) == ("tr_actor", "Holds things.")
    assert {"name": "weight", "type": "int32", "flags": ["replicated"], "min": 0, "max": 100}.items() <= \
        crate["properties"][0].items()
    assert {"server", "reliable"} <= set({f["name"]: f for f in crate["functions"]}["Unlock"]["flags"])
    assert "Grade" in [enum["name"] for enum in schema["enums"]]


def good_then(**props):
    """A write that would succeed, ahead of the faulty one."""
    return {"props": {"label": "changed"} | props}


REFUSALS = [
    ("PATCH", "CRATE", b'{"props": {"label": "changed"', 400, "line 1"),
    ("PATCH", "CRATE", b'{"props": {"label": "\xff"}}', 400, "not JSON"),
    ("PATCH", "CRATE", b'{"props": {"weight": 1, "weight": 2}}', 400, "duplicate"),
    ("PATCH", "CRATE", b"[" * 100_000, 400, "not JSON"),
    ("PATCH", "CRATE", [], 400, "object"),
    ("PATCH", "CRATE", None, 400, "props"),
    ("PATCH", "CRATE", {"props": 5}, 400, "props"),
    ("PATCH", "CRATE", {"prop": {"weight": 1}}, 400, "did you mean props"),
    ("PATCH", "CRATE", good_then(wieght=1), 400, "did you mean weight"),
    ("PATCH", "CRATE", good_then(weight="heavy"), 400, "weight"),
    ("PATCH", "CRATE", good_then(weight=1.5), 400, "weight"),
    ("PATCH", "CRATE", good_then(weight=101), 400, "100"),
    ("PATCH", "CRATE", good_then(grade="GRADE_GRAND"), 400, "GRADE_GRAND"),
    ("PATCH", "CRATE", good_then(stamps=[{"ink": 1}, {"ink": 11}]), 400, "ink"),
    ("PATCH", "CRATE", good_then(location={"x": "NaN"}), 400, "location"),
    ("PATCH", "CRATE", good_then(twin="1-99999"), 400, "1-99999"),
    ("PATCH", "CRATE", good_then(twin="MODE"), 400, "twin"),
    ("PATCH", "CRATE", good_then(owner="SELF"), 400, "own itself"),
    ("PATCH", "CRATE", good_then(weight_at_start=1), 400, "read-only"),
    ("PATCH", "CRATE", good_then(**{"location.x": 1, "location.w": 1}), 400, "location.w: "),
    ("PATCH", "CRATE", good_then(**{"location.x": "far"}), 400, "location.x: "),
    ("PATCH", "CRATE", good_then(**{"location.": {}}), 400, "location."),
    ("PATCH", "CRATE", good_then(**{"stamps[0].ink": 1}), 400, "stamps[0].ink: index 0"),
    ("PATCH", "CRATE", good_then(stamps=[{}], **{"stamps[0].ink": 11}), 400, "stamps[0].ink: 11"),
    ("PATCH", "CRATE", good_then(**{"stock[rope]": 1}), 400, "no key rope"),
    ("PATCH", f"{ACTORS}/1-99999", good_then(), 404, "1-99999"),
    ("PATCH", "/v1/worlds/other/actors/SELF", good_then(), 404, "other"),
    ("POST", ACTORS, {"class": "Crat"}, 400, "did you mean Crate"),
    ("POST", ACTORS, {"class": 5}, 400, "class"),
    ("POST", ACTORS, {}, 400, "class"),
    ("POST", ACTORS, {"class": "tr_box_component"}, 400, "not an actor"),
    ("POST", ACTORS, {"class": "Crate"} | good_then(weight=-1), 400, "weight"),
    ("POST", "CRATE/call/Lod", {"args": {"amount": 1}}, 404, "did you mean Load"),
    ("POST", "CRATE/call/Load", {"args": {}}, 400, "amount"),
    ("POST", "CRATE/call/Load", {"args": {"amount": 11}}, 400, "amount"),
    ("POST", "CRATE/call/Load", {"args": {"amount": 1, "extra": 1}}, 400, "extra"),
    ("POST", "CRATE/call/Load", {"args": [1]}, 400, "args"),
    ("POST", "CRATE/call/Unlock", {"args": {"code": -1}}, 400, "validator"),
    ("POST", "CRATE/call/Whisper", {"args": {"text": "to nobody"}}, 409, "Whisper"),
    ("DELETE", f"{ACTORS}/MODE", None, 409, "tr_game_mode"),
    ("DELETE", f"{ACTORS}/%ff", None, 404, "\ufffd"),
    ("GET", f"{ACTORS}?class=Nothing", None, 400, "Nothing"),
    ("GET", f"{ACTORS}?clas=Crate", None, 400, "did you mean class"),
    ("GET", f"{ACTORS}?limit=0", None, 400, "limit"),
    ("GET", f"{ACTORS}?limit=-1", None, 400, "limit"),
    ("GET", f"{ACTORS}?after=soon", None, 400, "after"),
    ("POST", f"{WORLD}/pause", {"seconds": "long"}, 400, "seconds"),
    ("PUT", "CRATE", good_then(), 405, "GET, PATCH, DELETE"),
    ("GET", "/v1/nothing", None, 404, "no route"),
]


def state_of(daemon):
    return daemon.api("GET", ACTORS), daemon.api("GET", WORLD)["paused"]


@pytest.mark.parametrize("method, path, body, code, cause", REFUSALS, ids=range(len(REFUSALS)))
def test_a_bad_request_names_its_cause_and_changes_nothing(daemon, crate, method, path, body, code, cause):
    [mode] = daemon.api("GET", f"{ACTORS}?class=tr_game_mode")["actors"]

    def filled(text):
        return text.replace("CRATE", f"{ACTORS}/SELF").replace("SELF", crate).replace("MODE", mode["id"])

    before = state_of(daemon)
    if isinstance(body, dict):
        body = json.loads(filled(json.dumps(body)))
    status, answer = daemon.http(method, filled(path), body)
    assert status == code and cause in answer["error"], answer
    assert state_of(daemon) == before


def test_nothing_under_v1_works_without_the_whole_token(daemon, crate):
    token = (daemon.data / "admin.token").read_text().strip()
    before = state_of(daemon)
    for wrong in (None, " ", token[:-1], token + "0", "0" * len(token)):
        for method, path in (("PATCH", f"{ACTORS}/{crate}"), ("DELETE", f"{ACTORS}/{crate}"), ("GET", "/v1/schema"),
                             ("POST", f"{WORLD}/pause"), ("POST", "/v1/tokens"), ("GET", "/v1/nothing")):
            status, answer = daemon.http(method, path, good_then(), token=wrong)
            assert status == 401 and "token" in answer["error"]
    assert state_of(daemon) == before
    for path in ("/healthz", "/readyz", "/metrics", "/"):
        assert daemon.http("GET", path, token=None)[0] == 200


def test_a_body_may_be_16_mib_and_no_more(daemon):
    actor = spawn(daemon, "Crate")
    frame = b'{"props": {"notes": "%s"}}'
    room = 16 * MIB - len(frame % b"")
    status, answer = daemon.http("PATCH", f"{ACTORS}/{actor}", frame % (b"a" * (room + 1)))
    assert status == 413 and "16 MiB" in answer["error"]
    assert props_of(daemon, actor)["notes"] == ""
    daemon.api("PATCH", f"{ACTORS}/{actor}", frame % (b"a" * room))
    assert len(props_of(daemon, actor)["notes"]) == room
    daemon.api("DELETE", f"{ACTORS}/{actor}")
