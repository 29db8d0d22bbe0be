# Unit tests here also reach the subcommands.
$B/obj/commands.a: $(COMMAND_OBJECTS)
	$(archive)

CLIENT_UNIT_TESTS := $(patsubst %.c,$B/%,$(wildcard tests/client/*_test.c))
$(CLIENT_UNIT_TESTS): $B/obj/commands.a
$(CLIENT_UNIT_TESTS): private LOCAL_LIBS := $(PRODUCT) $(SUPPORT)

$(eval $(call game,shop,tests/client/shop))

# $(call typed_client,VERSION,HEADER) builds tests/client/VERSION/client.c against the public library alone.
define typed_client
$(call client_module,shop_$1,$2)
$B/obj/tests/client/$1/client.o: | $(call stamp_of,shop_$1.client)
$B/tests/shop_$1: $(call objects,tests/client/typed/visit.c tests/client/$1/client.c) $$(shop_$1_CLIENT_OBJECTS) \
		$(LIBCLIENT) $(LIBREFLECT)
	$$(link_program)
TEST_INPUTS += $B/tests/shop_$1
endef

$(eval $(call typed_client,current,tests/client/shop/shop.h))
$(foreach version,older newer clashing,$(eval $(call typed_client,$(version),tests/client/$(version)/shop.h)))

$B/tests/watch: $(call objects,examples/client/watch.c) $(LIBCLIENT) $(LIBREFLECT)
	$(link_program)

TEST_INPUTS += $B/games/shop.so $B/tests/watch

.PHONY: check-client-core
CHECKS += check-client-core
check-client-core: $(CLIENT_CORE_OBJECTS) $(filter-out %/event_json.o,$(REPLICA_OBJECTS)) $(MOTION_OBJECTS) | $(CLIENT_OBJECTS)
	@tests/client/check-core $^ -- $(filter-out $^,$(CLIENT_OBJECTS)) $(call objects,$(wildcard base/f[io]l*.c base/thread*.c))
