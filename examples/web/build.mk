# The arena in a browser. `troupe web` serves it from share/troupe/web/arena.
ARENA_HEADERS := $(call marked,$(wildcard examples/arena/*.h))
ARENA_TYPES := $B/gen/examples/web/arena.d.ts
$(eval $(call generate,arena.types,$(dir $(ARENA_TYPES)),--typescript --module arena,$(ARENA_HEADERS),$(ARENA_TYPES)))

WEB_ARENA := $(addprefix $(WEB_SHARE)/arena/,index.html style.css main.js)
$(WEB_SHARE)/arena/main.js: $(wildcard examples/web/src/*.ts)
	$(call say,JS,$@) $(BUNDLE) --format=esm --external:troupe-client examples/web/src/main.ts
$(WEB_SHARE)/arena/%: examples/web/%
	@mkdir -p $(@D) && cp $< $@

client-js-files: $(WEB_ARENA)
install-client-js: install-web-arena
.PHONY: install-web-arena
install-web-arena: $(WEB_ARENA)
	@$(call put,share/troupe/web/arena,$^)
