# The client as sources that CMake builds anywhere, in build/clients/source and packed beside it. They include what
# troupe-gen writes and the needed parts of other libraries, since the user's machine may run neither that nor apt.
SOURCE_PACKAGE := build/clients/source
SOURCE_ARCHIVE := build/clients/troupe-client-$(VERSION)-source.tar.gz
PACKAGED_SOURCES := $(PORTABLE_SOURCES) $(DRIVER_SOURCES) $(CORE_TYPE_SOURCES)
SYSTEM_SOURCES := base/file.c client/platform/posix.c $(WINDOWS_SOURCES)
PRIVATE_HEADERS = $(shell find base reflect proto replication client/core client/platform $(wildcard build/gen/reflect) \
	\( -name include -o -path reflect/gen \) -prune -o -name '*.h' -print)
THIRD_PARTY_PARTS = $(THIRD_PARTY)/include $(THIRD_PARTY)/utf8proc/utf8proc_data.c \
	$(shell find $(sort $(dir $(THIRD_PARTY_SOURCES))) -name '*.h')

# The Linux objects stand for the sources and headers, and tell which names need a prefix.
$(SOURCE_ARCHIVE): client/platform/source/CMakeLists.txt client/platform/source/build.mk $(linux_OBJECTS) \
		$(DRIVER_SOURCES) $(SYSTEM_SOURCES) $(WINDOWS_HEADERS) $(THIRD_PARTY)/LICENSES
	@rm -rf $(SOURCE_PACKAGE) && install -D -p -m 644 -t $(SOURCE_PACKAGE)/include/troupe $(WINDOWS_HEADERS)
	@tar -c --exclude='*.hpp' $(PACKAGED_SOURCES) $(SYSTEM_SOURCES) $(PRIVATE_HEADERS) $(THIRD_PARTY_SOURCES) \
		$(THIRD_PARTY_PARTS) | tar -x --transform='s|^build/||' -C $(SOURCE_PACKAGE)
	@sed 's/@VERSION@/$(VERSION)/' $< >$(SOURCE_PACKAGE)/CMakeLists.txt
	@{ printf 'set(TROUPE_SOURCES'; printf '\n  %s' $(PACKAGED_SOURCES:build/%=%); \
		printf ')\nset(TROUPE_THIRD_PARTY_SOURCES'; printf '\n  %s' $(THIRD_PARTY_SOURCES:build/%=%); echo ')'; \
		} >$(SOURCE_PACKAGE)/sources.cmake
	@nm --defined-only --extern-only --format=just-symbols $(linux_OBJECTS) | grep -v '^tr_' | sort -u | \
		sed 's/.*/#define & tr_own_&/' >$(SOURCE_PACKAGE)/prefix.h
	@cp $(THIRD_PARTY)/LICENSES $(SOURCE_PACKAGE)/LICENSE
	$(call say,PACK,$@) tar -czf $@ -C $(SOURCE_PACKAGE) --owner=0 --group=0 \
		--transform='s|^\.|troupe-client-$(VERSION)|' .

.PHONY: client-source client-source-files
client-source: deps-build
	@$(MAKE) client-source-files
client-source-files: $(SOURCE_ARCHIVE)
