# `make docs` builds the manual and the reference of the C API as one site, in build/site.
.PHONY: docs site
docs: deps-build-docs
	@$(MAKE) site

site: $(STAGED_HEADERS)
	@rm -rf $B/reference
	$(call say,DOC,$B/reference) BUILD=$B VERSION=$(VERSION) PYTHON=$(PYTHON) doxygen deploy/site/Doxyfile
	$(call say,DOC,$B/site) BUILD=$B PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m mkdocs build --strict \
		--config-file deploy/site/mkdocs.yml --site-dir $(abspath $B/site) 2>$B/site.log || { cat $B/site.log; exit 1; }

PYTHON_SOURCES += deploy/site/header_filter.py
