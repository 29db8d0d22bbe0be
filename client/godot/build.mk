# The Godot add-on, in build/clients/godot/addons/troupe. Its libraries hold the whole client, and need only the
# system's own. GODOT_STEPS names the C files of a game's movement steps, one of which has TR_EXPORT_STEPS.
GODOT_STEPS ?= client/godot/no_steps.c
GODOT_PACKAGE := build/clients/godot
GODOT_ADDON := $(GODOT_PACKAGE)/addons/troupe
GODOT_SOURCES := $(call sources,client/godot/native)

GODOT_LINUX_OBJECTS := $(linux_OBJECTS) $(GODOT_SOURCES:%.c=build/obj/linux/%.o)
GODOT_WINDOWS_OBJECTS := $(windows_OBJECTS) $(GODOT_SOURCES:%.c=build/obj/windows/%.o)
GODOT_LINUX_LIBRARY := bin/libtroupe.linux.$(subst aarch64,arm64,$(shell uname -m)).so
GODOT_WINDOWS_LIBRARY := bin/troupe.windows.x86_64.dll
STEP_CFLAGS = -std=c11 -O2 -ffp-contract=off -DTR_API= $(PUBLIC_INCLUDES)

# $(call link_godot_linux,STEP_FILES)
link_godot_linux = $(CC) $(STEP_CFLAGS) -fPIC -shared -s -Wl,--gc-sections,-z,defs,-z,relro,-z,now \
	-Wl,--version-script=client/godot/exports.map -o $@ $1 $(GODOT_LINUX_OBJECTS) -lm -pthread

# It changes when GODOT_STEPS does.
.PHONY: godot-steps-named
build/obj/godot-steps: godot-steps-named
	@mkdir -p $(@D) && echo '$(GODOT_STEPS)' | cmp -s - $@ || echo '$(GODOT_STEPS)' >$@

$(GODOT_ADDON)/$(GODOT_LINUX_LIBRARY): $(GODOT_LINUX_OBJECTS) $(GODOT_STEPS) build/obj/godot-steps
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(call link_godot_linux,$(GODOT_STEPS))

$(GODOT_ADDON)/$(GODOT_WINDOWS_LIBRARY): $(GODOT_WINDOWS_OBJECTS) $(GODOT_STEPS) build/obj/godot-steps
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(MINGW)gcc $(STEP_CFLAGS) -shared -static -s -o $@ $(filter %.o %.c,$^) $(WINDOWS_LIBS)

GODOT_SCRIPTS := $(patsubst client/godot/addon/%,$(GODOT_ADDON)/%,$(shell find client/godot/addon -type f))
$(GODOT_SCRIPTS): $(GODOT_ADDON)/%: client/godot/addon/%
	@mkdir -p $(@D) && cp $< $@
$(GODOT_ADDON)/LICENSE: $(THIRD_PARTY)/LICENSES
	@mkdir -p $(@D) && cp $< $@

GODOT_FILES := $(GODOT_SCRIPTS) $(addprefix $(GODOT_ADDON)/,$(GODOT_LINUX_LIBRARY) $(GODOT_WINDOWS_LIBRARY) LICENSE)
GODOT_ARCHIVE := build/clients/troupe-godot-$(VERSION).zip
$(GODOT_ARCHIVE): $(GODOT_FILES)
	$(call say,PACK,$@) rm -f $@ && $(PYTHON) -m zipfile -c $@ $(GODOT_PACKAGE)/addons

.PHONY: client-godot client-godot-files
client-godot: deps-build-windows
	@$(MAKE) client-godot-files
client-godot-files: $(GODOT_ARCHIVE)
