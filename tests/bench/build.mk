$(eval $(call game,bench,tests/bench/game))
$(eval $(call game,terrain,tests/bench/terrain))
TEST_INPUTS += $B/games/bench.so $B/games/terrain.so

$B/bench/floor: $B/obj/tests/bench/floor/floor.o
	$(link_program)

$B/obj/tests/bench/threads.o: | $(call stamp_of,bench)
$B/obj/tests/bench/threads.o tidy/tests/bench/threads.c: private LOCAL_CFLAGS += -I$B/gen/tests/bench/game
$B/bench/threads: $(call objects,tests/bench/threads.c tests/bench/game/bench.c) $(bench_OBJECTS) $(PRODUCT) $(SUPPORT)
	$(link_program)

PYTHON_SOURCES += $(wildcard tests/bench/*.py)

# BENCH passes arguments: make bench BENCH='crowd --repeats 5 --against HEAD~1'.
.PHONY: bench bench-programs soak
bench-programs: all $B/games/bench.so $B/games/tumble.so $B/games/terrain.so $B/bench/floor $B/bench/threads

bench: deps-build-bench
	@$(PYTHON) tests/bench/compare.py $(BENCH)

soak: deps-build-bench
	@$(PYTHON) tests/bench/compare.py soak --repeats 1 --seconds 600
