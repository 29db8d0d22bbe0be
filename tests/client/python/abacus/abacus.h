/* The types that the tests of the Python package wrap. */
#pragma once

#include <troupe/server.h>

/** A number with a few operators. */
TSTRUCT()
typedef struct MyPythonMathStruct {
    /** What it holds. */
    TPROPERTY() int32_t Value;
} MyPythonMathStruct;

TFUNCTION(meta=(ScriptOperator="bool", ScriptMethod="HasValue"))
static inline bool Sums_IsValid(const MyPythonMathStruct *in) {
    return in->Value != 0;
}

TFUNCTION(meta=(ScriptOperator="neg"))
static inline MyPythonMathStruct Sums_Neg(const MyPythonMathStruct *in) {
    return (MyPythonMathStruct){-in->Value};
}

/** Ignores the sign, so that it cannot be mistaken for comparing the members. */
TFUNCTION(meta=(ScriptOperator="=="))
static inline bool Sums_IsEqual(const MyPythonMathStruct *a, const MyPythonMathStruct *b) {
    return a->Value == b->Value || a->Value == -b->Value;
}

/** Adds a hundred times as much. */
TFUNCTION(meta=(ScriptOperator="+"))
static inline double Sums_AddReal(MyPythonMathStruct in, double number) {
    return in.Value + 100 * number;
}

/** Adds a whole number. */
TFUNCTION(meta=(ScriptOperator="+;+="))
static inline MyPythonMathStruct Sums_AddInt(MyPythonMathStruct in, int32_t number) {
    return (MyPythonMathStruct){in.Value + number};
}

TFUNCTION(meta=(ScriptMethod, ScriptMethodSelfReturn))
static inline MyPythonMathStruct Sums_Grow(MyPythonMathStruct in, TPARAM(Default=2, Range=(1, 10)) int32_t factor) {
    return (MyPythonMathStruct){in.Value * factor};
}

TFUNCTION()
static inline bool Sums_Split(int32_t number, int32_t *tens, int32_t *units) {
    *tens = number / 10;
    *units = number % 10;
    return *units == 0;
}

/** A number with every operator. */
TSTRUCT()
typedef struct Bead {
    TPROPERTY() int32_t n;
} Bead;

TFUNCTION(meta=(ScriptOperator="bool"))
static inline bool Bead_IsOdd(Bead bead) {
    return bead.n % 2 != 0;
}

TFUNCTION(meta=(ScriptOperator="neg"))
static inline Bead Bead_Negate(Bead bead) {
    return (Bead){-bead.n};
}

TFUNCTION(meta=(ScriptOperator="=="))
static inline bool Bead_Equal(Bead bead, int32_t n) {
    return bead.n == n;
}

TFUNCTION(meta=(ScriptOperator="!="))
static inline bool Bead_Differ(Bead bead, int32_t n) {
    return bead.n != n;
}

TFUNCTION(meta=(ScriptOperator="<"))
static inline bool Bead_Less(Bead bead, int32_t n) {
    return bead.n < n;
}

TFUNCTION(meta=(ScriptOperator="<="))
static inline bool Bead_AtMost(Bead bead, int32_t n) {
    return bead.n <= n;
}

TFUNCTION(meta=(ScriptOperator=">"))
static inline bool Bead_More(Bead bead, int32_t n) {
    return bead.n > n;
}

TFUNCTION(meta=(ScriptOperator=">="))
static inline bool Bead_AtLeast(Bead bead, int32_t n) {
    return bead.n >= n;
}

TFUNCTION(meta=(ScriptOperator="+;+="))
static inline Bead Bead_Add(Bead bead, int32_t n) {
    return (Bead){bead.n + n};
}

TFUNCTION(meta=(ScriptOperator="-;-="))
static inline Bead Bead_Subtract(Bead bead, int32_t n) {
    return (Bead){bead.n - n};
}

TFUNCTION(meta=(ScriptOperator="*;*="))
static inline Bead Bead_Multiply(Bead bead, int32_t n) {
    return (Bead){bead.n * n};
}

TFUNCTION(meta=(ScriptOperator="/;/="))
static inline Bead Bead_Divide(Bead bead, int32_t n) {
    return (Bead){bead.n / n};
}

TFUNCTION(meta=(ScriptOperator="%;%="))
static inline Bead Bead_Remainder(Bead bead, int32_t n) {
    return (Bead){bead.n % n};
}

TFUNCTION(meta=(ScriptOperator="&;&="))
static inline Bead Bead_And(Bead bead, int32_t n) {
    return (Bead){bead.n & n};
}

TFUNCTION(meta=(ScriptOperator="|;|="))
static inline Bead Bead_Or(Bead bead, int32_t n) {
    return (Bead){bead.n | n};
}

TFUNCTION(meta=(ScriptOperator="^;^="))
static inline Bead Bead_Xor(Bead bead, int32_t n) {
    return (Bead){bead.n ^ n};
}

TFUNCTION(meta=(ScriptOperator=">>;>>="))
static inline Bead Bead_ShiftRight(Bead bead, int32_t n) {
    return (Bead){bead.n >> n};
}

TFUNCTION(meta=(ScriptOperator="<<;<<="))
static inline Bead Bead_ShiftLeft(Bead bead, int32_t n) {
    return (Bead){bead.n << n};
}

TENUM()
typedef enum Wood { WOOD_OAK, WOOD_ASH = 2 } Wood;

TSTRUCT()
typedef struct Frame {
    TPROPERTY(Default=WOOD_ASH) Wood wood;
    TPROPERTY(Range=(0, 600)) float width;
    TPROPERTY() uint8_t rods;
    TPROPERTY() uint64_t serial;
    TPROPERTY() bool isOld;
    TPROPERTY() tr_string maker;
    TPROPERTY() tr_name from;
    TPROPERTY() tr_vec3 corner;
    TPROPERTY() int16_t feet[2];
    TPROPERTY() TARRAY(Bead) beads;
    TPROPERTY(Range=(0, 9)) TMAP(tr_string, int32_t) digits;
    TPROPERTY() TSET(int32_t) marks;
} Frame;

/** Its names are also the package's. */
TSTRUCT()
typedef struct Color {
    TPROPERTY() int32_t copy;
    TPROPERTY() tr_color paint;
} Color;

/** A copy, by way of C. */
TFUNCTION(meta=(ScriptMethod))
Frame Frame_Echo(const Frame *frame);

/** It belongs to no world, so its functions run anywhere. */
TCLASS()
typedef struct Till {
    tr_object base;
    TPROPERTY(Default=5) int32_t total;
    TPROPERTY(VisibleAnywhere) int32_t sales;
} Till;

TFUNCTION()
int32_t Till_RingUp(Till *self, int32_t price);

/** Python would spell it as it does the property. */
TFUNCTION()
int32_t Till_Total(const Till *self, int32_t tip);

TCLASS()
typedef struct Clerk {
    tr_pawn base;
    TPROPERTY() int32_t secret;
    TPROPERTY(Replicated) Frame frame;
    TPROPERTY(Replicated) TREF(tr_actor) watched;
} Clerk;

/** Keeps both, and returns the frame's last bead. */
TFUNCTION(Server, Reliable)
Bead Clerk_Take(Clerk *self, const Frame *frame, const tr_actor *watched);

TCLASS(Defaults=(default_pawn_class=Clerk))
typedef struct Office {
    tr_game_mode base;
} Office;
