# The Python package, where Python's headers are present. It keeps to the limited API, so it loads in 3.11 and later.
PYTHON_PACKAGE := $(wildcard client/python/troupe/*.py client/python/troupe/*.pyi) client/python/troupe/py.typed
PYTHON_SOURCES += client/python/troupe
PYTHON_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags 'python3 >= 3.11' 2>/dev/null))
PYTHON_C_FILES := $(call sources,client/python)

ifeq ($(PYTHON_CFLAGS),)
UNCOMPILED += $(PYTHON_C_FILES)
else
$(call objects,$(PYTHON_C_FILES)) $(PYTHON_C_FILES:%=tidy/%): private LOCAL_CFLAGS += $(PYTHON_CFLAGS)

# It finds the reflection library beside itself in a wheel, from build/python/troupe, and from
# PREFIX/lib/troupe/python/troupe.
PYTHON_EXTENSION := $B/python/troupe/_native.abi3.so
$(PYTHON_EXTENSION): $(call objects,$(PYTHON_C_FILES)) $(COMMAND_OBJECTS) $(CLIENT_STACK) $(SUPPORT) $(LIBREFLECT)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -shared -Wl,-Bsymbolic -Wl,-rpath,'$$ORIGIN:$$ORIGIN/../../lib:$$ORIGIN/../../..' -o $@ $^ \
		$(SYSTEM_LIBS)

$B/python/%: client/python/%
	@mkdir -p $(@D) && cp $< $@

PYTHON_BUILT := $(PYTHON_EXTENSION) $(PYTHON_PACKAGE:client/%=$B/%)
ALL += $(PYTHON_BUILT)
INSTALLS += install-python

.PHONY: python install-python
python: $(PYTHON_BUILT)

install-python: $(PYTHON_BUILT)
	@install -D -m 644 -t "$(INSTALL_ROOT)/lib/troupe/python/troupe" $^
endif
