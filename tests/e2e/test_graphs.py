"""Graphs in a real daemon, and `troupe graph`."""
import json
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, TROUPE, assert_fails, game, run, wait_for

ROOT = Path(__file__).resolve().parents[2]
ACTORS = "/v1/worlds/main/actors"
ENDLESS = {"then": "@spin", "nodes": {"spin": {"node": "While", "Condition": True}}}


@pytest.fixture
def graphs(tmp_path):
    return shutil.copytree(ROOT / "tests/e2e/graphs", tmp_path / "graphs")


@pytest.fixture
def bank(start_daemon, graphs, tmp_path):
    level = tmp_path / "level.json"
    level.write_text(json.dumps({"actors": [{"class": "Vault", "props": {"coins": 1}}]}))
    daemon = start_daemon("--game", game("patrol"), "--graphs", graphs, "--level", level)
    daemon.player = daemon.join()
    daemon.vault = daemon.player.expect("spawn", class_="Vault")["id"]
    return daemon


def replace(path, text):
    """In one step, so that the daemon cannot load half of it."""
    draft = path.parent.with_name(path.name)
    draft.write_text(text)
    draft.replace(path)


def edit(graphs, change):
    path = graphs / "vault.graph.json"
    graph = json.loads(path.read_text())
    change(graph)
    replace(path, json.dumps(graph))


def call(bank, function, **args):
    bank.api("POST", f"{ACTORS}/{bank.vault}/call/{function}", {"args": args})


def expect_props(bank, **props):
    bank.player.wait_until(lambda: props.items() <= bank.player.actors[bank.vault]["props"].items(), str(props))


def test_a_graph_actor_replicates_and_takes_and_sends_rpcs(bank):
    expect_props(bank, coins=1, open=False)
    bank.api("PATCH", f"{ACTORS}/{bank.vault}", {"props": {"owner": bank.player.ready["controller"]}})
    expect_props(bank, owner=bank.player.ready["controller"])
    bank.player.order(call="Unlock", id=bank.vault, args={"prize": "gold"})
    assert bank.player.expect("rpc", function="Chime")["args"] == {"word": "gold"}
    expect_props(bank, coins=101, open=True)


def test_timers_repeat_until_cleared_and_spawn_gives_the_actor(bank):
    call(bank, "Start")
    expect_props(bank, open=True, beats=3)
    call(bank, "Hire")
    clerk = bank.player.expect("spawn", lambda event: event["id"] != bank.vault, class_="Vault")
    assert clerk["props"]["owner"] == bank.vault and clerk["props"]["location"]["x"] == 5
    expect_props(bank, clerk=clerk["id"])


def say(text, **more):
    return {"node": "tr_world.Log", "text": text, **more}


def test_a_save_holds_waits_and_what_they_keep(start_daemon, graphs, tmp_path):
    def delay(seconds, then):
        return {"node": "Delay", "Seconds": seconds, "Then": then}

    def begin_with(*steps):
        sequence = {"node": "Sequence", "Count": len(steps)} | {f"Then {i}": step for i, step in enumerate(steps)}
        edit(graphs, lambda graph: graph.update(events={"BeginPlay": {"then": sequence}}))

    def start():
        return start_daemon("--game", game("patrol"), "--graphs", graphs, "--level", level, data=tmp_path / "data")

    keep = {"node": "Set", "Variable": "clerk", "Value": "$who", "Then": say("$word")}
    promise = {"params": {"who": "ref<Vault>", "word": "string"}, "then": delay(0.2, keep)}
    edit(graphs, lambda graph: graph["functions"].update(Promise=promise))
    begin_with(delay(0, say("greeted")))
    level = tmp_path / "level.json"
    level.write_text(json.dumps({"actors": [{"class": "Vault"}]}))
    bank = start()
    bank.vault = bank.api("GET", f"{ACTORS}?class=Vault")["actors"][0]["id"]
    bank.expect_log("greeted")
    bank.api("POST", "/v1/worlds/main/pause")
    call(bank, "Promise", who=bank.vault, word="promise kept")
    call(bank, "Start")
    bank.stop()
    assert "promise kept" not in bank.stderr

    begin_with(delay(0, say("greeted")), delay(0, say("newly added")))
    again = start()
    again.vault, again.player = bank.vault, again.join()
    again.player.expect("spawn", class_="Vault")
    expect_props(again, clerk=bank.vault, beats=3)
    again.expect_log("promise kept")
    assert "newly added" not in again.stderr and "greeted" not in again.stderr


def define_pay(graphs, node, amount):
    add = {"node": "Set", "Variable": "coins", "Value": {"node": "Math.AddInt", "a": "$coins", "b": "$amount"}}
    pay = {"params": {"amount": amount}, "then": f"@{node}",
           "nodes": {node: {"node": "Delay", "Seconds": 0.1, "Then": add}}}
    edit(graphs, lambda graph: graph["functions"].update(Pay=pay))


def test_each_call_waits_and_no_reload_or_restart_loses_one(start_daemon, graphs, tmp_path):
    level = tmp_path / "level.json"
    level.write_text(json.dumps({"actors": [{"class": "Vault", "name": "vault", "props": {"coins": 1}}]}))
    flags = ("--game", game("patrol"), "--graphs", graphs, "--level", level)
    define_pay(graphs, "wait", "int32")
    bank = start_daemon(*flags, data=tmp_path / "data")
    bank.vault = "vault"
    bank.api("POST", "/v1/worlds/main/pause")
    call(bank, "Pay", amount=1000)
    call(bank, "Pay", amount=7)
    define_pay(graphs, "pause", "int32")
    bank.expect_log("has a wait at Vault.Pay.wait")
    bank.stop()

    check = (BUILD / "bin/trouped", *flags, "--data", tmp_path / "data", "--check")
    assert "gone or renamed" in run(*check).stderr
    define_pay(graphs, "wait", "int8")
    assert "amount no longer fits" in run(*check).stderr
    define_pay(graphs, "wait", "int64")
    again = start_daemon(*flags, data=tmp_path / "data")
    wait_for(lambda: again.api("GET", f"{ACTORS}/vault")["props"]["coins"] == 1008)


def test_a_reloaded_relevancy_hook_applies_to_living_actors(bank, graphs):
    never = {"then": {"node": "Return", "Value": False}}
    edit(graphs, lambda graph: graph.setdefault("events", {}).update(IsNetRelevantFor=never))
    bank.player.expect("remove", id=bank.vault)


def test_a_graph_game_mode_refuses_and_travels(start_daemon, graphs, tmp_path):
    refuse = {"node": "Refuse", "reason": "Closed today", "Then": {"node": "Return", "Value": False}}
    events = {"PreLogin": {"then": refuse}, "MatchEnded": {"then": {"node": "tr_world.Travel"}}}
    replace(graphs / "rules.graph.json", json.dumps({"class": "Rules", "parent": "tr_game_mode", "events": events}))
    (tmp_path / "first.json").write_text(json.dumps({"next": "second.json", "game_mode": "Rules"}))
    (tmp_path / "second.json").write_text(json.dumps({"actors": [{"class": "Vault"}], "game_mode": "Rules"}))
    daemon = start_daemon("--game", game("patrol"), "--graphs", graphs, "--level", tmp_path / "first.json")
    assert "Closed today" in daemon.join(wait=False).expect("closed")["reason"]
    daemon.api("POST", f"{ACTORS}/{daemon.api('GET', f'{ACTORS}?class=Rules')['actors'][0]['id']}/call/EndMatch", {})
    wait_for(lambda: daemon.api("GET", f"{ACTORS}?class=Vault")["actors"])


def test_graphs_can_attach_find_components_and_trace(start_daemon, graphs, tmp_path):
    def report(value, **more):
        return say({"node": "Value.ToJson", "value": value}, **more)

    shape = {"node": "FindComponent", "cls": "tr_shape_component"}
    nodes = {
        "attach": {"node": "AttachTo", "parent": "$clerk", "Then": report("$location", Then="@detach")},
        "detach": {"node": "Detach", "Then": report("$location", Then="@trace")},
        "trace": {"node": "tr_world.LineTrace", "from": {"z": 1}, "to": {"x": 20, "z": 1}, "ignore": "$self",
                  "Then": "@found"},
        "found": {"node": "Branch", "Condition": {"node": "Object.IsValid", "object": shape},
                  "True": report("@trace.hit.location")},
    }
    edit(graphs, lambda graph: graph.update(events={"BeginPlay": {"then": "@attach", "nodes": nodes}}))
    box = [{"class": "tr_box_component", "props": {"half_extents": {"x": 1, "y": 1, "z": 2}}}]
    replace(graphs / "post.graph.json", json.dumps({"class": "Post", "parent": "Vault", "events": {"BeginPlay": {}}}))
    level = tmp_path / "level.json"
    level.write_text(json.dumps({"actors": [
        {"class": "Post", "name": "post", "props": {"location": {"x": 10}}, "components": box},
        {"class": "Vault", "props": {"location": {"x": 3}, "clerk": "post"}, "components": box}]}))
    daemon = start_daemon("--game", game("patrol"), "--graphs", graphs, "--level", level)
    daemon.expect_log('"x":', count=3)
    assert [round(float(x)) for x in re.findall(r'"x":([-.\d]+)', daemon.stderr)] == [-7, 3, 9]


def test_a_changed_graph_is_reloaded_and_a_bad_one_refused(bank, graphs):
    replace(graphs / "prizes.csv", "Name;Coins\r\ngold;7\r\n")
    bank.expect_log("graphs reloaded")
    edit(graphs, lambda graph: graph["variables"].update(extra={"type": "bool", "Replicated": True}))
    bank.expect_log("vault.graph.json: extra changes what is replicated")
    call(bank, "Unlock", prize="gold")
    expect_props(bank, coins=8)


def test_an_endless_tick_added_by_a_reload_is_stopped_and_the_world_goes_on(bank, graphs):
    edit(graphs, lambda graph: graph.update(events={"Tick": ENDLESS}))
    bank.expect_log('Vault.Tick: stopped at node "spin"')
    call(bank, "Unlock", prize="silver")
    expect_props(bank, coins=11)


def test_a_bad_graph_stops_the_daemon_from_starting(start_daemon, graphs):
    edit(graphs, lambda graph: graph["functions"]["Hire"]["nodes"]["keep"].update(Value="$coins"))
    daemon = start_daemon("--game", game("patrol"), "--graphs", graphs, wait=False)
    assert daemon.wait() == 1
    assert 'vault.graph.json: Vault.Hire: node "keep", pin "Value"' in daemon.stderr


def test_the_arenas_trap_hurts_whoever_stays_on_it(start_daemon):
    daemon = start_daemon("--set", "game.robots=0")
    player = daemon.join()
    pawn = player.ready["pawn"]
    trap = daemon.api("GET", f"{ACTORS}?class=SpikeTrap")["actors"][0]
    place = trap["props"]["location"]
    daemon.api("POST", f"{ACTORS}/{pawn}/call/Teleport", {"args": {"location": place | {"x": place["x"] + 5}}})
    player.expect("spawn", id=trap["id"])
    daemon.api("POST", f"{ACTORS}/{pawn}/call/Teleport", {"args": {"location": place}})
    player.expect("rpc", function="Sprang", id=trap["id"])
    player.wait_until(lambda: player.actors[pawn]["props"]["health"] <= 75, "damage")
    player.expect("update", id=trap["id"], props={"armed": False})


def test_the_benchmarks_graph_does_what_its_c_does(start_daemon, tmp_path):
    level = tmp_path / "level.json"
    level.write_text(json.dumps({"actors": [{"class": "NativePatrol"}, {"class": "GraphPatrol"}]}))
    daemon = start_daemon("--game", game("patrol"), "--graphs", ROOT / "tests/bench/graph/graphs", "--level", level)

    def after_a_turn():
        both = [actor["props"] for actor in daemon.api("GET", f"{ACTORS}?class=Patrol")["actors"]]
        return both[0]["turns"] > 0 and [[props[key] for key in ("position", "energy", "turns")] for props in both]
    native, graph = wait_for(after_a_turn)
    assert native == graph


def test_the_catalogue_lists_and_searches():
    nodes = json.loads(run(TROUPE, "graph", "nodes", "--json").stdout)
    assert all({"title", "tooltip", "category", "pins"} <= node.keys() for node in nodes)
    assert {"Branch", "Delay", "Get Data Table Row", "Math.Add", "Event BeginPlay"} <= {node["title"] for node in nodes}
    assert "Fighter.Fire" in run(TROUPE, "graph", "nodes", "bolt", "--game", "arena").stdout
    assert_fails(run(TROUPE, "graph", "nodes", "xyzzy"), 1, "no node matches")


def test_check_expand_and_dot(graphs):
    assert run(TROUPE, "graph", "check", graphs).stdout == "ok: 1 class, 5 functions\n"
    expanded = json.loads(run(TROUPE, "graph", "expand", graphs / "vault.graph.json", "--function", "Unlock").stdout)
    nodes = expanded["Vault.Unlock"]["nodes"]
    assert "find" not in nodes and \
        [node["types"]["row"] for node in nodes.values() if node["node"] == "Table.FindRow"] == ["Prize"]
    drawing = run(TROUPE, "graph", "dot", graphs).stdout
    assert drawing.startswith("digraph {") and re.search(r'"Vault.Hire spawn":p\d+:e -> "Vault.Hire keep"', drawing)
    assert_fails(run(TROUPE, "graph", "check", graphs / "absent.graph.json"), 1, "absent.graph.json")
    assert_fails(run(TROUPE, "graph", "chek"), 2, "check")
    (graphs / "prizes.csv").write_text("name,coins\ngold,lots\n")
    assert_fails(run(TROUPE, "graph", "check", graphs), 1, "prizes.csv: line 2: column coins")
    edit(graphs, lambda graph: graph.update(parent="Patroller"))
    assert_fails(run(TROUPE, "graph", "check", graphs), 1, "Patroller", "without --game")


def test_the_manuals_graph_compiles(tmp_path):
    example = re.search(r"```json\n(.*?)```", (ROOT / "docs/game/graphs.md").read_text(), re.S)[1]
    (tmp_path / "door.graph.json").write_text(example)
    assert run(TROUPE, "graph", "check", tmp_path).stdout.startswith("ok: 1 class")


def test_the_manuals_node_kind_registers_from_a_game_module(tmp_path):
    manual = (ROOT / "docs/game/graphs.md").read_text()
    (tmp_path / "square.c").write_text(re.search(r"```c\n(.*?)```", manual, re.S)[1])
    (tmp_path / "maths.h").write_text("#include <troupe/server.h>\n")
    assert run(BUILD / "bin/troupe-gen", "--out", ".", "maths.h", cwd=tmp_path).returncode == 0
    built = run("cc", "-shared", "-fPIC", f"-I{BUILD}/include", *tmp_path.glob("*.c"), "-o", tmp_path / "maths.so")
    assert built.returncode == 0, built.stderr
    assert "X times X." in run(TROUPE, "graph", "nodes", "square", "--game", tmp_path / "maths.so").stdout


@pytest.fixture
def loot(tmp_path):
    """The game of the manual's page on tables."""
    declaration, sheet, header, source = re.findall(r"```(?:json|csv|c)\n(.*?)```",
                                                    (ROOT / "docs/game/tables.md").read_text(), re.S)
    (tmp_path / "loot.graphs").mkdir()
    for name, text in {"loot.graphs/all.tables.json": declaration, "loot.graphs/loot.csv": sheet, "loot.h": header,
                       "loot.c": source, "level.json": '{"actors": [{"class": "Chest", "name": "chest"}]}'}.items():
        (tmp_path / name).write_text(text)
    assert run(BUILD / "bin/troupe-gen", "--out", ".", "loot.h", cwd=tmp_path).returncode == 0
    built = run("cc", "-shared", "-fPIC", f"-I{BUILD}/include", *tmp_path.glob("*.c"), "-o", tmp_path / "loot.so")
    assert built.returncode == 0, built.stderr
    return tmp_path


def test_c_code_looks_rows_up_and_picks_them_by_weight(start_daemon, loot):
    daemon = start_daemon("--game", loot / "loot.so", "--level", loot / "level.json",
                          "--set", "server.seed=1")

    def chest(function, **args):
        return daemon.api("POST", f"{ACTORS}/chest/call/{function}", {"args": args})["result"]

    assert (chest("Appraise", item="gem"), chest("Appraise", item="sock")) == (120, -1)
    drops = [chest("Open") for _ in range(40)]
    assert set(drops) == {5, 120} and drops.count(5) > drops.count(120)
    replace(loot / "loot.graphs/loot.csv", "name;gold\ngem;99\n")
    wait_for(lambda: chest("Appraise", item="gem") == 99)
    assert chest("Open") == 0


def test_graphs_list_and_pick_rows_and_a_misspelt_row_fails_the_check(start_daemon, loot):
    def write(row_name):
        names = {"node": "Get Data Table Row Names", "Table": "Loot"}
        pick = {"node": "Pick Data Table Row", "Table": "Loot", "Weight": "gold",
                "Then": {"node": "Return", "Value": "@pick.Row Name"}}
        functions = {"List": {"returns": "array<string>", "then": {"node": "Return", "Value": names}},
                     "Pick": {"returns": "string", "then": "@pick", "nodes": {"pick": pick}},
                     "Get": {"then": {"node": "Get Data Table Row", "Table": "Loot", "Row Name": row_name}}}
        (loot / "loot.graphs/a.graph.json").write_text(
            json.dumps({"class": "Hoard", "parent": "Chest", "functions": functions}))

    write("gme")
    assert_fails(run(TROUPE, "graph", "check", loot / "loot.graphs"), 1, 'no row "gme"; did you mean gem?')
    write("gem")
    printed = run(TROUPE, "graph", "table", "Loot", loot / "loot.graphs").stdout
    assert "(gold=120, chance=0.25, tint=(r=51, g=102, b=255, a=255))" in printed
    daemon = start_daemon("--game", loot / "loot.so")
    hoard = daemon.api("POST", ACTORS, {"class": "Hoard"})["id"]
    assert daemon.api("POST", f"{ACTORS}/{hoard}/call/List", {})["result"] == ["dust", "coin", "gem"]
    assert daemon.api("POST", f"{ACTORS}/{hoard}/call/Pick", {})["result"] in ("coin", "gem")
