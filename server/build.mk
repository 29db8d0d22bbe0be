WORLD_OBJECTS := $(call objects,$(call sources,server/world server/world/collision)) $(ENGINE_GENERATED_OBJECTS)
SERVER_OBJECTS := $(WORLD_OBJECTS)

LIBTROUPE := $B/lib/libtroupe.so
$(LIBTROUPE): $(SERVER_OBJECTS) $(AUTHORITY_OBJECTS) $(REPLICATION_OBJECTS) $(MOTION_OBJECTS) $(PROTO_OBJECTS) \
		$(SUPPORT) $(LIBREFLECT)
	$(link_library)
