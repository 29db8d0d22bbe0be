$(eval $(call game,stage,tests/e2e/stage))
TEST_INPUTS += $B/games/stage.so
