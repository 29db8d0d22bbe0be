# Packages go to build/dist.
.PHONY: dist deb
RELEASE := troupe-$(VERSION)

dist:
	@git cat-file -e HEAD:./deploy/release.mk 2>/dev/null || { echo "make dist needs a git checkout." >&2; exit 1; }
	@git diff --quiet HEAD || echo "Changes that are not committed are left out." >&2
	@mkdir -p $B/dist
	$(call say,DIST,$B/dist/$(RELEASE).tar.gz) git archive --prefix=$(RELEASE)/ -o $B/dist/$(RELEASE).tar.gz HEAD

deb: deps-build-deb
	@rm -rf $B/deb
	@$(MAKE) install PREFIX=/usr DESTDIR=$(abspath $B)/deb/debian/troupe
	@deploy/debian/pack $B/deb $B/dist $(VERSION)

.PHONY: test-packages
test-packages: deps-build-test-deb
	TEST_PACKAGES=1 $(PYTHON) -m pytest -q -p no:cacheprovider tests/e2e/test_packages.py
