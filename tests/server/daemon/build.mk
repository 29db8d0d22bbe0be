THREADED_TESTS += tests/server/daemon/threads_test.c
