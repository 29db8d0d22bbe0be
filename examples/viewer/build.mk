# The viewer is built when SDL2 is present. Nothing else needs it.
ifeq ($(shell pkg-config --atleast-version=2.0.18 sdl2 2>/dev/null && echo yes),yes)
VIEWER_SOURCES := $(call sources,examples/viewer)
VIEWER_OBJECTS := $(call objects,$(VIEWER_SOURCES))
$(eval $(call client_module,arena,$(wildcard examples/arena/*.h)))
$(VIEWER_OBJECTS) $(VIEWER_SOURCES:%=tidy/%): | $(call stamp_of,arena.client)
$(VIEWER_OBJECTS) $(VIEWER_SOURCES:%=tidy/%): private LOCAL_CFLAGS += $(shell pkg-config --cflags sdl2)

$B/bin/arena-viewer: private LOCAL_LIBS := $(shell pkg-config --libs sdl2)
$B/bin/arena-viewer: $(VIEWER_OBJECTS) $(arena_CLIENT_OBJECTS) $(LIBCLIENT) $(LIBREFLECT)
	$(link_program)

ALL += $B/bin/arena-viewer
else
UNCOMPILED += $(call sources,examples/viewer)
endif
