# Each tests/fuzz/NAME_fuzz.c is a libFuzzer target. It starts from the files in tests/fuzz/seeds/NAME, and uses the
# dictionary tests/fuzz/NAME.dict, where those exist. What it finds stays in build/fuzz/.
#
#   make fuzz FUZZ_SECONDS=600         every target; CI runs each briefly
#   make fuzz/NAME FUZZ_SECONDS=600    one
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 2

.PHONY: fuzz

ifeq ($(VARIANT),fuzz)
FUZZ_HELPERS := $(call objects,$(filter-out %_fuzz.c %_test.c,$(call sources,tests/fuzz tests/support)))

$B/tests/fuzz/header_fuzz: $(GEN_OBJECTS)

$B/tests/fuzz/%_fuzz: $B/obj/tests/fuzz/%_fuzz.o $(FUZZ_HELPERS) $(PRODUCT) $(SUPPORT)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LOCAL_LIBS) $(TEST_LIBS) \
		$(SYSTEM_LIBS)

fuzz: $(FUZZ_NAMES:%=fuzz/%)

fuzz/%: $B/tests/fuzz/%_fuzz
	@mkdir -p $<.corpus
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=30 -artifact_prefix=$<. $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$<.corpus $(wildcard tests/fuzz/seeds/$*) >$<.log 2>&1 || { tail -n 60 $<.log; echo "FAILED: $<"; exit 1; }
	@printf '%s: %s\n' $< "$$(tail -n 1 $<.log)"
else
# One sub-make serves all the goals, because two would race to build the same objects.
.PHONY: fuzz-goals
fuzz $(FUZZ_NAMES:%=fuzz/%): fuzz-goals ;
fuzz-goals:
	@$(MAKE) VARIANT=fuzz $(if $(filter-out fuzz/%,$(MAKECMDGOALS)),fuzz,$(MAKECMDGOALS))
endif
