# Helpers that every library links privately.
SUPPORT := $B/obj/support.a
$(SUPPORT): $(call objects,$(call sources,reflect/support))
	$(archive)

include reflect/gen/build.mk

REFLECT_OBJECTS := $(call objects,$(call sources,reflect reflect/declare reflect/serialize reflect/library reflect/graph)) $(CORE_GENERATED_OBJECTS)
LIBREFLECT := $B/lib/libtroupe-reflect.so
$(LIBREFLECT): $(REFLECT_OBJECTS) $(SUPPORT)
	$(link_library)

ALL += $(LIBREFLECT)
