"""`make test` plays the game. `server` is a real daemon of the test's own, and its clients are real too."""

import troupe_game as game


def test_a_wave_is_seen_by_another_player(server):
    ada, bob = server.join(name="Ada"), server.join(name="Bob")
    assert ada.pawn.wave().result() == 1
    bob.until(lambda: bob.nearest(game.Hero, lambda hero: hero.waves == 1)).result()
