# make         builds build/@NAME@.so from every header and C file here
# make run     serves it; ARGS goes to trouped
# make join    plays it, from another terminal
# make bots    loads the running server with BOTS copies of bot.py, and checks what they hold
# make test    runs test_game.py
NAME := @NAME@
BOTS ?= 50
CFLAGS ?= -O2 -g -Wall -Wextra -Werror=implicit-function-declaration
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

# Where Troupe is: the one that wrote this file, or else the one on PATH.
TROUPE ?= $(patsubst %/bin/troupe-gen,%,$(firstword $(wildcard @PREFIX@/bin/troupe-gen) $(shell command -v troupe-gen)))
BIN = $(or $(TROUPE),$(error Troupe was not found. Put it on PATH, or run make TROUPE=PREFIX))/bin
ask = $(shell PKG_CONFIG_PATH=$(TROUPE)/lib/pkgconfig pkg-config --define-variable=prefix=$(TROUPE) $1 troupe)

GAME := build/$(NAME).so
HEADERS := $(wildcard *.h)
SOURCES := $(wildcard *.c)
# The daemon finds levels and graphs beside the module.
DATA := $(addprefix build/,$(wildcard *.json)) $(patsubst graphs/%,build/$(NAME).graphs/%,$(wildcard graphs/*))

.PHONY: all run join bots test clean
.DELETE_ON_ERROR:

all: $(GAME) $(DATA)

# -z defs names a missing _Implementation now, and not when the game is loaded.
$(GAME): $(HEADERS) $(SOURCES) $(wildcard $(BIN)/troupe-gen)
	@rm -rf build/gen
	$(BIN)/troupe-gen --out build/gen $(HEADERS)
	$(CC) -shared -fPIC $(CFLAGS) -I. -Ibuild/gen $(call ask,--cflags) $(SOURCES) build/gen/*.c \
		-o $@ -Wl,-z,defs $(LDFLAGS) $(call ask,--libs) $(LDLIBS)

build/%.json: %.json
	@mkdir -p $(@D) && cp $< $@

build/$(NAME).graphs/%: graphs/%
	@mkdir -p $(@D) && cp $< $@

# A world with a save starts from that, and would hide changes to the level. To keep it: ARGS='--set save.enabled=true'
run: all
	$(BIN)/trouped --game $(GAME) --set save.enabled=false $(ARGS)

join:
	$(BIN)/troupe join $(ARGS)

bots:
	$(BIN)/troupe bots --script bot.py --count $(BOTS) --verify $(ARGS)

test: all
	PYTHONPATH=$(call ask,--variable=pythondir) $(PYTHON) -m pytest -q

clean:
	rm -rf build
