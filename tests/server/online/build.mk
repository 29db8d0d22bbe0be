$(eval $(call game,guild,tests/server/online/guild))
TEST_INPUTS += $B/games/guild.so
