"""Many worlds in one daemon, on one thread and on several."""

import pytest
from harness import assert_fails, game

WORLDS = ("--game", game("stage"), "--set", "server.worlds=hall,cellar,attic")


def metronome(player, world, after=0):
    return player.expect("spawn", lambda event: event["props"]["world"] == world, after, class_="Metronome")


def test_a_token_names_its_world(start_daemon):
    daemon = start_daemon(*WORLDS, "--set", "game.greeting=Good evening")
    assert metronome(daemon.join(), "hall")["props"]["greeting"] == "Good evening"
    metronome(daemon.join("--world", "attic"), "attic")
    assert_fails(daemon.troupe("join", "--world", "garden"), 1, "there is no world garden")


@pytest.mark.parametrize("threads", [1, 3])
def test_a_player_moves_between_worlds_on_one_connection(start_daemon, threads):
    daemon = start_daemon(*WORLDS, "--threads", threads)
    player = daemon.join()
    metronome(player, "hall")
    before = set(player.actors)
    player.order(call="Travel", args={"world": "garden"})
    daemon.expect_log("there is no world garden")

    player.order(call="Travel", args={"world": "cellar"})
    metronome(player, "cellar")
    player.expect("spawn", lambda event: event["props"]["options"] == "by the side door", class_="Guest")
    assert not before & set(player.actors)
    ticks = [event["tick"] for event in player.events if "tick" in event]
    assert ticks == sorted(ticks)


def test_a_seed_gives_each_world_its_own_numbers_however_many_threads_there_are(start_daemon):
    def dice(threads):
        daemon = start_daemon(*WORLDS, "--threads", threads, "--set", "server.seed=5")
        players = {world: daemon.join("--world", world, wait=False) for world in ("hall", "cellar")}
        return [metronome(player, world)["props"]["dice"] for world, player in players.items()]

    alone = dice(1)
    assert alone[0] != alone[1] and alone == dice(3)


def test_bots_served_by_several_threads_hold_what_the_server_published(start_daemon):
    """The small buffer also has the loop set datagrams aside while workers write."""
    daemon = start_daemon("--threads", 3, "--set", "net.socket_buffer=65536")
    report = daemon.bots("--count", 70, "--seconds", 0.5, "--verify")
    assert report["connected"] == 70
    assert report["verify"]["checked"] > 0 and report["verify"]["mismatches"] == 0
