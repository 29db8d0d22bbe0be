$(eval $(call game,vault,tests/server/storage/vault))
$(eval $(call game,vault2,tests/server/storage/vault2))
TEST_INPUTS += $B/games/vault.so $B/games/vault2.so

STORAGE_TEST_SOURCES := $(call sources,tests/server/storage)
$(call objects,$(STORAGE_TEST_SOURCES)): | $(call stamp_of,vault)
$(call objects,$(STORAGE_TEST_SOURCES)) $(STORAGE_TEST_SOURCES:%=tidy/%): private LOCAL_CFLAGS += -I$B/gen/tests/server/storage/vault
$(patsubst %.c,$B/%,$(filter %_test.c,$(STORAGE_TEST_SOURCES))): $(vault_OBJECTS) $(call objects,tests/server/storage/vault/vault.c)
