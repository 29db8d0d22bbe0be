/* The specifiers that troupe-gen knows, and the checks on their values. */
#pragma once

#include "reflect/gen/run.h"

#define GEN_SPECIFIERS_MAX 256

/* Keys match in any letter case. */
gen_specifier *gen_find(const gen_specifiers *specifiers, const char *key);
/* Removes a specifier that is part of a declaration's syntax, and gives its value; `first` is NULL if it is absent. */
gen_span gen_take_span(gen_run *run, gen_specifiers *specifiers, const char *key);

/* What the specifiers stand on: `member` for Default, and `cls` for those that set an inherited property. */
typedef struct gen_marked {
    tr_specifier_target target;
    const gen_member *member;
    const gen_decl *cls;
} gen_marked;

/* Refuses unknown, misplaced and contradictory specifiers, and gives the others their final key and value. */
void gen_check_specifiers(gen_run *run, gen_specifiers *specifiers, gen_marked marked);
