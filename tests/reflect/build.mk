THREADED_TESTS += tests/reflect/registry_test.c
