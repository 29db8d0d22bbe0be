$B/tests/count_allocations.so: $B/obj/tests/e2e/count_allocations/count_allocations.o
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -shared -o $@ $<

TEST_INPUTS += $B/tests/count_allocations.so
