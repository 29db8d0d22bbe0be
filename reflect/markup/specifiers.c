#include "reflect/markup/specifiers.h"

#include <string.h>
#include <strings.h>

enum {
    ON_FIELD = ON_PROPERTY | ON_STRUCT_MEMBER,
    ON_VALUE = ON_FIELD | ON_PARAM,
    ON_TYPE = ON_ENUM | ON_STRUCT | ON_DELEGATE | ON_INTERFACE | ON_CLASS,
    ON_ANYTHING = ON_TYPE | ON_VALUE | ON_FUNCTION | ON_ENTRY,
};

#define REPLICATED "Replicated ReplicatedUsing RepNotify"
#define RPC "Server Client NetMulticast"
#define EVENT "BlueprintNativeEvent BlueprintImplementableEvent"
#define ACCESS "EditAnywhere EditDefaultsOnly EditInstanceOnly VisibleAnywhere VisibleDefaultsOnly VisibleInstanceOnly"
#define CONDITIONS                                                                                                \
    "None InitialOnly InitialOrOwner OwnerOnly SkipOwner SimulatedOnly AutonomousOnly SimulatedOrPhysics Custom " \
    "ReplayOrOwner ReplayOnly SkipReplay SimulatedOnlyNoReplay SimulatedOrPhysicsNoReplay NetGroup Never"

const tr_specifier tr_specifiers[] = {
    {"DisplayName", ON_ANYTHING, FORM_TEXT, "TEXT", .help = "The name that people see."},
    {"ToolTip", ON_ANYTHING, FORM_TEXT, "TEXT", .help = "Help text. A doc comment sets it too."},
    {"Category", ON_ANYTHING, FORM_TEXT, "TEXT", .help = "Its place in catalogues; a vertical bar nests."},
    {"Keywords", ON_ANYTHING, FORM_TEXT, "TEXT", .help = "More words that a search finds it by."},
    {"BlueprintType", ON_TYPE, FORM_FLAG, .help = "Kept as metadata; graphs can use every type."},

    {"Abstract", ON_CLASS, FORM_FLAG, .help = "Only its subclasses can be spawned."},
    {"Blueprintable", ON_CLASS | ON_INTERFACE, FORM_FLAG, .help = "Kept as metadata; graphs can extend every class."},
    {"Implements", ON_CLASS, FORM_NAMES, "(A, B)", .help = "Its interfaces."},
    {"Defaults", ON_CLASS, FORM_DEFAULTS, "(property=VALUE, ...)", .help = "New defaults for inherited properties."},
    {"LocationPrecision", ON_CLASS, FORM_POSITIVE, "METRES", .help = "The step of a replicated location."},
    {"RotationBits", ON_CLASS, FORM_BITS, "4..24", .help = "The bits of each replicated angle."},

    {"Replicated", ON_CLASS | ON_PROPERTY, FORM_FLAG,
     .help = "Clients get the property. A class replicates even with no such property and no RPC."},
    {"ReplicatedUsing", ON_PROPERTY, FORM_NAME, "NAME", .help = "Replicated, with a named notify on clients."},
    {"RepNotify", ON_PROPERTY, FORM_OPTIONAL_TEXT, "NAME", .help = "Replicated, with a notify on clients."},
    {"NotReplicated", ON_FIELD, FORM_FLAG, .help = "Stays behind when its struct replicates.", .excludes = REPLICATED},
    {"Condition", ON_PROPERTY, FORM_CHOICE, CONDITIONS, .help = "Which clients get it.", .needs = REPLICATED},
    {"NetMotion", ON_PROPERTY, FORM_CHOICE, "Location Rotation", .help = "The engine's own: marks an actor's place."},
    {"Interpolate", ON_FIELD, FORM_FLAG, .help = "Clients blend between its updates."},
    {"SaveGame", ON_FIELD, FORM_FLAG, .help = "Says that it is meant to last. Saves hold whatever is not Transient.",
     .excludes = "Transient"},
    {"Transient", ON_FIELD | ON_CLASS, FORM_FLAG,
     .help = "Saves leave it out, even where they would hold it by default."},
    {"Default", ON_VALUE, FORM_VALUE, "VALUE", .help = "Its value in a new object, or in a call that leaves it out."},
    {"Range", ON_VALUE, FORM_RANGE, "(MIN, MAX)",
     .help = "The values allowed. Without a Default, it starts at the one nearest to zero.",
     .excludes = "ClampMin ClampMax"},
    {"ClampMin", ON_VALUE, FORM_NUMBER, "NUMBER", .help = "The least value allowed."},
    {"ClampMax", ON_VALUE, FORM_NUMBER, "NUMBER", .help = "The greatest value allowed."},
    {"Precision", ON_VALUE, FORM_POSITIVE, "STEP", .help = "The step that a real number is sent in."},
    {"EditAnywhere", ON_FIELD, FORM_FLAG, .help = "Tools may write it, as they may by default.", .excludes = ACCESS},
    {"EditDefaultsOnly", ON_FIELD, FORM_FLAG, .help = "Kept as metadata.", .excludes = ACCESS},
    {"EditInstanceOnly", ON_FIELD, FORM_FLAG, .help = "Kept as metadata.", .excludes = ACCESS},
    {"VisibleAnywhere", ON_FIELD, FORM_FLAG, .help = "Tools may only read it.", .excludes = ACCESS},
    {"VisibleDefaultsOnly", ON_FIELD, FORM_FLAG, .help = "Kept as metadata.", .excludes = ACCESS},
    {"VisibleInstanceOnly", ON_FIELD, FORM_FLAG, .help = "Kept as metadata.", .excludes = ACCESS},
    {"BlueprintReadWrite", ON_FIELD, FORM_FLAG, .help = "Graphs may write it, as they may by default."},
    {"BlueprintReadOnly", ON_FIELD, FORM_FLAG, .help = "Graphs may only read it.", .excludes = "BlueprintReadWrite"},
    {"BlueprintAssignable", ON_FIELD, FORM_FLAG, .help = "Kept as metadata, for a delegate."},

    {"Server", ON_FUNCTION, FORM_FLAG, .help = "An RPC from the owning client.", .excludes = RPC " " EVENT},
    {"Client", ON_FUNCTION, FORM_FLAG, .help = "An RPC to the owning client.", .excludes = RPC " " EVENT},
    {"NetMulticast", ON_FUNCTION, FORM_FLAG, .help = "An RPC to every client that has the actor.",
     .excludes = RPC " " EVENT},
    {"Reliable", ON_FUNCTION, FORM_FLAG, .help = "Arrives once, in order. This is the default.", .needs = RPC,
     .excludes = "Unreliable"},
    {"Unreliable", ON_FUNCTION, FORM_FLAG, .help = "May be lost.", .needs = RPC},
    {"WithValidation", ON_FUNCTION, FORM_FLAG, .help = "`NAME_Validate` must agree first.", .needs = "Server Override"},
    {"RateLimit", ON_FUNCTION, FORM_POSITIVE, "CALLS", .help = "Calls a second from one client.", .needs = "Server"},
    {"Timeout", ON_FUNCTION, FORM_POSITIVE, "SECONDS", .help = "How long a reply may take.", .needs = RPC,
     .excludes = "Unreliable"},
    {"BlueprintCallable", ON_FUNCTION, FORM_FLAG, .help = "Graphs may call it."},
    {"BlueprintPure", ON_FUNCTION, FORM_FLAG, .help = "Graphs may call it, and it changes nothing.", .excludes = RPC},
    {"BlueprintNativeEvent", ON_FUNCTION, FORM_FLAG, .help = "An event whose default is `NAME_Implementation`.",
     .excludes = EVENT},
    {"BlueprintImplementableEvent", ON_FUNCTION, FORM_FLAG, .help = "An event with no default."},
    {"Override", ON_FUNCTION, FORM_FLAG, .help = "Replaces a parent's or an interface's event or RPC.",
     .excludes = RPC " " EVENT " BlueprintCallable BlueprintPure"},
    {"CustomThunk", ON_FUNCTION, FORM_FLAG, .help = "You write `NAME_Thunk`, which reads the arguments itself.",
     .excludes = RPC " " EVENT " Override"},
    {"CustomStructureParam", ON_FUNCTION, FORM_TEXT, "TEXT", .help = "Its wildcard values.", .needs = "CustomThunk"},
    {"ArrayParm", ON_FUNCTION, FORM_TEXT, "TEXT", .help = "Its wildcard arrays.", .needs = "CustomThunk"},
    {"ArrayTypeDependentParams", ON_FUNCTION, FORM_TEXT, "TEXT", .help = "What shares the arrays' element type.",
     .needs = "ArrayParm"},
    {"MapParam", ON_FUNCTION, FORM_TEXT, "TEXT", .help = "Its wildcard maps.", .needs = "CustomThunk"},
    {"MapKeyParam", ON_FUNCTION, FORM_TEXT, "TEXT", .help = "What has the map's key type.", .needs = "MapParam"},
    {"MapValueParam", ON_FUNCTION, FORM_TEXT, "TEXT", .help = "What has the map's value type.", .needs = "MapParam"},
    {"SetParam", ON_FUNCTION, FORM_TEXT, "TEXT", .help = "Its wildcard sets.", .needs = "CustomThunk"},
    {"TiedParams", ON_FUNCTION, FORM_TEXT, "TEXT", .help = "Groups of wildcards that share a type.",
     .needs = "CustomThunk"},
    {"AutoCreateRefTerm", ON_FUNCTION, FORM_TEXT, "TEXT", .help = "Kept as metadata; any input can take a literal."},
    {"ScriptOperator", ON_FUNCTION, FORM_TEXT, "TEXT",
     .help = "Operators, separated by `;`, of the struct that it takes first."},
    {"ScriptMethod", ON_FUNCTION, FORM_OPTIONAL_TEXT, "NAME", .help = "A method of the struct that it takes first."},
    {"ScriptMethodSelfReturn", ON_FUNCTION, FORM_FLAG, .help = "The method writes its result back to the struct.",
     .needs = "ScriptMethod ScriptOperator"},

    {"Ref", ON_PARAM, FORM_FLAG, .help = "A pointer that is read as well as written."},
    {"Context", ON_PARAM, FORM_FLAG, .help = "Not reflected: the heap's host, such as the `tr_world *`.",
     .excludes = "Ref Default"},
    {"Name", ON_ENTRY, FORM_TEXT, "TEXT", .help = "Its name in JSON, text and scripts, in place of the C name."},
    {"Hidden", ON_ENTRY, FORM_FLAG, .help = "Kept as metadata."},
    {"Params", ON_DELEGATE, FORM_TEXT, "(TYPE NAME, ...)", .help = "Its parameters."},
    {"Returns", ON_DELEGATE, FORM_TEXT, "TYPE", .help = "Its result. Not for a multicast."},
    {0},
};

bool tr_word_among(const char *word, const char *words) {
    size_t length = strlen(word);
    while (*words) {
        size_t candidate = strcspn(words, " ");
        if (candidate == length && memcmp(words, word, length) == 0) return true;
        words += candidate + (words[candidate] == ' ');
    }
    return false;
}

const tr_specifier *tr_specifier_find(const char *key) {
    for (const tr_specifier *rule = tr_specifiers; rule->key; rule++) {
        if (strcasecmp(rule->key, key) == 0) return rule;
    }
    return NULL;
}

const char *tr_specifier_target_name(uint32_t targets) {
    static const char *const names[] = {"enum",     "struct",        "delegate", "interface", "class",
                                        "property", "struct member", "function", "parameter", "enum entry"};
    return names[__builtin_ctz(targets)];
}

static void print_targets(FILE *out, uint32_t targets) {
    if (targets == ON_ANYTHING || targets == ON_TYPE) {
        fputs(targets == ON_TYPE ? "any type" : "anything", out);
        return;
    }
    for (; targets; targets &= targets - 1) {
        fprintf(out, "%s%s", tr_specifier_target_name(targets), targets & (targets - 1) ? ", " : "");
    }
}

void tr_specifiers_print(FILE *out) {
    fputs("| Specifier | On | Meaning |\n|---|---|---|\n", out);
    for (const tr_specifier *rule = tr_specifiers; rule->key; rule++) {
        const char *value = rule->form == FORM_CHOICE ? "CHOICE" : rule->value;
        if (rule->form == FORM_OPTIONAL_TEXT) {
            fprintf(out, "| `%s[=%s]` | ", rule->key, value);
        } else {
            fprintf(out, "| `%s%s%s` | ", rule->key, value ? "=" : "", value ? value : "");
        }
        print_targets(out, rule->targets);
        fprintf(out, " | %s", rule->help);
        if (rule->form == FORM_CHOICE) fprintf(out, " One of: `%s`.", rule->value);
        fputs(" |\n", out);
    }
}
