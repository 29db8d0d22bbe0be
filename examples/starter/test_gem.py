"""A test can run the daemon's clock by hand."""

import troupe_game as game


def test_a_gem_is_back_after_a_minute(server):
    ada = server.join()
    server.spawn(game.Gem, {"location": ada.pawn.location})
    gem = ada.until(lambda: ada.nearest(game.Gem, lambda gem: gem.is_taken)).result()
    server.advance(seconds=60)
    ada.until(lambda: not gem.is_taken).result()
