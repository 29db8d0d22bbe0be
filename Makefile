# One non-recursive build. This file holds the flags and shared rules; each folder's build.mk says what it makes.
#
#   make            programs, libraries and games, in build/
#   make run        the arena with 100 bots
#   make test       every test; `make build/tests/proto/link_test` builds one
#   make lint       formatting and static checks; `make format` mends the first
#   make docs       the manual and the API reference as a site, in build/site
#   make install    PREFIX=DIR, DESTDIR=DIR
#
# VARIANT=asan|tsan|fuzz builds the same targets with a sanitizer, in build/VARIANT/.

VERSION := 0.2.0
SOVERSION := 0
PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
# The end-to-end tests take up a job, and mostly wait.
MAKEFLAGS += -j$(shell echo $$(($$(nproc) + $(words $(filter test,$(MAKECMDGOALS))))))
endif

B := build$(if $(VARIANT),/$(VARIANT))
say = $(if $(V),,@printf '  %-5s %s\n' $1 $2;)

UNDEFINED := undefined,float-cast-overflow -fno-sanitize-recover=all
SANITIZE_asan := -fsanitize=address,$(UNDEFINED)
SANITIZE_tsan := -fsanitize=thread
# The last two checks are for C++ alone, and need a runtime that a C program does not link.
SANITIZE_fuzz := -fsanitize=fuzzer-no-link,address,$(UNDEFINED) -fno-sanitize=function,vptr
SANITIZE := $(SANITIZE_$(VARIANT))
ifeq ($(VARIANT),fuzz)
override CC := clang
endif

MSGPACK := $(shell pkg-config --exists msgpack-c 2>/dev/null && echo msgpack-c || echo msgpack)
PACKAGES := libuv libsodium $(MSGPACK) jansson libutf8proc libmicrohttpd libcurl gnutls libngtcp2 libngtcp2_crypto_gnutls libnghttp3 \
	sqlite3 libpq
MISSING := $(shell for p in $(PACKAGES); do pkg-config --exists $$p 2>/dev/null || echo $$p; done)
# libcsv, wslay and Recast have no pkg-config file.
SYSTEM_LIBS := -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lcsv -lwslay \
	-lRecast -lDetour -lstdc++ -lm -pthread

USUAL_CFLAGS := $(if $(VARIANT),-O1 -g1 -fno-omit-frame-pointer,-O2 -g)
CFLAGS ?= $(USUAL_CFLAGS)
INCLUDE_FOLDERS := $(filter-out build/%,$(wildcard */include))
PUBLIC_INCLUDES := $(addprefix -I,$(INCLUDE_FOLDERS)) -I$B/gen
# Contraction is off so that a client's prediction and the server's step round alike on every processor.
C_FLAGS = -std=c11 -D_GNU_SOURCE -DTR_VERSION='"$(VERSION)"' -DTR_SOVERSION='"$(SOVERSION)"' \
	-I. $(PUBLIC_INCLUDES) $(PACKAGE_CFLAGS) $(CPPFLAGS) \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror=implicit-function-declaration \
	$(if $(WERROR),-Werror) -fPIC -fvisibility=hidden -fno-semantic-interposition -fno-math-errno -ffp-contract=off \
	-ffunction-sections -fdata-sections $(SANITIZE) $(CFLAGS) $(LOCAL_CFLAGS)
# The one C++ file, which wraps Recast, goes through $(CC) too, so that it gets the same sanitizers.
CXX_FLAGS = -std=c++17 -fno-exceptions -fno-rtti $(filter-out -std=c11 %-prototypes %-function-declaration,$(C_FLAGS))
PACKAGE_CFLAGS := $(shell pkg-config --cflags $(PACKAGES) 2>/dev/null)
LINK = $(CC) $(SANITIZE) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections,-z,relro,-z,now -Wl,-rpath,'$$ORIGIN/../lib' -L$B/lib

# $(call sources,FOLDER...) lists the C files directly in those folders; $(call objects,FILE...) names their objects.
sources = $(sort $(wildcard $(addsuffix /*.c,$1)))
objects = $(patsubst %.c,$B/obj/%.o,$(patsubst $B/%,%,$1))

define compile
	@mkdir -p $(@D)
	$(call say,CC,$<) $(COMPILER_LAUNCHER) $(CC) $(C_FLAGS) -MMD -MP -c $< -o $@
endef

define link_program
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -o $@ $(filter %.o %.a %.so,$^) $(LOCAL_LIBS) $(SYSTEM_LIBS)
endef

define link_library
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -shared -Wl,-Bsymbolic-functions -Wl,-soname,$(@F).$(SOVERSION) \
		-Wl,--version-script=deploy/exports.map -o $@.$(SOVERSION) $(filter %.o %.a %.so,$^) $(SYSTEM_LIBS)
	@ln -sf $(@F).$(SOVERSION) $@
endef

define archive
	@mkdir -p $(@D)
	$(call say,AR,$@) rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)
endef

$B/obj/%.o: %.c | check-packages
	$(compile)

$B/obj/%.o: %.cpp | check-packages
	@mkdir -p $(@D)
	$(call say,CXX,$<) $(COMPILER_LAUNCHER) $(CC) -x c++ $(CXX_FLAGS) -MMD -MP -c $< -o $@

$B/obj/gen/%.o: $B/gen/%.c
	$(compile)

# The version comes from this file, so what names it is compiled again after a pull.
$(call objects,$(shell grep -rl --include='*.c' 'TR_\(SO\)\?VERSION\b' client reflect server)): Makefile

# Each build.mk adds to ALL (what `make` builds) and to GENERATED (headers that the linters need first).
ALL :=
GENERATED :=
include $(wildcard $(addsuffix /build.mk,base reflect proto replication server client examples deploy tests))

.PHONY: all check-packages clean deps-%
all: $(ALL)

check-packages:
	@test -z "$(strip $(MISSING))" || { echo "Missing libraries: $(MISSING). Run deploy/install-deps build, or make run." >&2; exit 1; }

deps-%:
	@$(if $(filter no,$(INSTALL_DEPS)),true,deploy/install-deps $(subst -, ,$*))

clean:
	rm -rf build

# Some of these files are made by troupe-gen, so reading them may build it.
ifneq ($(filter-out clean dist,$(or $(MAKECMDGOALS),all)),)
-include $(shell find $B/obj -name '*.d' 2>/dev/null)
endif
