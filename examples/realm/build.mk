$(eval $(call game,realm,examples/realm))

# Its levels and tables lie beside its module.
REALM_LEVELS := $(patsubst examples/realm/%,$B/games/%,$(wildcard examples/realm/*.json))
REALM_TABLES := $(patsubst examples/realm/tables/%,$B/games/realm.graphs/%,$(wildcard examples/realm/tables/*))
$(REALM_LEVELS): $B/games/%: examples/realm/%
	@mkdir -p $(@D) && cp $< $@
$(REALM_TABLES): $B/games/realm.graphs/%: examples/realm/tables/%
	@mkdir -p $(@D) && cp $< $@
$B/games/realm.so: | $(REALM_LEVELS) $(REALM_TABLES)
ALL += $B/games/realm.so
PYTHON_SOURCES += examples/realm/backend.py
