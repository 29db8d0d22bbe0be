$(eval $(call game,faults,tests/e2e/faults))
TEST_INPUTS += $B/games/faults.so
