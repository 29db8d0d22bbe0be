.PHONY: run

# The browser client is a bonus here: without its toolchain, the server and the bots still run.
run: deps-build
	@$(MAKE) all
	@{ $(MAKE) deps-web && $(MAKE) client-js-files; } || echo "The browser client was not built. It needs these packages:" \
		$$(awk '$$1 == "web" { print $$2 }' deploy/packages.txt) "(see docs/clients/browser.md)." >&2
	@deploy/run-demo $B $(BOTS)

PYTHON_SOURCES += deploy/issuer/issuer.py

include deploy/install.mk deploy/release.mk deploy/site/build.mk
