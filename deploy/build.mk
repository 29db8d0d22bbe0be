.PHONY: run install

run: deps-build
	@$(MAKE) all
	@deploy/run-demo $B $(BOTS)

# Programs find the libraries from their own place, and the pkg-config files do the same, so an install can be moved.
INSTALL_ROOT = $(DESTDIR)$(PREFIX)
BUNDLED_GAMES := arena
$(BUNDLED_GAMES:%=$B/games/%.so): private override LDFLAGS += -Wl,-rpath,'$$ORIGIN/../..'

define pkg_config_file
	sed -e 's/@NAME@/$1/' -e 's/@DESCRIPTION@/$2/' -e 's/@VERSION@/$(VERSION)/' deploy/library.pc.in \
		>"$(INSTALL_ROOT)/lib/pkgconfig/$1.pc"
endef

# A build.mk may add targets to INSTALLS, to put more under INSTALL_ROOT.
install: install-core $(INSTALLS)
	@echo "Installed Troupe $(VERSION) in $(INSTALL_ROOT)"

.PHONY: install-core
install-core: all
	@install -d $(foreach folder,bin libexec include/troupe lib/pkgconfig lib/troupe/games,"$(INSTALL_ROOT)/$(folder)")
	@install $(TROUPED) $(TROUPE) $(GEN) "$(INSTALL_ROOT)/bin"
	@install $B/libexec/troupe-tools "$(INSTALL_ROOT)/libexec"
	@install -m 644 $(STAGED_HEADERS) "$(INSTALL_ROOT)/include/troupe"
	@install -m 644 $(BUNDLED_GAMES:%=$B/games/%.so) $B/games/*.json "$(INSTALL_ROOT)/lib/troupe/games"
	@install -D -m 644 -t "$(INSTALL_ROOT)/lib/troupe/games/arena.graphs" $(ARENA_GRAPHS)
	@for library in $(notdir $(LIBREFLECT) $(LIBTROUPE) $(LIBCLIENT)); do \
		install -m 644 $B/lib/$$library.$(SOVERSION) "$(INSTALL_ROOT)/lib" && \
		ln -sf $$library.$(SOVERSION) "$(INSTALL_ROOT)/lib/$$library" || exit 1; \
	done
	@$(call pkg_config_file,troupe,The API for Troupe game modules)
	@$(call pkg_config_file,troupe-client,The Troupe client library)
