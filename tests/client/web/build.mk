# The browser's tests serve build/tests/web: the scenarios, and a module with the gallery's step, linked as a user would.
WEB_TESTS := $(addprefix build/tests/web/,index.html scenario.js scenarios.js unattended.js gallery.wasm)
build/tests/web/%: tests/client/web/%
	@mkdir -p $(@D) && cp $< $@
build/tests/web/%: tests/clients/conformance/%
	@mkdir -p $(@D) && cp $< $@
build/tests/web/gallery.wasm: $(wildcard tests/clients/conformance/gallery/dash.*) $(WASM_LIBRARY) $(WASM_PKG_CONFIG) $(STAGED_HEADERS)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(WASM_CC) -O2 $< -o $@ $$(pkg-config --cflags --libs $(WASM_PKG_CONFIG))

# Vite, ESLint and Prettier come from npm, at the versions in the lock file. A Node.js from elsewhere brings its own npm.
NODE_TOOLS := tests/client/web/tools
$(NODE_TOOLS)/node_modules/.package-lock.json: $(NODE_TOOLS)/package-lock.json
	@command -v npm >/dev/null || $(MAKE) deps-npm
	$(call say,NPM,$(@D)) cd $(NODE_TOOLS) && npm ci --silent --no-audit --no-fund --ignore-scripts

.PHONY: web-test-inputs lint-web format-web
web-test-inputs: client-js-files $(WEB_TESTS) $(NODE_TOOLS)/node_modules/.package-lock.json
end-to-end: $(if $(VARIANT),,web-test-inputs)

WEB_SOURCES := $(wildcard client/js/src/* examples/web/src/* examples/starter/web/*.js tests/client/web/*.js \
	tests/clients/conformance/*.js)
PRETTIER := $(NODE_TOOLS)/node_modules/.bin/prettier --no-config --print-width 120 --tab-width 4 --log-level warn

LINTS += lint-web
lint-web: $(ARENA_TYPES) $(NODE_TOOLS)/node_modules/.package-lock.json
	tsc -p examples/web
	@$(NODE_TOOLS)/node_modules/.bin/eslint --config $(NODE_TOOLS)/eslint.config.js --max-warnings 0 $(WEB_SOURCES)
	@$(PRETTIER) --check $(WEB_SOURCES)

format-web: $(NODE_TOOLS)/node_modules/.package-lock.json
	@$(PRETTIER) --write $(WEB_SOURCES)
