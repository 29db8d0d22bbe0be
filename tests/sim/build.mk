# The simulator's parts also serve the scripted scenes in tests/replication, the codec's test and the fuzzers.
sim_parts = $(call objects,$(1:%=tests/sim/%.c))
$(patsubst %.c,$B/%,$(wildcard tests/replication/*_test.c)): $(call sim_parts,declare sim)
$B/tests/proto/codec_test: $(call sim_parts,declare digest generate)
$B/tests/fuzz/authority_fuzz $B/tests/fuzz/replica_fuzz: $(call sim_parts,declare digest fuzz_peer generate sim)
