# `make test-clients` checks the clients whose toolchains are too heavy for `make test`. Each adds its name to
# CLIENT_TOOLCHAINS, and has two targets: toolchain-NAME, which gets what it needs, and test-NAME. A toolchain that
# cannot be had is no failure of ours, but the last lines say that it was skipped.
.PHONY: test-clients
test-clients: deps-build-test
	@skipped= failed=; \
	for client in $(CLIENT_TOOLCHAINS); do \
		if $(MAKE) toolchain-$$client; then $(MAKE) test-$$client || failed="$$failed $$client"; \
		else skipped="$$skipped $$client"; fi; \
	done; \
	for client in $$skipped; do printf '\n*** SKIPPED: %s, whose toolchain could not be installed. ***\n' $$client >&2; done; \
	for client in $$failed; do printf '\n*** FAILED: %s ***\n' $$client >&2; done; \
	test -z "$$failed"

# The game that `troupe new` writes, to which the manuals' examples connect.
$B/games/starter.so: $(starter_OBJECTS) $(call objects,$(call sources,examples/starter)) $B/lib/libtroupe.so $(LIBREFLECT)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -shared -o $@ $^
