# troupe-gen, and the rules for the code that it writes.
GEN_OBJECTS := $(call objects,$(filter-out %/main.c,$(call sources,reflect/gen)))
GEN := $B/bin/troupe-gen
GEN_BORROWED := $(call sources,reflect/markup) $(BASE_EXPORTED_SOURCES)
$(GEN): $(call objects,reflect/gen/main.c $(GEN_BORROWED)) $(GEN_OBJECTS) $(SUPPORT)
	$(link_program)

SOURCE_INCLUDES := $(addprefix -I,$(INCLUDE_FOLDERS)) -I.
# $(call marked,HEADER...) keeps those that hold a marker at the start of a line.
marked = $(if $1,$(shell grep -lE '^T(MODULE|ENUM|STRUCT|CLASS|INTERFACE|DELEGATE|FUNCTION)\b' $1))
c_files_under = $(if $(wildcard $1),$(shell find $(wildcard $1) -name '*.c' -not -path '*/node_modules/*'))

# $(call generate,NAME,OUT,FLAGS,HEADERS,OUTPUTS). Outputs keep their times unless they change, so a stamp, which is
# also the list of headers read, says when the tool last ran.
define generate
$B/obj/gen/$1.stamp.d: $4 $(GEN)
	$$(call say,GEN,$1) $(GEN) --out $2 $3 $(SOURCE_INCLUDES) --depfile $$@ $4
$5: $B/obj/gen/$1.stamp.d ;
GENERATED += $B/obj/gen/$1.stamp.d
endef
stamp_of = $B/obj/gen/$1.stamp.d

# A library's generated files mirror its include paths: <troupe/actor.generated.h>.
library_stems = $(addprefix $B/gen/,$(basename $(foreach header,$1,$(lastword $(subst /include/, ,$(header))))))
library_sources = $(if $2,$B/gen/$1.module.c $(addsuffix .generated.c,$(call library_stems,$2)))
library_headers = $(addsuffix .generated.h,$(call library_stems,$1))
library = $(call generate,$1,$B/gen,--library,$2,$(call library_sources,$1,$2) $(call library_headers,$2))

CORE_HEADERS := $(call marked,$(wildcard reflect/include/troupe/*.h reflect/library/*.h))
ENGINE_HEADERS := $(call marked,$(wildcard server/include/troupe/*.h server/world/*.h server/graph/*.h))
$(eval $(call library,tr_core,$(CORE_HEADERS)))
$(eval $(call library,tr_engine,$(ENGINE_HEADERS)))
CORE_GENERATED_OBJECTS := $(call objects,$(call library_sources,tr_core,$(CORE_HEADERS)))
ENGINE_GENERATED_OBJECTS := $(call objects,$(call library_sources,tr_engine,$(ENGINE_HEADERS)))
# What private headers declare is reached by name. Not exporting it keeps the likes of Math_Add out of a game's way.
$(filter $B/obj/gen/reflect/%,$(CORE_GENERATED_OBJECTS)): private LOCAL_CFLAGS += -DTR_API=
$(filter $B/obj/gen/server/%,$(ENGINE_GENERATED_OBJECTS)): private LOCAL_CFLAGS += -DTR_API=
LIBRARY_STAMPS := $(call stamp_of,tr_core) $(call stamp_of,tr_engine)

# Whatever may include a generated header waits for it.
$(call objects,$(call c_files_under,reflect/library proto replication client) \
	$(call sources,reflect)): | $(call stamp_of,tr_core)
$(ENGINE_GENERATED_OBJECTS) $(call objects,$(call c_files_under,server examples tests)): | $(LIBRARY_STAMPS)

# build/include is laid out as an install is, so that build/bin/troupe-gen finds Troupe's headers beside itself.
PUBLIC_HEADERS := $(wildcard $(INCLUDE_FOLDERS:%=%/troupe/*.h)) \
	$(filter $B/gen/troupe/%,$(call library_headers,$(CORE_HEADERS) $(ENGINE_HEADERS)))
STAGED_HEADERS := $(addprefix $B/include/troupe/,$(notdir $(PUBLIC_HEADERS)))
$(foreach header,$(PUBLIC_HEADERS),$(eval $B/include/troupe/$(notdir $(header)): $(header)))
$(STAGED_HEADERS):
	@mkdir -p $(@D) && cp $< $@

# $(call module,NAME,DIR,FLAGS) generates for the marked headers in DIR, and sets NAME_OBJECTS to the generated code.
# The C files in DIR say #include "HEADER.generated.h".
module_stems = $(addprefix $B/gen/$1/,$(basename $(notdir $(call marked,$(wildcard $1/*.h)))))
define module
$1_STEMS := $(call module_stems,$2)
$1_SOURCES := $B/gen/$2/troupe.module.c $$($1_STEMS:%=%.generated.c)
$1_OBJECTS := $$(call objects,$$($1_SOURCES))
$(call generate,$1,$B/gen/$2,--module $1 $3,$(call marked,$(wildcard $2/*.h)),$$($1_SOURCES) $$($1_STEMS:%=%.generated.h))
$$($1_OBJECTS) $(call objects,$(call sources,$2)): | $(call stamp_of,$1) $(LIBRARY_STAMPS)
$$($1_OBJECTS) $(call objects,$(call sources,$2)) $(addprefix tidy/,$(call sources,$2)): private LOCAL_CFLAGS += -I$B/gen/$2
endef

# $(eval $(call game,NAME,DIR)) makes $B/games/NAME.so from the headers and C files in DIR.
define game
$(call module,$1,$2)
$B/games/$1.so: $$($1_OBJECTS) $(call objects,$(call sources,$2)) $B/lib/libtroupe.so $B/lib/libtroupe-reflect.so
	@mkdir -p $$(@D)
	$$(call say,LINK,$$@) $$(LINK) -shared $(if $(VARIANT),,-z defs) -o $$@ $$^ -lm
endef

# $(eval $(call client_module,NAME,HEADERS)) sets NAME_CLIENT_OBJECTS, for C files that say #include "NAME.client.h".
# Their objects must wait for $(call stamp_of,NAME.client).
define client_module
$1_CLIENT_OBJECTS := $B/obj/gen/$1.client.o
$(call generate,$1.client,$B/gen,--client --module $1,$2,$B/gen/$1.client.c $B/gen/$1.client.h)
endef

ALL += $(GEN) $(STAGED_HEADERS)
