# Helpers that every library links privately.
SUPPORT := $B/obj/support.a
$(SUPPORT): $(call objects,$(call sources,reflect/support))
	$(archive)

REFLECT_OBJECTS := $(call objects,$(call sources,reflect reflect/library reflect/graph))
LIBREFLECT := $B/lib/libtroupe-reflect.so
$(LIBREFLECT): $(REFLECT_OBJECTS) $(SUPPORT)
	$(link_library)

ALL += $(LIBREFLECT)
