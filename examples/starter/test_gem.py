"""A test can run the daemon's clock by hand."""

import troupe_game as game


def test_a_gem_is_back_after_a_minute(server):
    ada = server.join()
    here = ada.pawn.location
    server.spawn(game.Gem, {"location": {"x": here.x, "y": here.y, "z": here.z}})
    gem = ada.until(lambda: ada.nearest(game.Gem, lambda gem: gem.is_taken)).result()
    server.step(60 * 30)  # pauses the world, and runs a minute's ticks at once
    ada.until(lambda: not gem.is_taken).result()
