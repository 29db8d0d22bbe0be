# The client for a library that a game ships on Linux, where a player has no libsodium or jansson: linux_OBJECTS.
$(eval $(call portable_build,linux,$(CC) -O2 -fPIC -fvisibility=hidden -fno-semantic-interposition -ffunction-sections \
	-fdata-sections,$(call sources,client/platform) base/file.c $(CORE_TYPE_SOURCES)))
