# Builds the viewer against an installed Troupe, as a game's own client would be. Troupe's `make` also builds it, as
# build/bin/arena-viewer, when SDL2 is present.
ARENA ?= ../arena
BUILD ?= build
TROUPE_GEN ?= troupe-gen
CFLAGS ?= -O2 -Wall -Wextra

$(BUILD)/viewer: $(wildcard *.c *.h) $(BUILD)/arena.client.c
	$(CC) $(CFLAGS) -I$(BUILD) $(filter %.c,$^) -o $@ $(shell pkg-config --cflags --libs troupe-client sdl2) -lm

$(BUILD)/arena.client.c: $(wildcard $(ARENA)/*.h)
	$(TROUPE_GEN) --client --module arena --out $(BUILD) $^
