"""Messages between the worlds of a real daemon."""

from guild import GUILD, Hall

WORLDS = (*GUILD, "--tick-rate", 120, "--set", "server.worlds=main,cellar,attic", "--threads", 3)


def heard(player, count):
    player.wait_until(lambda: len(player.find("rpc", function="Hear")) >= count, f"{count} lines")
    return [event["args"]["line"]["text"] for event in player.find("rpc", function="Hear")]


def test_a_topic_reaches_every_world_in_order_and_its_subscribers_outlast_a_restart(start_daemon):
    daemon = start_daemon(*WORLDS)
    speaker, listener = daemon.join("--client-id", 1), daemon.join("--client-id", 2, "--world", "attic")
    for text in "abc":
        speaker.order(call="Say", args={"text": text})
    assert heard(speaker, 3) == heard(listener, 3) == Hall(daemon, "cellar").journal(3) == list("abc")
    assert daemon.metrics()['troupe_messages_total{result="delivered"}'] == 3
    daemon.stop()

    daemon = start_daemon(*WORLDS, data=daemon.data)
    listener = daemon.join("--client-id", 2)
    daemon.join("--client-id", 3).order(call="Say", args={"text": "d"})
    assert heard(listener, 1) == ["d"] and Hall(daemon, "cellar").journal(4) == list("abcd")


def test_a_player_gets_each_message_once_while_it_moves_and_is_found_where_it_is(start_daemon):
    daemon = start_daemon(*WORLDS)
    hall, player = Hall(daemon), daemon.join("--client-id", 7, "--name", "Ann")
    for world in ("cellar", "attic", "main", "attic"):
        hall.call("Whisper", to=7, count=5)
        daemon.api("POST", "/v1/clients/7/move", {"world": world})
    assert heard(player, 20) == list("01234") * 4
    hall.call("Find", client_id=7)
    hall.call("Find", client_id=8)
    assert hall.journal(2) == ["None Ann attic", "NotFound  "]
