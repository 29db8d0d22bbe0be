# libtroupe.so holds the whole server, so that game modules, trouped and the tools share one copy of it.
WORLD_OBJECTS := $(call objects,$(call sources,server/world server/world/collision server/world/save server/graph)) $(ENGINE_GENERATED_OBJECTS)
DAEMON_MAIN := server/daemon/main.c
SERVER_OBJECTS := $(WORLD_OBJECTS) \
	$(call objects,$(filter-out $(DAEMON_MAIN),$(call sources,server/daemon server/host server/host/settings $(wildcard server/services/*))))

# These may add to SERVER_OBJECTS, and use LIBTROUPE.
LIBTROUPE := $B/lib/libtroupe.so
include $(wildcard server/*/build.mk server/*/*/build.mk)

$(LIBTROUPE): $(SERVER_OBJECTS) $(AUTHORITY_OBJECTS) $(REPLICATION_OBJECTS) $(MOTION_OBJECTS) $(PROTO_OBJECTS) \
		$(SUPPORT) $(LIBREFLECT)
	$(link_library)

TROUPED := $B/bin/trouped
$(TROUPED): $(call objects,$(DAEMON_MAIN)) $(LIBTROUPE)
	$(link_program)

ALL += $(TROUPED)

docs/settings.md: $(TROUPED)
	$(call say,GEN,$@) $< --reference >$@
