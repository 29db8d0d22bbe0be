# A file named *_test.c is one cmocka program. It links the other C files of its folder and of tests/support, and
# the product's objects from an archive, so it reaches private functions.
UNIT_SOURCES := $(sort $(shell find tests -name '*_test.c'))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$B/%)
TEST_LIBS := $(shell pkg-config --libs cmocka 2>/dev/null)

PRODUCT := $B/obj/product.a
$(PRODUCT): $(REFLECT_OBJECTS) $(PROTO_OBJECTS) $(REPLICATION_OBJECTS) $(AUTHORITY_OBJECTS) $(REPLICA_OBJECTS) \
		$(MOTION_OBJECTS) $(SERVER_OBJECTS) $(CLIENT_OBJECTS)
	$(archive)

helpers_of = $(call objects,$(filter-out %_test.c,$(call sources,$(patsubst %/,%,$(dir $1)) tests/support)))
$(foreach test,$(UNIT_SOURCES),$(eval $(test:%.c=$B/%): $(call helpers_of,$(test))))

# The tests' own code compiles in half the time this way. Benchmarks are built as the product is.
ifeq ($(VARIANT),)
$B/obj/tests/%.o $B/obj/gen/tests/%.o: private USUAL_CFLAGS = $(if $(findstring /bench/,$@),-O2 -g,-O1 -g1)
endif

# Each of them links most of the product, which takes lld a third of the time.
QUICK_LINKER := $(if $(shell command -v ld.lld),-fuse-ld=lld)

$B/tests/%_test: $B/obj/tests/%_test.o $(PRODUCT) $(SUPPORT)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $(QUICK_LINKER) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LOCAL_LIBS) $(TEST_LIBS) $(SYSTEM_LIBS)

# Debian 12's sanitizers crash or spin in some of the address layouts that newer kernels draw. A container may forbid
# turning that off.
FIXED_LAYOUT := $(if $(VARIANT),$(shell setarch -R true 2>/dev/null && echo setarch -R))

# A folder of tests that needs more than that says so in a build.mk of its own. It may add targets to CHECKS (run by
# `make test`), TEST_INPUTS (built before the end-to-end tests), THREADED_TESTS (units also run under TSan) and LINTS.
include $(wildcard tests/*/build.mk tests/*/*/build.mk)

.PHONY: test checks units threaded-units threaded-daemon services asan-checks tsan-checks end-to-end
.PHONY: lint lint-all lint-format lint-layers lint-python format
# Compilers and unit tests yield to the end-to-end tests, which run on the real clock, and fill the time that those wait.
test: deps-build-web-test
	@$(MAKE) checks COMPILER_LAUNCHER='nice $(COMPILER_LAUNCHER)'

checks: end-to-end asan-checks tsan-checks units $(CHECKS)

# The end-to-end tests take longest, so nothing else is built before they can start. One of them runs `make install`,
# which reads every list of dependencies, and must not find one half written.
ifeq ($(MAKECMDGOALS),checks)
end-to-end: | $(UNIT_TESTS)
asan-checks tsan-checks: | all $(TEST_INPUTS) $(UNIT_TESTS)
endif

.PHONY: test-programs
test-programs: $(UNIT_TESTS) $(TEST_INPUTS)

run-unit/%: $B/%
	@nice $(FIXED_LAYOUT) $< >$<.log 2>&1 || { cat $<.log; echo "FAILED: $<"; exit 1; }
	@printf '%s %s\n' "$$(grep -h '^\[  PASSED' $<.log | tail -n 1)" $<

units: $(UNIT_SOURCES:%.c=run-unit/%)

threaded-units: $(THREADED_TESTS:%.c=run-unit/%)

PYTEST = TROUPE_BUILD=$B TSAN_OPTIONS=halt_on_error=1 $(FIXED_LAYOUT) $(PYTHON) -m pytest -q -p no:cacheprovider

threaded-daemon: $B/bin/trouped $B/bin/troupe $B/games/bench.so
	$(PYTEST) tests/e2e/test_load.py -k two_threads

# The services that have threads of their own, or libuv's, in a real daemon.
services: $B/bin/trouped $B/bin/troupe $(TOOLS) $(patsubst %,$B/games/%.so,arena guild keep keep2)
	$(PYTEST) -n 2 --dist loadfile $(patsubst %,tests/e2e/test_%.py,instances jobs messages player_data player_fleet)

asan-checks:
	@$(MAKE) VARIANT=asan services units

tsan-checks:
	@$(MAKE) VARIANT=tsan services threaded-daemon threaded-units

# They mostly wait, so several files run at once.
END_TO_END_JOBS ?= 4
end-to-end: all $(TEST_INPUTS)
	$(PYTEST) -n $(END_TO_END_JOBS) --dist loadfile tests

tracked = $(shell find base reflect proto replication server client examples deploy tests -name node_modules -prune -o \
	-name '$1' -print 2>/dev/null)
C_FILES = $(filter-out $(FROZEN),$(call tracked,*.[ch]) $(call tracked,*.cpp))
TIDY_FILES = $(filter-out $(UNCOMPILED) $(FROZEN),$(call tracked,*.c) $(call tracked,*.cpp))

lint: deps-build-web-test-lint
	@$(MAKE) lint-all

lint-all: lint-format lint-python lint-layers $(TIDY_FILES:%=tidy/%) $(LINTS)

lint-format:
	@clang-format-19 --dry-run --Werror $(C_FILES)

# Compiler diagnostics are on, so this is also the check that clang has no warnings.
tidy/%.c: $(GENERATED)
	$(call say,TIDY,$*.c) out=$$(clang-tidy --quiet --checks='clang-diagnostic-*' $*.c -- $(C_FLAGS) 2>&1) || \
		{ echo "$$out"; exit 1; }

tidy/%.cpp:
	$(call say,TIDY,$*.cpp) out=$$(clang-tidy --quiet --checks='clang-diagnostic-*' $*.cpp -- $(CXX_FLAGS) 2>&1) || \
		{ echo "$$out"; exit 1; }

lint-layers:
	@$(PYTHON) tests/lint_layers.py

lint-python:
	$(PYTHON) -m flake8 .
	$(if $(PYTHON_SOURCES),$(PYTHON) -m mypy --strict --cache-dir=$B/mypy $(PYTHON_SOURCES))

format:
	@clang-format-19 -i $(C_FILES)
