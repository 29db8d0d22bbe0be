$(eval $(call game,arena,examples/arena))

# A game's default level and its graphs lie beside its module.
ARENA_GRAPHS := $(patsubst examples/arena/graphs/%,$B/games/arena.graphs/%,$(wildcard examples/arena/graphs/*))
ARENA := $B/games/arena.so $B/games/arena.json $(ARENA_GRAPHS)
$B/games/arena.json: examples/arena/arena.json
	@mkdir -p $(@D) && cp $< $@
$B/games/arena.graphs/%: examples/arena/graphs/%
	@mkdir -p $(@D) && cp $< $@
$B/games/arena.so: | $B/games/arena.json $(ARENA_GRAPHS)
ALL += $(ARENA)

include examples/realm/build.mk examples/valley/build.mk examples/viewer/build.mk examples/web/build.mk

# What `troupe new` copies. Its code is generated here for the linters; the tutorial's test builds it as a user does.
$(eval $(call module,starter,examples/starter))
$(addprefix tidy/,$(call sources,examples/starter/tests)): private LOCAL_CFLAGS += -I$B/gen/examples/starter
