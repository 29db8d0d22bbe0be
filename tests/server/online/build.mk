$(eval $(call game,guild,tests/server/online/guild))
TEST_INPUTS += $B/games/guild.so

$(eval $(call module,caravan,tests/server/online/caravan))

ONLINE_SOURCES := $(call sources,tests/server/online)
$(call objects,$(ONLINE_SOURCES)): | $(call stamp_of,guild) $(call stamp_of,caravan)
$(call objects,$(ONLINE_SOURCES)) $(ONLINE_SOURCES:%=tidy/%): private LOCAL_CFLAGS += \
	-I$B/gen/tests/server/online/guild -I$B/gen/tests/server/online/caravan
$B/tests/server/online/guild_test: $(guild_OBJECTS) $(call objects,tests/server/online/guild/guild.c)
$B/tests/server/online/simulator_test: $(caravan_OBJECTS) $(call objects,tests/server/online/caravan/caravan.c)

run-unit/tests/server/online/simulator_test: export SIM_SEEDS ?= $(if $(VARIANT),2,12)
