# The client for 64-bit Windows, cross-compiled with MinGW, in build/clients/windows. One library holds the client and
# reflection.
MINGW ?= x86_64-w64-mingw32-
WINDOWS := build/clients/windows
WINDOWS_SOURCES := $(call sources,client/platform/windows)
WINDOWS_LIBS := -lws2_32
UNCOMPILED += $(WINDOWS_SOURCES)

$(eval $(call portable_build,windows,$(MINGW)gcc -O2 -D_WIN32_WINNT=0x0601,$(WINDOWS_SOURCES) $(WHOLE_CORE_SOURCES) \
	$(DRIVER_SOURCES)))

# Its public names are those that it defines and that a public header declares.
WINDOWS_HEADERS := $(filter-out server/% $(call library_headers,$(ENGINE_HEADERS)),$(PUBLIC_HEADERS))
build/obj/windows/all.o: $(windows_OBJECTS)
	$(call say,LINK,$@) $(MINGW)ld -r -o $@ $^
build/obj/windows/public.txt: build/obj/windows/all.o $(WINDOWS_HEADERS)
	@cat $(WINDOWS_HEADERS) | tr '\n;' ' \n' | grep -oP 'TR_API [^\x28]*?\K\w+(?=\x28)' >$@.declared
	@$(MINGW)nm --defined-only --extern-only --format=just-symbols $< | grep -Fxf $@.declared | sort -u >$@

$(WINDOWS)/bin/troupe-client.dll: build/obj/windows/all.o build/obj/windows/public.txt
	@mkdir -p $(@D) $(WINDOWS)/lib
	@{ echo LIBRARY $(@F); echo EXPORTS; cat $(word 2,$^); } >$(WINDOWS)/lib/troupe-client.def
	$(call say,LINK,$@) $(MINGW)gcc -shared -static -s -o $@ $< $(WINDOWS)/lib/troupe-client.def $(WINDOWS_LIBS) \
		-Wl,--out-implib,$(WINDOWS)/lib/troupe-client.lib

# Its copies of libsodium and jansson are local, so they cannot clash with a game's own.
$(WINDOWS)/lib/libtroupe-client-static.a: build/obj/windows/all.o build/obj/windows/public.txt
	@mkdir -p $(@D)
	@$(MINGW)nm --defined-only --extern-only --format=just-symbols $< | grep -vFxf $(word 2,$^) | grep -v '^\.' >$<.private
	$(call say,AR,$@) $(MINGW)objcopy --localize-symbols=$<.private $< $(<D)/troupe-client.o && \
		rm -f $@ && $(MINGW)ar rcs $@ $(<D)/troupe-client.o

$(WINDOWS)/LICENSE: $(WINDOWS_HEADERS) $(addprefix build/lib/cmake/Troupe/TroupeConfig,.cmake Version.cmake) \
		$(THIRD_PARTY)/LICENSES
	@install -D -m 644 -t $(@D)/include/troupe $(filter %.h,$^)
	@install -D -m 644 -t $(@D)/lib/cmake/Troupe $(filter %.cmake,$^)
	@cp $(THIRD_PARTY)/LICENSES $@

WINDOWS_PACKAGE := $(addprefix $(WINDOWS)/,bin/troupe-client.dll lib/libtroupe-client-static.a LICENSE)
WINDOWS_PROGRAM = $(MINGW)gcc -std=c11 -O2 -s -Wall -Wextra $(if $(WERROR),-Werror) -I$(WINDOWS)/include -o $@ $(filter %.c,$^)

$(WINDOWS)/bin/watch.exe: examples/client/watch.c $(WINDOWS_PACKAGE)
	$(call say,LINK,$@) $(WINDOWS_PROGRAM) $(WINDOWS)/lib/troupe-client.lib

WINDOWS_ARCHIVE := build/clients/troupe-client-$(VERSION)-windows-x64.zip
$(WINDOWS_ARCHIVE): $(WINDOWS)/bin/watch.exe
	$(call say,PACK,$@) rm -f $@ && $(PYTHON) -m zipfile -c $@ $(WINDOWS)/*

.PHONY: client-windows client-windows-files
client-windows: deps-build-windows
	@$(MAKE) client-windows-files
client-windows-files: $(WINDOWS_ARCHIVE)
