include reflect/gen/build.mk

REFLECT_OBJECTS := $(call objects,$(call sources,reflect reflect/declare reflect/serialize reflect/library) base/status.c) $(CORE_GENERATED_OBJECTS)
LIBREFLECT := $B/lib/libtroupe-reflect.so
$(LIBREFLECT): $(REFLECT_OBJECTS) $(SUPPORT)
	$(link_library)

ALL += $(LIBREFLECT)
