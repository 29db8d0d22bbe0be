"""Prediction from Python, against real daemons."""

import hashlib
import struct

import pytest
from harness import game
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


def test_a_custom_step_is_predicted_from_its_library(start_daemon):
    data = start_daemon("--game", game("carts")).data
    with troupe.Client(data, steps=game("carts")) as client:
        client.move(1, 0)
        client.until(lambda: client.predicted and struct.unpack("f", client.predicted.game_state)[0] > 0.5).result()
    with pytest.raises(Exception, match="no TR_EXPORT_STEPS"):
        troupe.Client(data, steps=game("arena"))


def test_meshes_are_fetched_once_into_a_folder_and_walked_on_to_the_bit(start_daemon, tmp_path):
    daemon, folder = start_daemon("--game", game("hills"), "--set", "net.rate_max=2000000"), tmp_path / "meshes"
    with troupe.Client(daemon.data, meshes=folder) as client:
        client.until(lambda: client.predicted).result()
        stairs, terrain = sorted(client.level_shapes(), key=lambda shape: shape.half_extents.x)
        assert stairs.origin == troupe.Vec3(3, 0, 0) and len(client.mesh(terrain.mesh).indices) == 3 * 500_000
        assert list(client.mesh(stairs.mesh).vertices[:6]) == [0, -4, 0, 0, 4, 0]
        with pytest.raises(Exception, match="not a mesh"):
            client.add_mesh(b"glTF")
    kept = (folder / f"{terrain.mesh}.mesh").read_bytes()
    assert hashlib.blake2b(kept, digest_size=16).hexdigest() == terrain.mesh

    (folder / f"{stairs.mesh}.mesh").write_bytes(b"TRMS")
    with troupe.Client(daemon.data, meshes=folder, latency_ms=150) as client:
        client.until(lambda: client.predicted).result()
        assert client.stats.bytes_received < len(kept) / 4
        assert (folder / f"{stairs.mesh}.mesh").read_bytes() == client.mesh(stairs.mesh).data
        client.move(1, 0)
        client.until(lambda: client.locate().x > 10).result()
        assert client.predicted.mispredictions <= daemon.disturbed_inputs(client.stats.client_id)
