$(eval $(call game,stage,tests/e2e/stage))
TEST_INPUTS += $B/games/stage.so

$(eval $(call game,hideout,tests/e2e/hideout))
TEST_INPUTS += $B/games/hideout.so
$(eval $(call game,hills,tests/e2e/hills))
TEST_INPUTS += $B/games/hills.so
