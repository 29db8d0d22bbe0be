# What every cross-compiled client is made of: the core, all below it, and the needed parts of its libraries.
THIRD_PARTY := build/third-party
SODIUM := $(THIRD_PARTY)/libsodium/src/libsodium
SODIUM_SOURCES := $(addprefix $(SODIUM)/,sodium/codecs.c sodium/utils.c crypto_verify/sodium/verify.c \
	crypto_aead/chacha20poly1305/sodium/aead_chacha20poly1305.c \
	crypto_aead/xchacha20poly1305/sodium/aead_xchacha20poly1305.c crypto_core/hchacha20/core_hchacha20.c \
	crypto_stream/chacha20/stream_chacha20.c crypto_stream/chacha20/ref/chacha20_ref.c \
	crypto_onetimeauth/poly1305/onetimeauth_poly1305.c crypto_onetimeauth/poly1305/donna/poly1305_donna.c \
	crypto_generichash/crypto_generichash.c $(addprefix crypto_generichash/blake2b/ref/,generichash_blake2b.c \
	blake2b-ref.c blake2b-compress-ref.c))
JANSSON_SOURCES := $(patsubst %,$(THIRD_PARTY)/jansson/src/%.c,dump error hashtable hashtable_seed load memory \
	pack_unpack strbuffer strconv utf value)
THIRD_PARTY_SOURCES := $(SODIUM_SOURCES) $(JANSSON_SOURCES) $(THIRD_PARTY)/utf8proc/utf8proc.c

# A cross-compiler must not see the host's /usr/include, so the few headers that it needs from there are copied.
# The compiler is asked where msgpack is, because Debian 13's pkg-config file for it gives a relative folder.
MSGPACK_HEADER = $(filter %/msgpack.h,$(shell $(CC) $(PACKAGE_CFLAGS) -M -include msgpack.h -xc /dev/null))
THIRD_PARTY_READY := $(THIRD_PARTY)/include/jansson_private_config.h
$(THIRD_PARTY_READY): deploy/fetch-sources
	$(call say,FETCH,$(THIRD_PARTY)) deploy/fetch-sources $(THIRD_PARTY)
	@rm -rf $(@D) && mkdir -p $(@D) && cp -R $(SODIUM)/include/sodium* $(THIRD_PARTY)/jansson/src/jansson.h $(@D)
	@cp $(THIRD_PARTY)/utf8proc/utf8proc.h $(@D)
	@cp $(THIRD_PARTY)/libsodium/builds/msvc/version.h $(@D)/sodium
	@from=$$(dirname $(MSGPACK_HEADER)) && cp -R $$from/msgpack $$from/msgpack.h $(@D)
	@cp $$(pkg-config --variable=includedir jansson)/jansson_config.h $(@D) && : >$@
$(THIRD_PARTY_SOURCES): $(THIRD_PARTY_READY) ;

$(THIRD_PARTY)/LICENSES: LICENSE $(THIRD_PARTY_READY)
	@{ cat $<; for name in libsodium jansson utf8proc; do printf '\nThis client holds parts of %s:\n\n' $$name; \
		cat $(@D)/$$name/LICENSE*; done; } >$@

PORTABLE_SOURCES := $(filter-out $(BASE_OS_SOURCES) $(BASE_EXPORTED_SOURCES),$(call sources,base)) \
	$(filter-out reflect/library/%,$(REFLECT_SOURCES)) $(call sources,proto proto/link) \
	$(addprefix proto/netcode/,address.c client.c packet.c token.c user_data.c) \
	$(filter-out %/event_json.c,$(call sources,replication $(addprefix replication/,replica physics prediction))) \
	$(call sources,client/core client/core/flat) client/platform/portable/sodium_runtime.c
# What a client with sockets and files of its own adds, beside its system's clock.
DRIVER_SOURCES := $(addprefix client/platform/,data_folder.c driver.c flat.c mesh_folder.c portable/udp.c)

# The core module, which each build adds: whole, or without those headers of the function library that declare no
# type. A schema may name any type of the core, but no client calls the library.
WHOLE_CORE_SOURCES := $(call sources,reflect/library) $(call library_sources,tr_core,$(CORE_HEADERS))
CORE_TYPE_HEADERS := $(shell grep -lE '^T(ENUM|STRUCT|CLASS|INTERFACE|DELEGATE)\b' $(CORE_HEADERS))
CORE_TYPES_MODULE := $B/gen/core-types/tr_core.module.c
$(eval $(call generate,tr_core.types,$B/gen/core-types,--library,$(CORE_TYPE_HEADERS),$(CORE_TYPES_MODULE)))
CORE_TYPE_SOURCES := $(CORE_TYPES_MODULE) $(filter-out %.module.c,$(call library_sources,tr_core,$(CORE_TYPE_HEADERS))) \
	$(wildcard $(CORE_TYPE_HEADERS:.h=.c))

PORTABLE_CFLAGS = -std=c11 -D_GNU_SOURCE -DTR_VERSION='"$(VERSION)"' -DSODIUM_STATIC -DUTF8PROC_STATIC -I. $(PUBLIC_INCLUDES) \
	-isystem $(THIRD_PARTY)/include -Wall -Wextra $(if $(WERROR),-Werror) -fno-math-errno -ffp-contract=off
THIRD_PARTY_CFLAGS := -w -DCONFIGURED -DNATIVE_LITTLE_ENDIAN -DSODIUM_STATIC -DUTF8PROC_STATIC -DHAVE_STDINT_H -DHAVE_UNISTD_H \
	-I$(THIRD_PARTY)/include -I$(THIRD_PARTY)/include/sodium

# $(eval $(call portable_build,NAME,COMPILER,MORE_SOURCES)) sets NAME_OBJECTS, which it builds under build/obj/NAME.
define portable_build
$1_OBJECTS := $(patsubst %.c,build/obj/$1/%.o,$(PORTABLE_SOURCES) $3 $(THIRD_PARTY_SOURCES))
build/obj/$1/$(THIRD_PARTY)/%.o: $(THIRD_PARTY)/%.c | $(THIRD_PARTY_READY)
	@mkdir -p $$(@D)
	$$(call say,CC,$1:$$(<F)) $(COMPILER_LAUNCHER) $2 $(THIRD_PARTY_CFLAGS) -c $$< -o $$@
build/obj/$1/%.o: %.c | $(THIRD_PARTY_READY) $(call stamp_of,tr_core)
	@mkdir -p $$(@D)
	$$(call say,CC,$1:$$<) $(COMPILER_LAUNCHER) $2 $$(PORTABLE_CFLAGS) $$(LOCAL_CFLAGS) -MMD -MP -c $$< -o $$@
endef
