"""Prediction from Python, against the arena."""

from python_package import troupe


def test_a_bolt_that_python_predicts_is_there_at_once_and_becomes_the_servers(start_daemon):
    arena = start_daemon("--set", "game.robots=0")
    with troupe.Client(arena.data, predict=True, latency_ms=150) as client:
        far_away = {"props": {"location": {"x": 0, "y": 500}}}
        arena.api("PATCH", f"/v1/worlds/main/actors/{client.pawn.object_id}", far_away)
        client.until(lambda: client.drawn().y == 500).result()
        muzzle = client.drawn() + troupe.Vec3(0.6, 0, 1.6)
        client.look(0)
        client.press("Fire")
        bolt = client.predict_spawn(client.game.Bolt, muzzle, troupe.Vec3(25, 0, 0))
        assert bolt.location.y == 500
        replica = client.until(lambda: bolt.replica).result()
        assert bolt.location.x > client.locate(replica).x + 1

        never_fired = client.predict_spawn(client.game.Bolt, muzzle, troupe.Vec3(25, 0, 0))
        client.until(lambda: never_fired.location is None).result()
