# The `troupe` subcommands that need server code. `troupe` runs this program for them.
TOOLS_OBJECTS := $(call objects,$(filter-out %/main.c,$(call sources,server/tools)))
# They read flags, and `troupe replay` prints events, with the code that `troupe join` uses.
TOOLS_OBJECTS += $(call objects,$(addprefix client/cli/,console.c event_json.c flags.c listing.c))
SERVER_OBJECTS += $(TOOLS_OBJECTS)
$(LIBTROUPE): $(TOOLS_OBJECTS) $(REPLICA_OBJECTS)

TOOLS := $B/libexec/troupe-tools
$(TOOLS): $(call objects,server/tools/main.c) $(LIBTROUPE) $(LIBREFLECT)
	$(link_program)

ALL += $(TOOLS)
