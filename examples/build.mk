$(eval $(call game,arena,examples/arena))

# A game's default level lies beside its module.
ARENA := $B/games/arena.so $B/games/arena.json
$B/games/arena.json: examples/arena/arena.json
	@mkdir -p $(@D) && cp $< $@
$B/games/arena.so: | $B/games/arena.json
ALL += $(ARENA)

include examples/viewer/build.mk
