$(eval $(call game,stress,tests/bench/stress))
TEST_INPUTS += $B/bench/growth $B/games/stress.so

GROWTH_SOURCES := $(call sources,tests/bench/growth)
$(call objects,$(GROWTH_SOURCES)): | $(call stamp_of,stress)
$(call objects,$(GROWTH_SOURCES)) $(GROWTH_SOURCES:%=tidy/%): private LOCAL_CFLAGS += -I$B/gen/tests/bench/stress
$B/bench/growth: $(call objects,$(GROWTH_SOURCES) tests/bench/stress/stress.c tests/support/network.c) $(stress_OBJECTS) $(PRODUCT) $(SUPPORT)
	$(link_program)

bench-programs: $B/games/stress.so $B/bench/growth
