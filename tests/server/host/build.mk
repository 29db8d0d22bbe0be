THREADED_TESTS += tests/server/host/threads_test.c
