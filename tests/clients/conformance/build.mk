CONFORMANCE := tests/clients/conformance
$(eval $(call game,gallery,$(CONFORMANCE)/gallery))

$(eval $(call client_module,gallery,$(CONFORMANCE)/gallery/gallery.h))
$B/obj/$(CONFORMANCE)/scenario.o: | $(call stamp_of,gallery.client)
$B/tests/conformance: $(call objects,$(CONFORMANCE)/scenario.c) $(gallery_CLIENT_OBJECTS) $(LIBCLIENT) $(LIBREFLECT)
	$(link_program)

TEST_INPUTS += $B/games/gallery.so $B/tests/conformance
