$(eval $(call game,keep,tests/server/players/keep))
$(eval $(call game,keep2,tests/server/players/keep2))
TEST_INPUTS += $B/games/keep.so $B/games/keep2.so
