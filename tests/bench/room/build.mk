$(eval $(call game,room,tests/bench/room))
TEST_INPUTS += $B/games/room.so
bench-programs: $B/games/room.so
