CLIENT_CORE_OBJECTS := $(call objects,$(call sources,client/core client/core/flat))
CLIENT_OBJECTS := $(CLIENT_CORE_OBJECTS) $(call objects,$(call sources,client/platform))
CLIENT_STACK := $(CLIENT_OBJECTS) $(REPLICA_OBJECTS) $(REPLICATION_OBJECTS) $(MOTION_OBJECTS) $(PROTO_OBJECTS)

LIBCLIENT := $B/lib/libtroupe-client.so
$(LIBCLIENT): $(CLIENT_STACK) $(SUPPORT) $(LIBREFLECT)
	$(link_library)

# The subcommands, without their main. They use client/core/tooling.h, so they link its objects.
COMMAND_OBJECTS := $(call objects,$(filter-out client/cli/main.c,$(call sources,client/cli client/bots client/common))) \
	$(WEB_OBJECTS)

TROUPE := $B/bin/troupe
$(TROUPE): $(call objects,client/cli/main.c) $(COMMAND_OBJECTS) $(CLIENT_STACK) $(SUPPORT) $(LIBREFLECT)
	$(link_program)

ALL += $(LIBCLIENT) $(TROUPE)

include $(addsuffix /build.mk,client/platform/portable client/platform/wasm client/platform/windows \
	client/platform/linux client/platform/source client/python client/js client/godot client/csharp)
