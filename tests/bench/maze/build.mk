$(eval $(call game,maze,tests/bench/maze))
TEST_INPUTS += $B/games/maze.so
bench-programs: $B/games/maze.so
