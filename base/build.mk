# These need files, threads or a terminal. The rest of base/, and all of reflect/, also builds for WebAssembly.
BASE_OS_SOURCES := $(addprefix base/,console.c file.c options.c table_output.c thread_pool.c)
# A process has one copy of these, which libtroupe-reflect exports.
BASE_EXPORTED_SOURCES := $(addprefix base/,buffer.c json_tree.c status.c string.c string_map.c)

# Every library and program links the others privately.
SUPPORT := $B/obj/support.a
$(SUPPORT): $(call objects,$(filter-out $(BASE_EXPORTED_SOURCES),$(call sources,base)))
	$(archive)
