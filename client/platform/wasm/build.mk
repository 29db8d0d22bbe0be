# The client as a WebAssembly module, and as a library into which a game links its own movement step.
WASM_CC ?= clang
WASI_INCLUDE ?= /usr/include/wasm32-wasi
WASM_TARGET := --target=wasm32-wasi -nostdlibinc -isystem $(WASI_INCLUDE)
WASM_CFLAGS := -Oz -mnontrapping-fptoint -msign-ext -D_WASI_EMULATED_SIGNAL -D_WASI_EMULATED_GETPID
$(eval $(call portable_build,wasm,$(WASM_CC) $(WASM_TARGET) $(WASM_CFLAGS),client/platform/wasm/module.c \
	$(CORE_TYPE_SOURCES)))

WASM_LIB := build/lib/troupe/wasm
$(WASM_LIB)/troupe-client.o: $(wasm_OBJECTS)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(WASM_CC) --target=wasm32-wasi -nostdlib -Wl,--relocatable -o $@ $^

# With the stack first, overflowing it traps and overwrites nothing.
$(WASM_LIB)/link-flags: client/include/troupe/flat.h client/platform/wasm/build.mk
	@mkdir -p $(@D)
	@{ echo --strip-all --compress-relocations --stack-first -z stack-size=1048576 -lwasi-emulated-getpid; \
		{ echo malloc free tr_status_name tr_wasm_create | tr ' ' '\n'; \
		sed -n 's/^TR_API .*\(tr_flat_[a-z_]*\)(.*/\1/p' $< | grep -vE '_(connect|poll|local_token|use_mesh_folder)$$'; } | sed 's/^/--export=/'; } >$@

# $(call link_wasm,OUT,INPUT...)
link_wasm = $(WASM_CC) --target=wasm32-wasi -mexec-model=reactor -Wl,@$(WASM_LIB)/link-flags -o $1 $2 $(WASM_LIB)/troupe-client.o
WASM_LIBRARY := $(WASM_LIB)/troupe-client.o $(WASM_LIB)/link-flags
$(WASM_LIB)/troupe.wasm: $(WASM_LIBRARY)
	$(call say,LINK,$@) $(call link_wasm,$@)
