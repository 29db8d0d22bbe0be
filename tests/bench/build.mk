$(eval $(call game,bench,tests/bench/game))

$B/bench/floor: $B/obj/tests/bench/floor/floor.o
	$(link_program)

.PHONY: bench bench-programs
bench-programs: $(TROUPED) $B/bin/troupe $B/games/bench.so $B/bench/floor
