$(eval $(call module,bazaar,tests/server/simulator/bazaar))

SIMULATOR_SOURCES := $(call sources,tests/server/simulator)
$(call objects,$(SIMULATOR_SOURCES)): | $(call stamp_of,bazaar)
$(call objects,$(SIMULATOR_SOURCES)) $(SIMULATOR_SOURCES:%=tidy/%): private LOCAL_CFLAGS += -I$B/gen/tests/server/simulator/bazaar
$B/tests/server/simulator/restart_test: $(bazaar_OBJECTS) $(call objects,tests/server/simulator/bazaar/bazaar.c)

# The sanitizers find in a few games what they would find in all.
run-unit/tests/server/simulator/restart_test: export SIM_SEEDS ?= $(if $(VARIANT),20,200)
