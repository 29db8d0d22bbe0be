.PHONY: run

run: deps-build
	@$(MAKE) all
	@deploy/run-demo $B $(BOTS)

PYTHON_SOURCES += deploy/issuer/issuer.py

include deploy/install.mk deploy/release.mk
