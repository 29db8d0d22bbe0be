# Godot is downloaded once, and kept outside build/. GODOT=PROGRAM uses one of your own.
GODOT_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/troupe/godot

build/tests/godot/$(GODOT_LINUX_LIBRARY): tests/clients/conformance/gallery/dash.c $(GODOT_LINUX_OBJECTS)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(call link_godot_linux,$<)

.PHONY: toolchain-godot test-godot test-godot-inputs
CLIENT_TOOLCHAINS += godot
toolchain-godot: deps-windows
	@$(if $(GODOT),true,deploy/fetch-godot $(GODOT_CACHE))

test-godot-inputs: all client-godot-files build/tests/godot/$(GODOT_LINUX_LIBRARY) \
	$(patsubst %,$B/games/%.so,gallery hills starter)
test-godot: test-godot-inputs
	GODOT=$(or $(GODOT),$(GODOT_CACHE)/godot) $(PYTHON) -m pytest -q -p no:cacheprovider tests/e2e/test_godot.py
