/* What C# calls the things of a game. Names that differ in C may meet in PascalCase, or meet one of the library's; the
 * later one then gets an underscore. */
#pragma once

#include "reflect/gen/run.h"

typedef struct csharp_names {
    gen_run *run;
    tr_string_map taken; /* "Scope.Name", where a type's scope is empty */
    tr_string_map types; /* from the C name */
} csharp_names;

/* Names every type that a client has. */
csharp_names csharp_names_make(gen_run *run);
void csharp_names_free(csharp_names *names);

/* use_medkit and USE_MEDKIT are UseMedkit. */
const char *csharp_pascal_case(gen_run *run, const char *name);
const char *csharp_type_name(const csharp_names *names, const gen_decl *decl);
/* These claim a name, so ask once for each thing. `wanted` is in PascalCase. */
const char *csharp_claim_member(csharp_names *names, const gen_decl *holder, const char *wanted);
/* STYLE_PLAIN, in Style, is Plain. */
const char *csharp_claim_entry(csharp_names *names, const gen_decl *enumeration, const gen_member *entry);
const char *csharp_claim_in(csharp_names *names, const char *scope, const char *wanted);
const char *csharp_claim_parameter(csharp_names *names, const gen_function *function, const gen_member *param);
