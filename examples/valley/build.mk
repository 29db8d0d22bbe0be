$(eval $(call game,valley,examples/valley))

# Its level is imported as a user's is, and lies beside its module.
$B/examples/valley.gltf: examples/valley/export.py
	@mkdir -p $(@D)
	$(call say,GEN,$@) $(PYTHON) $< $@
$B/games/valley.json: $B/examples/valley.gltf $(TOOLS)
	$(call say,LEVEL,$@) $(TOOLS) level import $< --out $@ >/dev/null
ifneq ($(shell command -v $(PYTHON)),)
VALLEY := valley
ALL += $B/games/valley.so $B/games/valley.json
endif
PYTHON_SOURCES += examples/valley/export.py
