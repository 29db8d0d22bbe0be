# The simulator's parts also serve the scripted scenes in tests/replication, the codec's test and the fuzzers.
sim_parts = $(call objects,$(1:%=tests/sim/%.c))
$(patsubst %.c,$B/%,$(wildcard tests/replication/*_test.c)): $(call sim_parts,declare rig)
$B/tests/proto/codec_test: $(call sim_parts,declare digest invent)
$B/tests/fuzz/authority_fuzz $B/tests/fuzz/mirror_fuzz: $(call sim_parts,declare digest hijack invent rig)
