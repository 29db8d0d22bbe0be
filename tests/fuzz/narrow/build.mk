# `make fuzz-32` runs the fuzzers of what a client decodes as 32-bit programs, since WebAssembly's size_t has 32 bits and
# it has no sanitizers. FUZZ_SECONDS works as for `make fuzz`. The flags give x86 WebAssembly's layouts and arithmetic.
FUZZ_32_NAMES := description link motion replica schema value
FUZZ_32_CC := clang -m32 -malign-double -msse2 -mfpmath=sse -O1 -g1 -fno-omit-frame-pointer -D_FILE_OFFSET_BITS=64
FUZZ_32_MORE := $(WHOLE_CORE_SOURCES) \
	$(call sources,replication/authority) tests/support/network.c tests/support/random_types.c \
	$(patsubst %,tests/sim/%.c,declare digest fuzz_peer generate sim)
$(eval $(call portable_build,fuzz32,$(FUZZ_32_CC) $(SANITIZE_fuzz),$(FUZZ_32_MORE)))

build/obj/fuzz32/all.a: $(fuzz32_OBJECTS)
	$(archive)

build/fuzz32/%: build/obj/fuzz32/tests/fuzz/%_fuzz.o build/obj/fuzz32/all.a
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(FUZZ_32_CC) $(SANITIZE_fuzz) -fsanitize=fuzzer -o $@ $^ -lm

.PHONY: fuzz-32
fuzz-32: deps-build-test-fuzz
	@$(MAKE) $(FUZZ_32_NAMES:%=fuzz-32/%)

fuzz-32/%: build/fuzz32/%
	@mkdir -p $<.corpus
	@$(shell setarch -R true 2>/dev/null && echo setarch -R) $< -timeout=60 -artifact_prefix=$<. \
		$(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-seed=1 -runs=1000 -len_control=0) \
		$<.corpus $(wildcard tests/fuzz/seeds/$*) >$<.log 2>&1 || { tail -n 60 $<.log; echo "FAILED: $<"; exit 1; }
	@printf '%s: %s\n' $< "$$(tail -n 1 $<.log)"
