$(eval $(call game,abacus,tests/client/python/abacus))
TEST_INPUTS += $B/games/abacus.so
