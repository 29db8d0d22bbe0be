# libtroupe.so is what a game links: worlds and graphs, of which the daemon and the game must share one copy. The layers
# below them keep no state of their own, so the programs link those privately too.
WORLD_OBJECTS := $(call objects,$(call sources,server/world server/world/collision server/world/jobs server/world/save server/graph server/testing)) \
	$(call objects,$(call sources,server/world/navigation)) $B/obj/server/world/navigation/recast.o \
	$(ENGINE_GENERATED_OBJECTS)
HOST_OBJECTS := $(call objects,$(call sources,server/host $(patsubst %/,%,$(wildcard server/host/*/ server/services/*/)))) \
	$(WEB_OBJECTS)
SERVER_OBJECTS := $(WORLD_OBJECTS) $(HOST_OBJECTS)

REPLICATION_ARCHIVE := $B/obj/replication.a
$(REPLICATION_ARCHIVE): $(AUTHORITY_OBJECTS) $(REPLICA_OBJECTS) $(REPLICATION_OBJECTS) $(MOTION_OBJECTS) $(PROTO_OBJECTS)
	$(archive)

HOST_ARCHIVE := $B/obj/host.a
$(HOST_ARCHIVE): $(HOST_OBJECTS)
	$(archive)

LIBTROUPE := $B/lib/libtroupe.so
$(LIBTROUPE): $(WORLD_OBJECTS) $(MOTION_OBJECTS) $(REPLICATION_ARCHIVE) $(SUPPORT) $(LIBREFLECT)
	$(link_library)

TROUPED := $B/bin/trouped
$(TROUPED): $(call objects,$(call sources,server/daemon)) $(HOST_ARCHIVE) $(REPLICATION_ARCHIVE) $(SUPPORT) \
		$(LIBTROUPE) $(LIBREFLECT)
	$(link_program)

# The `troupe` subcommands that need server code. `troupe` runs this program for them.
TOOLS := $B/libexec/troupe-tools
IMPORT_OBJECTS := $(call objects,$(call sources,server/tools/level))
IMPORT_PACKAGES := libpng zlib libzstd expat
IMPORT_LIBS := $(shell pkg-config --libs $(IMPORT_PACKAGES) 2>/dev/null)
MISSING += $(shell for p in $(IMPORT_PACKAGES); do pkg-config --exists $$p 2>/dev/null || echo $$p; done)
$(IMPORT_OBJECTS): private LOCAL_CFLAGS += $(shell pkg-config --cflags $(IMPORT_PACKAGES) 2>/dev/null)
$(TOOLS): private LOCAL_LIBS += $(IMPORT_LIBS)
$(TOOLS): $(call objects,$(call sources,server/tools)) $(IMPORT_OBJECTS) $(HOST_ARCHIVE) $(REPLICATION_ARCHIVE) $(SUPPORT) \
		$(LIBTROUPE) $(LIBREFLECT)
	$(link_program)

ALL += $(TROUPED) $(TOOLS)

docs/operations/settings.md: $(TROUPED)
	$(call say,GEN,$@) $< --reference >$@

include $(wildcard server/*/*/build.mk)
