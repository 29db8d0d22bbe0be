THREADED_TESTS += tests/server/world/threads_test.c
