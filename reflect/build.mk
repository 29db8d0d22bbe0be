include reflect/gen/build.mk

REFLECT_SOURCES := $(call sources,reflect $(addprefix reflect/,declare library markup serialize)) $(BASE_EXPORTED_SOURCES)
REFLECT_OBJECTS := $(call objects,$(REFLECT_SOURCES)) $(CORE_GENERATED_OBJECTS)
LIBREFLECT := $B/lib/libtroupe-reflect.so
$(LIBREFLECT): $(REFLECT_OBJECTS) $(SUPPORT)
	$(link_library)

ALL += $(LIBREFLECT)
