# Each tests/fuzz/NAME_fuzz.c is a libFuzzer target. It starts from the files in tests/fuzz/seeds/NAME, and uses the
# dictionary tests/fuzz/NAME.dict, where those exist. What it finds stays in build/fuzz/.
#
#   make fuzz                          every target, briefly, on the same inputs each time, so that CI is not down to luck
#   make fuzz FUZZ_SECONDS=600         a search with new inputs, which goes on from the last one
#   make fuzz/NAME FUZZ_SECONDS=600    one target
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_RUNS := 10000
fuzz/authority fuzz/replica fuzz/header fuzz/level: FUZZ_RUNS := 1000
fuzz/netcode fuzz/import: FUZZ_RUNS := 3000

.PHONY: fuzz

ifeq ($(VARIANT),fuzz)
FUZZ_HELPERS := $(call objects,$(filter-out %_fuzz.c %_test.c,$(call sources,tests/fuzz tests/support)))

$B/tests/fuzz/header_fuzz: $(GEN_OBJECTS)
$B/tests/fuzz/import_fuzz: $(IMPORT_OBJECTS)
$B/tests/fuzz/import_fuzz: private LOCAL_LIBS += $(IMPORT_LIBS)

$B/tests/fuzz/%_fuzz: $B/obj/tests/fuzz/%_fuzz.o $(FUZZ_HELPERS) $(PRODUCT) $(SUPPORT)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -fsanitize=fuzzer -Wl,--wrap=getentropy -o $@ $(filter %.o,$^) $(filter %.a,$^) \
		$(LOCAL_LIBS) $(TEST_LIBS) $(SYSTEM_LIBS)

fuzz: $(FUZZ_NAMES:%=fuzz/%)

FUZZ_CORPUS = $<.$(if $(FUZZ_SECONDS),corpus,scratch)
FUZZ_LIMIT = $(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-seed=1 -runs=$(FUZZ_RUNS) -reload=0 -len_control=0)

fuzz/%: $B/tests/fuzz/%_fuzz
	@rm -rf $<.scratch && mkdir -p $(FUZZ_CORPUS)
	@$(FIXED_LAYOUT) $< $(FUZZ_LIMIT) -timeout=60 -artifact_prefix=$<. $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$(FUZZ_CORPUS) $(wildcard tests/fuzz/seeds/$*) >$<.log 2>&1 || { tail -n 60 $<.log; echo "FAILED: $<"; exit 1; }
	@printf '%s: %s\n' $< "$$(tail -n 1 $<.log)"
else
# One sub-make serves all the goals, because two would race to build the same objects.
.PHONY: fuzz-goals
fuzz $(FUZZ_NAMES:%=fuzz/%): fuzz-goals ;
fuzz-goals:
	@$(MAKE) VARIANT=fuzz $(if $(filter-out fuzz/%,$(MAKECMDGOALS)),fuzz,$(MAKECMDGOALS))
endif
