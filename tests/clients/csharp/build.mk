CSHARP_TESTS := build/tests/csharp
CSHARP_GENERATED :=

# $(eval $(call csharp_types,Module,HEADER))
define csharp_types
build/gen/csharp/$1.cs: $2 $(GEN) $(STAGED_HEADERS)
	$$(call say,GEN,$$@) $(GEN) --csharp --module $1 --out $$(@D) $2 && touch $$@
CSHARP_GENERATED += build/gen/csharp/$1.cs
endef
$(eval $(call csharp_types,Gallery,tests/clients/conformance/gallery/gallery.h))
$(eval $(call csharp_types,Lantern,examples/starter/game.h))
$(eval $(call csharp_types,Arena,$(ARENA_HEADERS)))
$(eval $(call csharp_types,Awkward,tests/clients/csharp/awkward.h))
$(eval $(call csharp_types,Older,tests/client/older/shop.h))
$(eval $(call csharp_types,Newer,tests/client/newer/shop.h))
$(eval $(call csharp_types,Clashing,tests/client/clashing/shop.h))

# The manual's first example, which is its Unity script.
build/gen/csharp/Play.cs: docs/clients/csharp.md
	@mkdir -p $(@D) && sed -n '/^```csharp/,/^```$$/{/^```$$/q;/^```/!p}' $< >$@

$(CSHARP_TESTS)/libdash.so: tests/clients/csharp/dash_plugin.c tests/clients/conformance/gallery/dash.c $(CSHARP_LINUX_PLUGIN)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(CC) -O2 -ffp-contract=off -fPIC -shared $(PUBLIC_INCLUDES) -Wl,-rpath,'$$ORIGIN' -o $@ $^ -lm

# The build runs the SDK's analyzers, and keeps its output out of the sources.
DOTNET := UseArtifactsOutput=true ArtifactsPath=$(abspath $(CSHARP_TESTS)) AnalysisLevel=8-recommended \
	TreatWarningsAsErrors=true deploy/with-dotnet dotnet
dotnet_format = $(foreach folder,client/csharp tests/clients,$(DOTNET) format whitespace $(folder) --folder $1 &&) true

.PHONY: toolchain-csharp test-csharp csharp-test-inputs lint-csharp format-csharp
CLIENT_TOOLCHAINS += csharp
toolchain-csharp: deps-windows-mono
	@deploy/with-dotnet true

csharp-test-inputs: all client-csharp-files $(CSHARP_GENERATED) build/gen/csharp/Play.cs $(CSHARP_TESTS)/libdash.so \
		$(patsubst %,$B/games/%.so,gallery shop hills starter)
	$(call say,CSC,tests/clients/csharp) $(DOTNET) build tests/clients/csharp --configuration Release --nologo \
		--verbosity quiet --disable-build-servers

test-csharp: csharp-test-inputs lint-csharp
	TEST_CLIENTS=1 $(PYTHON) -m pytest -q -p no:cacheprovider tests/e2e/test_csharp.py

lint-csharp:
	@$(call dotnet_format,--verify-no-changes)

format-csharp:
	@$(call dotnet_format)
