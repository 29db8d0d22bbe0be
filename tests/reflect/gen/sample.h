/* One of everything that troupe-gen reflects, without the engine. */
#pragma once

#include <troupe/math.h>
#include <troupe/object.h>

#define SLOT_COUNT 3
#define HEALTH_MAX (50 * 2)

enum { ROW_COUNT = 2 };

typedef int32_t Health;
typedef struct Chest Chest;

TENUM()
typedef enum __attribute__((packed)) Mood {
    MOOD_DANCE TMETA(DisplayName = "Dance"),
    MOOD_RAIN = 1 << 2 TMETA(DisplayName = "Rain"),
    /** Loud. */
    MOOD_SONG TMETA(Name = "Song"),
} Mood;

/** A number of points. */
TSTRUCT()
typedef struct Score {
    TPROPERTY(BlueprintReadWrite) int32_t value;
} Score;

TSTRUCT()
typedef struct {
    TPROPERTY(Default="nobody \"at all\"") tr_string who;
    void *unreflected;
    TPROPERTY() TARRAY(tr_name) tags;
} Note;

TDELEGATE(Params=(int32_t code, const char *who))
typedef tr_multicast OnOpened;

TDELEGATE(Params=(int32_t code), Returns=bool)
typedef tr_delegate OnAsked;

TINTERFACE()
typedef struct Usable Usable;

TFUNCTION()
int32_t Usable_Use(Usable *self, int32_t effort);

TFUNCTION(BlueprintNativeEvent)
bool Usable_IsReady(const Usable *self);

TCLASS(meta=(Shelf="top"))
typedef struct Box {
    tr_object base;
    TPROPERTY(Replicated, Range=(0, HEALTH_MAX), Default=HEALTH_MAX / 4) Health health; /**< What is left. */
    TPROPERTY(Default=1.5f) float width, depth;
    TPROPERTY(ReplicatedUsing=OnMood, Default=Rain) Mood mood;
    TPROPERTY(Replicated, Default=((1, 2, 3), (4, 5, 6))) uint8_t grid[ROW_COUNT][SLOT_COUNT];
    TPROPERTY(Default=(1, 2, 3)) tr_vec3 place;
    TPROPERTY(Default=18446744073709551615u) uint64_t serial;
    TPROPERTY() bool sealed_shut;
    TPROPERTY(Replicated) TREF(Chest) holder;
    TPROPERTY(Default=Chest) TSUBCLASS(Box) copy_class;
    TPROPERTY(RepNotify, Default=((who="first"))) TARRAY(Note) notes;
    TPROPERTY(Replicated, Default=(("a", 1))) TMAP(tr_string, int32_t) knocks;
    TPROPERTY() TSET(Mood) moods;
    TPROPERTY() TARRAY(TARRAY(float)) rows;
    TPROPERTY(Replicated) OnOpened on_opened;
    TPROPERTY() OnAsked on_asked;
    int32_t last_code;
} Box;

TFUNCTION(BlueprintNativeEvent)
int32_t Box_Shake(Box *self, int32_t force);

TFUNCTION(BlueprintImplementableEvent)
float Box_Imagine(Box *self);

TFUNCTION(BlueprintNativeEvent)
const Box *Box_Choose(const Box *self, const Box *other, const char *hint, float *confidence);

TFUNCTION(Server, Reliable, WithValidation, RateLimit=5)
void Box_Unlock(Box *self, int32_t code);

TFUNCTION(Server, Reliable, Timeout=2)
tr_string Box_Ask(Box *self, const char *question, const Box *about);

TFUNCTION(NetMulticast)
void Box_Chime(Box *self, const Note *note);

TFUNCTION(BlueprintCallable)
void Box_Measure(const Box *self, float *width, TPARAM(ref) float *total);

TFUNCTION(BlueprintCallable)
void Box_Hear(Box *self, int32_t code, const char *who);

TFUNCTION(BlueprintPure)
bool Box_is_even(const void *self, int32_t code);

TFUNCTION(BlueprintCallable)
tr_status Box_Fill(Box *self, tr_heap *heap, TPARAM(Context) int32_t *host, Box *other, tr_error *error);

TCLASS(Implements=(Usable), SealedShut, Health=7, Defaults=(mood=MOOD_SONG))
struct Chest {
    Box base;
    TPROPERTY() int32_t uses;
};

TFUNCTION(Override)
int32_t Chest_Shake(Chest *self, int32_t force);

TFUNCTION(Override)
float Chest_Imagine(Chest *self);

TFUNCTION(Override)
void Chest_Unlock(Chest *self, int32_t code);

TFUNCTION(Override)
int32_t Chest_Use(Chest *self, int32_t effort);

TFUNCTION(meta=(ScriptOperator="+;+=", ScriptMethod=Plus))
static inline Score Score_AddInt(Score score, int32_t n) {
    score.value += n;
    return score;
}

/** Picks a character. */
TFUNCTION(BlueprintPure, Category="Math|Random", meta=(DisplayName="Random Character", Keywords="random char"))
const char *Dice_GetRandomCharacter(TPARAM(Default=33) int32_t min, TPARAM(Default=126) int32_t max);

TFUNCTION(BlueprintPure, CustomThunk, meta=(ArrayParm="items"))
int32_t Bag_Count(const TARRAY(int32_t) *items);

TCLASS()
typedef struct Locker {
    tr_object base;
    TPROPERTY() tr_string title;
    TPROPERTY() tr_string motto;
    TPROPERTY() Note note;
    TPROPERTY() TARRAY(Note) notes;
    TPROPERTY() TMAP(tr_string, int32_t) knocks;
} Locker;

/* These assign their parameters, as a newcomer would. */
TFUNCTION(BlueprintNativeEvent)
tr_string Locker_Rename(Locker *self, tr_string title, Locker *twin, tr_string *echo);

TFUNCTION(BlueprintNativeEvent)
void Locker_Stock(Locker *self, const char *motto, TARRAY(Note) notes, const TMAP(tr_string, int32_t) *knocks);

/* Makes seeded changes to both lockers from its parameters: by assignment, or else by careful copies. */
TFUNCTION(BlueprintNativeEvent)
void Locker_Shuffle(Locker *self, const Locker *twin, uint64_t seed, bool assigns, int32_t depth, tr_string title,
                    TARRAY(Note) notes, TMAP(tr_string, int32_t) knocks);
