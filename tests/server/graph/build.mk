# These register themselves when they are loaded, so nothing would draw them out of the archive.
NODE_KIND_OBJECTS := $(call objects,server/graph/table_nodes.c server/graph/variant_node.c)
$(patsubst %.c,$B/%,$(wildcard tests/server/graph/*_test.c)) $B/tests/fuzz/graph_fuzz: $(NODE_KIND_OBJECTS)
