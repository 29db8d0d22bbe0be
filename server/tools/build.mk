# The `troupe` subcommands that need server code. `troupe` runs this program for them.
TOOLS_OBJECTS := $(call objects,$(filter-out %/main.c,$(call sources,server/tools)))
SERVER_OBJECTS += $(TOOLS_OBJECTS)
$(LIBTROUPE): $(TOOLS_OBJECTS) $(REPLICA_OBJECTS)

TOOLS := $B/libexec/troupe-tools
$(TOOLS): $(call objects,server/tools/main.c) $(LIBTROUPE) $(LIBREFLECT)
	$(link_program)

ALL += $(TOOLS)
