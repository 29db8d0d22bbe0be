# What a release promised. docs/operations/compatibility.md has the rules.
$(eval $(call game,dungeon,tests/compatibility/0.1))
$(eval $(call game,outpost,tests/compatibility/0.2))
TEST_INPUTS += $B/games/dungeon.so $B/games/outpost.so

# Frozen files are not formatted again, and new checks do not apply to them.
FROZEN += $(wildcard tests/compatibility/*/*.[ch])

EXPORTS := tests/compatibility/exports.txt
list_exports = for library in $(SHARED_LIBRARIES); do \
		nm -D --defined-only $$library | awk -v name="$$(basename $$library)" '{ print name, $$3 }'; \
	done | LC_ALL=C sort

CHECKS += check-exports

.PHONY: exports check-exports
exports: $(SHARED_LIBRARIES)
	$(call say,GEN,$(EXPORTS)) $(list_exports) >$(EXPORTS)

check-exports: $(SHARED_LIBRARIES)
	@$(list_exports) | diff -U0 $(EXPORTS) - || \
		{ echo "The exported symbols have changed. If that is meant, run make exports." >&2; exit 1; }
