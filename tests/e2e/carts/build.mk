$(eval $(call game,carts,tests/e2e/carts))
TEST_INPUTS += $B/games/carts.so
