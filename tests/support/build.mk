# The marked headers beside unit tests are one module, linked into each of them: tests/a/b has tests_a_b_module().
define test_module
$(call module,$(subst /,_,$1),$1,--no-entry)
$(patsubst %.c,$B/%,$(wildcard $1/*_test.c)): $$($(subst /,_,$1)_OBJECTS)
endef

UNIT_FOLDERS := $(sort $(patsubst %/,%,$(dir $(UNIT_SOURCES))))
$(foreach folder,$(UNIT_FOLDERS),$(if $(call marked,$(wildcard $(folder)/*.h)),$(eval $(call test_module,$(folder)))))
