# Packages go to build/dist.
.PHONY: dist deb
RELEASE := troupe-$(VERSION)

# $(call dist_client,TARGET,PROGRAM,ARCHIVE) adds a client's archive, where that program of its toolchain is present.
dist_client = +@if command -v $2 >/dev/null; then $(MAKE) $1-files && cp $3 $B/dist; else \
	echo "$(notdir $3) is left out: run make $1 first." >&2; fi

dist:
	@git cat-file -e HEAD:./deploy/release.mk 2>/dev/null || { echo "make dist needs a git checkout." >&2; exit 1; }
	@git diff --quiet HEAD || echo "Changes that are not committed are left out." >&2
	@mkdir -p $B/dist
	$(call say,DIST,$B/dist/$(RELEASE).tar.gz) git archive --prefix=$(RELEASE)/ -o $B/dist/$(RELEASE).tar.gz HEAD
	$(call dist_client,client-js,$(ESBUILD),$(JS_ARCHIVE))
	$(call dist_client,client-windows,$(MINGW)gcc,$(WINDOWS_ARCHIVE))
	$(call dist_client,client-godot,$(MINGW)gcc,$(GODOT_ARCHIVE))
	$(call dist_client,client-csharp,$(MINGW)gcc,$(CSHARP_ARCHIVE))
	$(call dist_client,client-source,$(CC),$(SOURCE_ARCHIVE))
	+@if $(PYTHON) -c 'import setuptools, wheel, pip' 2>/dev/null; then \
		$(PYTHON) -m pip wheel --quiet --no-index --no-build-isolation --wheel-dir $B/dist .; else \
		echo "The Python wheel is left out: it needs pip, setuptools and wheel." >&2; fi

deb: deps-build-deb
	@rm -rf $B/deb
	@$(MAKE) install PREFIX=/usr DESTDIR=$(abspath $B)/deb/debian/troupe
	@deploy/debian/pack $B/deb $B/dist $(VERSION)

.PHONY: test-packages
test-packages: deps-build-test-deb
	TEST_PACKAGES=1 $(PYTHON) -m pytest -q -p no:cacheprovider tests/e2e/test_packages.py
