$B/tests/reflect/gen/markup_test: $(GEN_OBJECTS)
