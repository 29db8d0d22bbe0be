THREADED_TESTS += tests/server/world/threads_test.c

# The sanitizers find in a few mazes and scenes what they would find in all.
run-unit/tests/server/world/navigation/simulator_test: export SIM_SEEDS ?= $(if $(VARIANT),2,12)
run-unit/tests/server/world/collision/simulator_test: export SCENES ?= $(if $(VARIANT),3,8)
