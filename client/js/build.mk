# The npm package, in build/clients/js, and packed beside it. It needs the "web" packages, so `make` leaves it out.
ESBUILD ?= esbuild
JS := build/clients/js
JS_SOURCES := $(wildcard client/js/src/*.ts) client/js/tsconfig.json
BUNDLE = $(ESBUILD) --bundle --target=es2020 --log-level=warning --outfile=$@

$(JS)/troupe.js: $(JS_SOURCES)
	$(call say,JS,$@) $(BUNDLE) --format=esm client/js/src/index.ts

# A classic script has no import.meta, and knows its own address only while it first runs.
$(JS)/troupe.global.js: $(JS_SOURCES)
	$(call say,JS,$@) $(BUNDLE) --format=iife --global-name=Troupe --minify --define:import.meta.url=Troupe.url \
		--footer:js='Troupe.url=document.currentScript.src;' client/js/src/index.ts

$(JS)/types/index.d.ts: $(JS_SOURCES)
	$(call say,TSC,$@) tsc -p client/js --declaration --emitDeclarationOnly --outDir $(@D) && touch $@

$(JS)/troupe.wasm: $(WASM_LIB)/troupe.wasm
	@mkdir -p $(@D) && cp $< $@

$(JS)/package.json: client/js/package.json client/js/README.md $(THIRD_PARTY)/LICENSES Makefile
	@mkdir -p $(@D) && cp client/js/README.md $(@D)
	@cp $(THIRD_PARTY)/LICENSES $(@D)/LICENSE
	@sed 's/"version": "[^"]*"/"version": "$(VERSION)"/' $< >$@

JS_PACKAGE := $(addprefix $(JS)/,troupe.js troupe.global.js troupe.wasm types/index.d.ts package.json)
JS_ARCHIVE := build/clients/troupe-client-$(VERSION).tgz
$(JS_ARCHIVE): $(JS_PACKAGE)
	$(call say,PACK,$@) tar -czf $@ -C $(JS) --owner=0 --group=0 --transform='s|^|package/|' \
		$(patsubst $(JS)/%,%,$(filter-out %.d.ts,$^)) types README.md LICENSE

# `troupe web` serves these to every page, and pkg-config finds the library that a game's movement step links with.
WEB_SHARE := build/share/troupe/web
$(WEB_SHARE)/%: $(JS)/%
	@mkdir -p $(@D) && cp $< $@
WEB_RUNTIME := $(addprefix $(WEB_SHARE)/,troupe.js troupe.global.js troupe.wasm)

WASM_PKG_CONFIG := build/lib/pkgconfig/troupe-client-wasm.pc
$(WASM_PKG_CONFIG): client/platform/wasm/troupe-client-wasm.pc.in Makefile
	@mkdir -p $(@D) && sed -e 's/@VERSION@/$(VERSION)/' -e 's|@TARGET@|$(WASM_TARGET)|' $< >$@

.PHONY: client-js client-js-files install-client-js
client-js: deps-build-web
	@$(MAKE) client-js-files
client-js-files: $(JS_ARCHIVE) $(WEB_RUNTIME) $(WASM_PKG_CONFIG) $(STAGED_HEADERS)

# It is installed where its toolchain is present. The sub-make waits for `all`, with which it shares generated files.
.PHONY: offer-client-js
INSTALLS += $(if $(VARIANT),,offer-client-js)
offer-client-js: all
	@{ test -d $(WASI_INCLUDE) && command -v $(ESBUILD) >/dev/null && $(MAKE) install-client-js; } || \
		echo "The browser client is left out. To have it, run make client-js, and install again." >&2

install-client-js: client-js-files
	@$(call put,share/troupe/web,$(WEB_RUNTIME) $(JS_ARCHIVE))
	@$(call put,lib/troupe/wasm,$(WASM_LIBRARY))
	@$(call put,lib/pkgconfig,$(WASM_PKG_CONFIG))
