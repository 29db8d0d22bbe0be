# make         builds build/@NAME@.so from every header and C file here
# make run     serves it; ARGS goes to trouped
# make join    plays it, from another terminal
# make web     serves web/ to browsers on this machine, from another terminal
# make inspect prints the address of the running server's inspector
# make types   writes web/game.d.ts, the game's types for TypeScript and editors
# make bots    loads the running server with BOTS copies of bot.py, and checks what they hold
# make test    runs test_game.py, and each C file in tests/
# With ASAN=1, any of these uses AddressSanitizer. make debug serves the game in gdb.
# Levels are the .json files here and in levels/. Node graphs go in graphs/.
# A Tiled map or a glTF scene in levels/ is imported whenever it changes: levels/cave.tmx gives levels/cave.json.
NAME := @NAME@
BOTS ?= 50
# For troupe level import, such as --tile-size 2.
IMPORT_FLAGS ?=
CFLAGS ?= -O2 -g -Wall -Wextra
# "No previous prototype" for an _Implementation or a _Validate means that Troupe would never call it: its TFUNCTION, or
# WithValidation, is missing from the header. A write through a const pointer would never be sent: use TR_EDIT.
CHECKS ?= -Werror=missing-prototypes -Werror=implicit-function-declaration -Werror=incompatible-pointer-types \
	$(if $(findstring clang,$(shell $(CC) --version)),,-Werror=discarded-qualifiers)
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

# Where Troupe is: the one that wrote this file, or else the one on PATH.
TROUPE ?= $(patsubst %/bin/troupe-gen,%,$(firstword $(wildcard @PREFIX@/bin/troupe-gen) $(shell command -v troupe-gen)))
BIN = $(or $(TROUPE),$(error Troupe was not found. Put it on PATH, or run make TROUPE=PREFIX))/bin
pkg_config = $(shell PKG_CONFIG_PATH=$(TROUPE)/lib/pkgconfig pkg-config --define-variable=prefix=$(TROUPE) $1 troupe)

# The daemon and the tools notice a module that was built this way.
ifeq ($(ASAN),1)
SANITIZE := -fsanitize=address -fno-omit-frame-pointer -O1 -g
ifneq ($(findstring clang,$(shell $(CC) --version)),)
SANITIZE += -shared-libasan -Wl,-rpath,$(shell $(CC) -print-runtime-dir)
endif
endif

GAME := build/$(NAME).so
HEADERS := $(wildcard *.h)
SOURCES := $(wildcard *.c)
C_TESTS := $(patsubst %.c,build/%,$(wildcard tests/*.c))
with_types = $(wildcard $(addprefix $1.,$2))
SCENE_TYPES := tmx tmj gltf glb
IMPORTED := $(addsuffix .json,$(basename $(call with_types,levels/*,$(SCENE_TYPES))))
# Tilesets, templates and buffers, which any scene may use.
SCENE_PARTS := $(call with_types,levels/*,tsx tsj tx tj bin)

.PHONY: all run debug join web inspect types bots test clean FORCE
.DELETE_ON_ERROR:

# The daemon finds levels and graphs beside the module. They are copied afresh, so that none outlives its source.
all: $(GAME) $(IMPORTED)
	@rm -rf build/*.json build/*.meshes build/levels build/$(NAME).graphs
	@for each in $(wildcard *.json *.meshes levels); do cp -R $$each build; done
	@$(if $(wildcard graphs),cp -R graphs build/$(NAME).graphs)

# -z defs names a missing _Implementation now, and not when the game is loaded.
$(GAME): $(HEADERS) $(SOURCES) build/flags $(wildcard $(BIN)/troupe-gen)
	@rm -rf build/gen
	$(BIN)/troupe-gen --out build/gen $(HEADERS)
	$(CC) -shared -fPIC $(CFLAGS) $(SANITIZE) $(CHECKS) -I. -Ibuild/gen $(call pkg_config,--cflags) $(SOURCES) build/gen/*.c \
		-o $@ -Wl,-z,defs $(LDFLAGS) $(call pkg_config,--libs) $(LDLIBS)

# An imported level may also hold what you wrote by hand, so make must never delete it.
.PRECIOUS: $(IMPORTED)
.SECONDEXPANSION:
$(IMPORTED): %.json: $$(call with_types,$$*,$(SCENE_TYPES)) $(SCENE_PARTS) Makefile | $(GAME)
	$(BIN)/troupe level import $(call with_types,$*,$(SCENE_TYPES)) --out $@ --game $(GAME) --root . $(IMPORT_FLAGS)

# This file changes only when the flags do, and then the game is built again.
build/flags: export FLAGS = $(CC) $(CFLAGS) $(SANITIZE)
build/flags: FORCE
	@mkdir -p build
	@printf '%s\n' "$$FLAGS" | cmp -s - $@ || printf '%s\n' "$$FLAGS" >$@

# A world with a save starts from that, and would hide changes to the level. To keep it: ARGS='--set save.enabled=true'
# It reads graphs/ itself, so a graph is reloaded as soon as it is edited.
SERVE = $(BIN)/trouped --game $(GAME) $(if $(wildcard graphs),--graphs graphs) --web 127.0.0.1:0 --set save.enabled=false
run: all
	@echo 'To play, run "make web" or "make join" in another terminal. Ctrl-C stops the server.'
	$(SERVE) $(ARGS)

debug: CFLAGS += -O0
debug: all
	gdb -q -ex 'set breakpoint pending on' --args $(SERVE) --debug $(ARGS)

join:
	$(BIN)/troupe join $(ARGS)

web: types
	$(BIN)/troupe web $(ARGS)

inspect:
	@$(BIN)/troupe status --inspector $(ARGS)

types:
	$(BIN)/troupe-gen --typescript --module game --out web $(HEADERS)

bots:
	$(BIN)/troupe bots --script bot.py --count $(BOTS) --verify $(ARGS)

# A test program holds the game's code itself, so it can call any of it. The module is built first for its generated files.
build/tests/%: tests/%.c $(GAME)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -UNDEBUG $(SANITIZE) $(CHECKS) -I. -Ibuild/gen $(call pkg_config,--cflags) $< $(SOURCES) build/gen/*.c \
		-o $@ $(LDFLAGS) $(call pkg_config,--libs) $(LDLIBS)

test: all $(C_TESTS)
	@for each in $(C_TESTS); do $$each && echo "$$each passed" || exit 1; done
	PYTHONPATH=$(call pkg_config,--variable=pythondir) $(PYTHON) -m pytest -q

clean:
	rm -rf build
