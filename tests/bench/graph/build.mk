$(eval $(call game,patrol,tests/bench/graph))
TEST_INPUTS += $B/games/patrol.so

.PHONY: bench-graph
bench-graph: $(TROUPED) $B/games/patrol.so
	@TROUPE_BUILD=$B PYTHONPATH=tests/e2e $(PYTHON) tests/bench/graph/compare.py
