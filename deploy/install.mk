# Programs find the libraries from their own place, and the pkg-config files do the same, so an install can be moved.
# build/ has the same layout, so a game can be built against it too.
# Not every shell expands the ~ in PREFIX=~/.local.
INSTALL_ROOT = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
BUNDLED_GAMES := arena realm $(VALLEY)
$(BUNDLED_GAMES:%=$B/games/%.so): private override LDFLAGS += -Wl,-rpath,'$$ORIGIN/../..'
SHARED_LIBRARIES := $(LIBREFLECT) $(LIBTROUPE) $(LIBCLIENT)
$(SHARED_LIBRARIES): deploy/exports.map

# A static library is one object whose private symbols are local, so it offers no more than the shared one does. The
# server has none: the daemon and a game module must share one copy of it.
OBJCOPY ?= objcopy
STATIC_LIBRARIES := $(LIBREFLECT:.so=.a) $(LIBCLIENT:.so=.a)
$(LIBREFLECT:.so=.a): $(REFLECT_OBJECTS) $(SUPPORT)
$(LIBCLIENT:.so=.a): $(CLIENT_STACK) $(SUPPORT)
$(STATIC_LIBRARIES): $B/lib/%.a:
	@mkdir -p $(@D)
	$(call say,AR,$@) $(CC) -r -nostdlib -o $B/obj/$*.o $^ && \
		$(OBJCOPY) --localize-hidden --wildcard --keep-global-symbol='tr_*' $B/obj/$*.o && \
		rm -f $@ && $(AR) rcs $@ $B/obj/$*.o

PKG_CONFIG_FILES := $(patsubst %,$B/lib/pkgconfig/%.pc,troupe troupe-client troupe-client-static)
DESCRIPTION_troupe := The API for Troupe game modules
DESCRIPTION_troupe-client := The Troupe client library
DESCRIPTION_troupe-client-static := The Troupe client library, linked into the program
FIND_AT_RUN_TIME := -Wl,-rpath,$${libdir}
CLIENT_DEPENDENCIES := $(shell pkg-config --libs libsodium jansson libutf8proc 2>/dev/null) -pthread
# Without -Bsymbolic, a game's own step() or index() would resolve to the C library's, which the daemon loaded first.
LIBS_troupe := $(FIND_AT_RUN_TIME) -Wl,-Bsymbolic -ltroupe -ltroupe-reflect
LIBS_troupe-client := $(FIND_AT_RUN_TIME) -ltroupe-client -ltroupe-reflect
LIBS_troupe-client-static := -l:libtroupe-client.a -l:libtroupe-reflect.a $(CLIENT_DEPENDENCIES)
PRIVATE_LIBS_troupe-client := $(CLIENT_DEPENDENCIES) -lm
$B/lib/pkgconfig/%.pc: deploy/library.pc.in deploy/install.mk Makefile
	@mkdir -p $(@D)
	@sed -e 's/@NAME@/$*/' -e 's/@DESCRIPTION@/$(DESCRIPTION_$*)/' -e 's/@VERSION@/$(VERSION)/' \
		-e 's|@LIBS@|$(LIBS_$*)|' -e 's|@PRIVATE@|$(PRIVATE_LIBS_$*)|' $< >$@

CMAKE_FILES := $(addprefix $B/lib/cmake/Troupe/,TroupeConfig.cmake TroupeConfigVersion.cmake)
$B/lib/cmake/Troupe/%: deploy/cmake/% Makefile
	@mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< >$@

STARTER := $(patsubst examples/%,$B/share/troupe/%,$(filter-out %__pycache__ %/web %/tests,$(wildcard examples/starter/* examples/starter/web/* examples/starter/tests/*)))
STARTER_WEB := $(filter $B/share/troupe/starter/web/%,$(STARTER))
STARTER_TESTS := $(filter $B/share/troupe/starter/tests/%,$(STARTER))
$B/share/troupe/%: examples/%
	@mkdir -p $(@D) && cp $< $@

MANUAL := $B/share/man/man1
$(MANUAL)/troupe.1: deploy/write-manual deploy/help-to-man.awk deploy/man-sections.txt \
		$(TROUPED) $(TROUPE) $(TOOLS) $(GEN) $(PYTHON_BUILT)
	$(call say,MAN,$(@D)) PYTHON=$$(command -v $(PYTHON)) deploy/write-manual $B/bin $(@D) $(VERSION) \
		$(if $(PYTHON_BUILT),,stubs)

# `make` builds all that is installed, so that `sudo make install` leaves nothing of root's in build/.
ALL += $(PKG_CONFIG_FILES) $(CMAKE_FILES) $(STARTER) $(if $(VARIANT),,$(STATIC_LIBRARIES) $(MANUAL)/troupe.1)

# $(call put,FOLDER,FILE...) installs files that are not programs.
put = install -D -m 644 -t "$(INSTALL_ROOT)/$1" $2

# A build.mk may add targets to INSTALLS, to put more under INSTALL_ROOT.
INSTALLS += install-programs install-libraries install-documents
.PHONY: install $(INSTALLS)
install: $(INSTALLS)
	@echo "Installed Troupe $(VERSION) in $(INSTALL_ROOT)"

install-programs: all
	@install -D -t "$(INSTALL_ROOT)/bin" $(TROUPED) $(TROUPE) $(GEN)
	@install -D -t "$(INSTALL_ROOT)/libexec" $(TOOLS)
	@$(call put,lib/troupe/games,$(BUNDLED_GAMES:%=$B/games/%.so) $(BUNDLED_GAMES:%=$B/games/%.json))
	@$(call put,lib/troupe/games/arena.graphs,$(ARENA_GRAPHS))
	@$(call put,lib/troupe/games,$(REALM_LEVELS))
	@$(call put,lib/troupe/games/realm.graphs,$(REALM_TABLES))
	@$(if $(VALLEY),$(call put,lib/troupe/games/valley.meshes,$B/games/valley.meshes/*))
	@$(call put,share/troupe/starter,$(filter-out $(STARTER_WEB) $(STARTER_TESTS),$(STARTER)))
	@$(call put,share/troupe/starter/web,$(STARTER_WEB))
	@$(call put,share/troupe/starter/tests,$(STARTER_TESTS))

install-libraries: all $(STATIC_LIBRARIES)
	@$(call put,include/troupe,$(STAGED_HEADERS))
	@$(call put,lib,$(SHARED_LIBRARIES:%=%.$(SOVERSION)) $(STATIC_LIBRARIES))
	@$(foreach name,$(notdir $(SHARED_LIBRARIES)),ln -sf $(name).$(SOVERSION) "$(INSTALL_ROOT)/lib/$(name)" &&) true
	@$(call put,lib/pkgconfig,$(PKG_CONFIG_FILES))
	@$(call put,lib/cmake/Troupe,$(CMAKE_FILES))
	@sed -i 's|^pythondir=.*|pythondir=$${libdir}/troupe/python|' $(PKG_CONFIG_FILES:$B/%="$(INSTALL_ROOT)/%")

# The sources that the manual links to are installed beside it.
LINKED_SOURCES = $(shell grep -rohP --include='*.md' README.md CHANGELOG.md docs \
	-e '\]\x28(\.\./)*\K(base|client|deploy|examples|proto|reflect|replication|server|tests)/[^\x29\x23]+' | sort -u)
install-documents: $(MANUAL)/troupe.1
	@$(call put,share/man/man1,$(MANUAL)/*.1)
	@$(call put,share/doc/troupe,README.md CHANGELOG.md LICENSE deploy/NOTICE)
	@find docs $(LINKED_SOURCES) -name __pycache__ -prune -o -name node_modules -prune -o -type f \
		-exec install -D -m 644 {} "$(INSTALL_ROOT)/share/doc/troupe/{}" ';'
	@$(foreach folder,agones grafana prometheus proxy systemd,$(call put,share/troupe/deploy/$(folder),deploy/$(folder)/*) &&) true
	@install -D -t "$(INSTALL_ROOT)/share/troupe/deploy/issuer" deploy/issuer/issuer.py
