$(eval $(call game,crates,tests/server/admin/crates))
TEST_INPUTS += $B/games/crates.so

# Debian's prometheus package starts a service, so promtool is taken out of it rather than installed.
$B/tools/promtool:
	@mkdir -p $(@D)
	$(call say,GET,$@) tests/server/admin/fetch-promtool $@
TEST_INPUTS += $B/tools/promtool

.PHONY: lint-inspector
lint-inspector:
	tsc -p server/services/admin/inspector
LINTS += lint-inspector

$B/tests/fuzz/level_fuzz: $(crates_OBJECTS) $(call objects,tests/server/admin/crates/crates.c)
