/* Gives parsed declarations their meaning. Each step takes one gen_decl or gen_function, and suits gen_attempt. */
#pragma once

#include "reflect/gen/run.h"

/* Types, parents and owners, for every header that was read. */
void gen_resolve_decl(gen_run *run, void *subject);
void gen_resolve_function(gen_run *run, void *subject);
/* Once every function has its owner; parents' functions go first. */
void gen_resolve_override(gen_run *run, void *subject);

/* Specifiers and rules, for the listed headers. */
void gen_check_decl(gen_run *run, void *subject);
void gen_check_function(gen_run *run, void *subject);
void gen_check_script(gen_run *run, const gen_function *function);

/* For the steps above. */
void gen_resolve_property(gen_run *run, gen_member *property);
void gen_resolve_signature(gen_run *run, gen_function *function);
/* The marked type that `syntax` names, through typedefs, or NULL. */
gen_decl *gen_named_decl(const gen_syntax *syntax);
/* Notes that the header of `at` needs that of `decl`, and fails if no module would hold the type. */
void gen_use(gen_run *run, const gen_token *at, const gen_decl *decl);
_Noreturn void gen_fail_unknown(gen_run *run, const gen_token *at, const char *name, const char *expected);
bool gen_is_plain(const gen_type *type);
/* Fails at `at` if the member holds a struct with no reflected member. `how` says what would carry it. */
void gen_check_carried(gen_run *run, const gen_member *member, const gen_token *at, const char *how);
void gen_check_member(gen_run *run, gen_member *member, uint32_t target);

/* All of the steps, in order. False after an error. */
bool gen_analyse(gen_run *run);
