# These need Doxygen and MkDocs, so `make test` leaves them out: pytest does not collect a file of that name by itself.
.PHONY: test-docs
test-docs: deps-build-test-docs
	@$(MAKE) site
	TROUPE_BUILD=$B $(PYTHON) -m pytest -q -p no:cacheprovider tests/site/check_site.py
