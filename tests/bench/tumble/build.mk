$(eval $(call game,tumble,tests/bench/tumble))
