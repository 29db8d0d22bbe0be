$B/tests/tally.so: $B/obj/tests/e2e/tally/tally.o
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -shared -o $@ $<

TEST_INPUTS += $B/tests/tally.so
