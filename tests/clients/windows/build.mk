build/tests/windows/dash_walk.exe: tests/clients/conformance/dash_walk.c tests/clients/conformance/gallery/dash.c $(WINDOWS_PACKAGE)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(WINDOWS_PROGRAM) -ffp-contract=off $(WINDOWS)/lib/libtroupe-client-static.a $(WINDOWS_LIBS)

build/tests/windows/shop.exe: tests/client/typed/visit.c tests/client/current/client.c build/gen/shop_current.client.c \
		$(WINDOWS_PACKAGE)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(WINDOWS_PROGRAM) -I. -Ibuild/gen $(WINDOWS)/lib/troupe-client.lib

build/tests/windows/conformance.exe: tests/clients/conformance/scenario.c build/gen/gallery.client.c $(WINDOWS_PACKAGE)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(WINDOWS_PROGRAM) -Ibuild/gen $(WINDOWS)/lib/troupe-client.lib

.PHONY: toolchain-windows test-windows
CLIENT_TOOLCHAINS += windows
toolchain-windows: deps-windows-wine

test-windows: all client-windows-files $(addprefix build/tests/windows/,dash_walk.exe shop.exe conformance.exe) \
		build/games/gallery.so build/games/shop.so build/tests/shop_current
	TEST_CLIENTS=1 $(PYTHON) -m pytest -q -p no:cacheprovider tests/e2e/test_windows_client.py
