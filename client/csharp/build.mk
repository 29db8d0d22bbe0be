# The Unity package, in build/clients/csharp and packed beside it. Unity and dotnet compile its sources themselves.
CSHARP := build/clients/csharp
CSHARP_SOURCES := $(shell cd client/csharp && find Runtime Unity -type f) DotNet~/Troupe.csproj README.md
CSHARP_LINUX_PLUGIN := $(CSHARP)/Plugins/Linux/x86_64/libtroupe-client.so
CSHARP_WINDOWS_PLUGIN := $(CSHARP)/Plugins/Windows/x86_64/troupe-client.dll
PYTHON_SOURCES += client/csharp/write_meta.py

$(CSHARP_LINUX_PLUGIN): $(linux_OBJECTS)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(CC) -shared -s -Wl,--gc-sections,-z,defs,-z,relro,-z,now,-Bsymbolic,-soname,$(@F) \
		-Wl,--version-script=deploy/exports.map -o $@ $^ -lm -pthread

$(CSHARP_WINDOWS_PLUGIN): $(WINDOWS)/bin/troupe-client.dll
	@install -D -m 644 $< $@

CSHARP_ARCHIVE := build/clients/troupe-unity-$(VERSION).tgz
$(CSHARP_ARCHIVE): $(addprefix client/csharp/,$(CSHARP_SOURCES) package.json write_meta.py) $(CSHARP_LINUX_PLUGIN) \
		$(CSHARP_WINDOWS_PLUGIN) $(THIRD_PARTY)/LICENSES Makefile
	@rm -rf $(addprefix $(CSHARP)/,Runtime Unity DotNet~) && tar -c -C client/csharp $(CSHARP_SOURCES) | tar -x -C $(CSHARP)
	@sed 's/"version": "[^"]*"/"version": "$(VERSION)"/' client/csharp/package.json >$(CSHARP)/package.json
	@cp $(THIRD_PARTY)/LICENSES $(CSHARP)/LICENSE.md && $(PYTHON) client/csharp/write_meta.py $(CSHARP)
	$(call say,PACK,$@) tar -czf $@ -C $(CSHARP) --owner=0 --group=0 --transform='s|^\.|package|' .

.PHONY: client-csharp client-csharp-files
client-csharp: deps-build-windows
	@$(MAKE) client-csharp-files
client-csharp-files: $(CSHARP_ARCHIVE)
