"""Prediction against the real daemon: the bots' figure, and the viewer. The simulated tests hold the limits."""

import json
import re

import pytest
from harness import BUILD, ROOT, TROUPE, Process, assert_fails, given_time, run, wait_for

VIEWER = BUILD / "bin/arena-viewer"
NO_SCREEN = {"SDL_VIDEODRIVER": "dummy"}
needs_viewer = pytest.mark.skipif(not VIEWER.exists(), reason="SDL2 is not installed")


@pytest.fixture(scope="module")
def arena(start_shared_daemon):
    return start_shared_daemon("--set", "game.robots=0")


def test_bots_that_do_not_predict_report_no_figure(arena):
    report = arena.bots("--count", 1, "--seconds", 0.2, "--warmup", 0)
    assert report["corrections_per_client_s"] is None


def test_predicting_bots_count_the_corrections_that_the_server_causes(arena):
    def move_them_all():
        for fighter in arena.api("GET", "/v1/worlds/main/actors?class=Fighter")["actors"]:
            place = {"x": 0, "y": 30, "z": 0}
            arena.http("PATCH", f"/v1/worlds/main/actors/{fighter['id']}", {"props": {"location": place}})

    def play(seconds):
        bots = arena.adopt(Process(TROUPE, "bots", "--data", arena.data, "--json", "--count", 2, "--seconds", seconds,
                                   "--predict", "--latency", 150, "--jitter", 20, "--loss", 5))
        wait_for(lambda: move_them_all() or not bots.running, "the bots' report")
        assert bots.wait() == 0, bots.stderr
        return json.loads(bots.stdout.splitlines()[-1])

    report = given_time(1.5, play, lambda report: report["corrections_per_client_s"])
    assert report["predicted_ticks_per_client_s"] > 0
    assert report["corrections_per_client_s"] > 0


def test_an_operator_sees_what_became_of_a_players_inputs(arena):
    player = arena.join()
    client = player.ready["client"]

    def inputs():
        return next(seen["inputs"] for seen in arena.api("GET", "/v1/clients")["clients"] if seen["id"] == client)

    wait_for(lambda: inputs()["applied"] > 3)
    assert inputs().keys() == {"applied", "late", "lost", "skipped", "guessed"}
    player.stop()


def test_predicting_bots_still_verify(arena):
    report = arena.bots("--count", 2, "--seconds", 0.5, "--predict", "--verify")
    assert report["verify"]["checked"] > 0 and report["verify"]["mismatches"] == 0


def test_bots_verify_a_level_of_meshes(start_daemon):
    daemon = start_daemon("--game", BUILD / "games/hills.so")
    report = daemon.bots("--count", 2, "--seconds", 0.3, "--predict", "--verify")
    assert report["verify"]["checked"] > 0 and report["verify"]["mismatches"] == 0


def test_bots_predict_a_custom_step_only_if_they_load_it(start_daemon):
    game = BUILD / "games/carts.so"
    daemon = start_daemon("--game", game)

    def predicted_ticks(seconds, *flags):
        return daemon.bots("--count", 1, "--seconds", seconds, *flags)["predicted_ticks_per_client_s"]

    assert given_time(0.4, lambda seconds: predicted_ticks(seconds, "--steps", game), bool)
    assert predicted_ticks(0.4, "--predict") == 0
    assert_fails(run(TROUPE, "bots", "--count", 1, "--steps", BUILD / "games/arena.so"), 2, "no TR_EXPORT_STEPS")


@pytest.mark.parametrize("page", ["game/collision.md", "game/levels.md", "clients/prediction.md"])
def test_the_manuals_code_is_taken_from_files_that_are_compiled(page):
    folders = ("examples/arena", "examples/viewer", "tests/server/world/collision")
    sources = "".join(path.read_text() for folder in folders for path in (ROOT / folder).glob("*.c"))
    excerpts = re.findall(r"```c\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    assert excerpts and all(excerpt in sources for excerpt in excerpts)


@needs_viewer
def test_the_viewer_draws_its_own_fighter_in_the_middle(arena, tmp_path):
    picture = tmp_path / "frame.bmp"
    just_below_the_middle = (355 * 1280 + 640) * 3

    def shows_a_teams_colour(seconds):
        result = run(VIEWER, "--data", arena.data, "--seconds", seconds, "--picture", picture, env=NO_SCREEN)
        assert result.returncode == 0, result.stderr
        assert re.match(r"Arena \| red 0, blue 0 \|", result.stdout)
        pixels = picture.read_bytes()[-1280 * 720 * 3:]
        blue, _, red = pixels[just_below_the_middle:just_below_the_middle + 3]
        return max(red, blue) > 200 and abs(red - blue) > 100

    assert given_time(1, shows_a_teams_colour, bool)


@needs_viewer
def test_the_viewers_bolts_are_predicted_and_become_the_servers(arena):
    def taken_over(seconds):
        result = run(VIEWER, "--data", arena.data, "--seconds", seconds, "--fire", "--latency", 100, env=NO_SCREEN)
        assert result.returncode == 0, result.stderr
        fired, refused = map(int, re.search(r"(\d+) bolts, (\d+) refused", result.stdout).groups())
        return fired - refused - 1  # the last may still await the server

    assert given_time(1.2, taken_over, lambda count: count > 0) > 0


@needs_viewer
def test_the_viewer_says_why_it_cannot_join(tmp_path):
    assert_fails(run(VIEWER, "--data", tmp_path, env=NO_SCREEN), 1, tmp_path)
    assert run(VIEWER, "--loss", "some", env=NO_SCREEN).returncode == 2
