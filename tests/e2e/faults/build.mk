$(eval $(call game,faults,tests/e2e/faults))
TEST_INPUTS += $B/games/faults.so
# The tests look for files and lines in its backtraces, whatever CFLAGS says.
$B/obj/tests/e2e/faults/faults.o: private LOCAL_CFLAGS += -g
