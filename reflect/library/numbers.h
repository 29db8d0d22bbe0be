/* Arithmetic and logic. No input traps: integers wrap, and dividing by zero gives zero. Angles are in degrees. */
#pragma once

#include "base/random.h"
#include <troupe/math.h>

TMODULE(tr_core)

/** The sum. */
TFUNCTION(BlueprintPure, Category="Math|Float", meta=(Keywords="+ plus"))
static inline float Math_Add(float a, float b) {
    return a + b;
}

/** The first less the second. */
TFUNCTION(BlueprintPure, Category="Math|Float", meta=(Keywords="- minus"))
static inline float Math_Subtract(float a, float b) {
    return a - b;
}

/** The product. */
TFUNCTION(BlueprintPure, Category="Math|Float", meta=(Keywords="* times"))
static inline float Math_Multiply(float a, float b) {
    return a * b;
}

/** The first divided by the second. */
TFUNCTION(BlueprintPure, Category="Math|Float", meta=(Keywords="/"))
static inline float Math_Divide(float a, float b) {
    return b != 0 ? a / b : 0;
}

/** The remainder, with the sign of the first. */
TFUNCTION(BlueprintPure, Category="Math|Float", meta=(Keywords="%"))
static inline float Math_Modulo(float a, float b) {
    return b != 0 ? fmodf(a, b) : 0;
}

/** The lesser. */
TFUNCTION(BlueprintPure, Category="Math|Float")
static inline float Math_Min(float a, float b) {
    return fminf(a, b);
}

/** The greater. */
TFUNCTION(BlueprintPure, Category="Math|Float")
static inline float Math_Max(float a, float b) {
    return fmaxf(a, b);
}

/** The nearest value within the bounds. */
TFUNCTION(BlueprintPure, Category="Math|Float")
static inline float Math_Clamp(float value, TPARAM(Default=0) float min, TPARAM(Default=1) float max) {
    return fminf(fmaxf(value, min), max);
}

/** The value without its sign. */
TFUNCTION(BlueprintPure, Category="Math|Float")
static inline float Math_Abs(float value) {
    return fabsf(value);
}

/** -1, 0 or 1. */
TFUNCTION(BlueprintPure, Category="Math|Float")
static inline float Math_Sign(float value) {
    return (float)((value > 0) - (value < 0));
}

/** The square root, or 0 for a negative value. */
TFUNCTION(BlueprintPure, Category="Math|Float")
static inline float Math_Sqrt(float value) {
    return value > 0 ? sqrtf(value) : 0;
}

/** The base raised to the exponent. */
TFUNCTION(BlueprintPure, Category="Math|Float")
static inline float Math_Power(float base, float exponent) {
    return powf(base, exponent);
}

/** The natural logarithm, or 0 for a value that has none. */
TFUNCTION(BlueprintPure, Category="Math|Float")
static inline float Math_Log(float value) {
    return value > 0 ? logf(value) : 0;
}

/** The first at a share of 0, and the second at 1. */
TFUNCTION(BlueprintPure, Category="Math|Float", meta=(Keywords="blend mix"))
static inline float Math_Lerp(float from, float to, float share) {
    return from + (to - from) * share;
}

/** Whether the two differ by no more than the tolerance. */
TFUNCTION(BlueprintPure, Category="Math|Float")
static inline bool Math_NearlyEqual(float a, float b, TPARAM(Default=0.0001) float tolerance) {
    return fabsf(a - b) <= tolerance;
}

/** Whether the first is less than the second. */
TFUNCTION(BlueprintPure, Category="Math|Float", meta=(Keywords="<"))
static inline bool Math_Less(float a, float b) {
    return a < b;
}

/** Whether the first is at most the second. */
TFUNCTION(BlueprintPure, Category="Math|Float", meta=(Keywords="<="))
static inline bool Math_LessEqual(float a, float b) {
    return a <= b;
}

/** Whether the first is greater than the second. */
TFUNCTION(BlueprintPure, Category="Math|Float", meta=(Keywords=">"))
static inline bool Math_Greater(float a, float b) {
    return a > b;
}

/** Whether the first is at least the second. */
TFUNCTION(BlueprintPure, Category="Math|Float", meta=(Keywords=">="))
static inline bool Math_GreaterEqual(float a, float b) {
    return a >= b;
}

/** The sine. */
TFUNCTION(BlueprintPure, Category="Math|Angle")
static inline float Math_Sin(float degrees) {
    return sinf(degrees * TR_RADIANS_PER_DEGREE);
}

/** The cosine. */
TFUNCTION(BlueprintPure, Category="Math|Angle")
static inline float Math_Cos(float degrees) {
    return cosf(degrees * TR_RADIANS_PER_DEGREE);
}

/** The tangent. */
TFUNCTION(BlueprintPure, Category="Math|Angle")
static inline float Math_Tan(float degrees) {
    return tanf(degrees * TR_RADIANS_PER_DEGREE);
}

/** The angle of a point, from X towards Y. */
TFUNCTION(BlueprintPure, Category="Math|Angle")
static inline float Math_Atan2(float y, float x) {
    return atan2f(y, x) / TR_RADIANS_PER_DEGREE;
}

/** The same angle, from -180 to 180. */
TFUNCTION(BlueprintPure, Category="Math|Angle")
static inline float Math_NormalizeAngle(float degrees) {
    return remainderf(degrees, 360);
}

/** Drops the fraction. What does not fit gives the nearest end, and NaN gives 0. */
TFUNCTION(BlueprintPure, Category="Math|Conversion", meta=(Keywords="int convert"))
static inline int32_t Math_Truncate(float value) {
    if (isnan(value)) return 0;
    return (int32_t)fmin(fmax(value, INT32_MIN), INT32_MAX);
}

/** Rounds down. */
TFUNCTION(BlueprintPure, Category="Math|Conversion")
static inline int32_t Math_Floor(float value) {
    return Math_Truncate(floorf(value));
}

/** Rounds up. */
TFUNCTION(BlueprintPure, Category="Math|Conversion")
static inline int32_t Math_Ceil(float value) {
    return Math_Truncate(ceilf(value));
}

/** The nearest integer; a half goes away from zero. */
TFUNCTION(BlueprintPure, Category="Math|Conversion")
static inline int32_t Math_Round(float value) {
    return Math_Truncate(roundf(value));
}

/** An integer as a float. */
TFUNCTION(BlueprintPure, Category="Math|Conversion", meta=(Keywords="convert"))
static inline float Math_ToFloat(int32_t value) {
    return (float)value;
}

/** The sum. */
TFUNCTION(BlueprintPure, Category="Math|Integer", meta=(Keywords="+ plus"))
static inline int32_t Math_AddInt(int32_t a, int32_t b) {
    return (int32_t)((int64_t)a + b);
}

/** The first less the second. */
TFUNCTION(BlueprintPure, Category="Math|Integer", meta=(Keywords="- minus"))
static inline int32_t Math_SubtractInt(int32_t a, int32_t b) {
    return (int32_t)((int64_t)a - b);
}

/** The product. */
TFUNCTION(BlueprintPure, Category="Math|Integer", meta=(Keywords="* times"))
static inline int32_t Math_MultiplyInt(int32_t a, int32_t b) {
    return (int32_t)((int64_t)a * b);
}

/** The first divided by the second, without the fraction. */
TFUNCTION(BlueprintPure, Category="Math|Integer", meta=(Keywords="/"))
static inline int32_t Math_DivideInt(int32_t a, int32_t b) {
    return b ? (int32_t)((int64_t)a / b) : 0;
}

/** The remainder, with the sign of the first. */
TFUNCTION(BlueprintPure, Category="Math|Integer", meta=(Keywords="%"))
static inline int32_t Math_ModuloInt(int32_t a, int32_t b) {
    return b ? (int32_t)((int64_t)a % b) : 0;
}

/** The lesser. */
TFUNCTION(BlueprintPure, Category="Math|Integer")
static inline int32_t Math_MinInt(int32_t a, int32_t b) {
    return a < b ? a : b;
}

/** The greater. */
TFUNCTION(BlueprintPure, Category="Math|Integer")
static inline int32_t Math_MaxInt(int32_t a, int32_t b) {
    return a > b ? a : b;
}

/** The nearest value within the bounds. */
TFUNCTION(BlueprintPure, Category="Math|Integer")
static inline int32_t Math_ClampInt(int32_t value, int32_t min, int32_t max) {
    return Math_MinInt(Math_MaxInt(value, min), max);
}

/** The value without its sign. */
TFUNCTION(BlueprintPure, Category="Math|Integer")
static inline int32_t Math_AbsInt(int32_t value) {
    return value < 0 ? Math_SubtractInt(0, value) : value;
}

/** Whether the first is less than the second. */
TFUNCTION(BlueprintPure, Category="Math|Integer", meta=(Keywords="<"))
static inline bool Math_LessInt(int32_t a, int32_t b) {
    return a < b;
}

/** Whether the first is at most the second. */
TFUNCTION(BlueprintPure, Category="Math|Integer", meta=(Keywords="<="))
static inline bool Math_LessEqualInt(int32_t a, int32_t b) {
    return a <= b;
}

/** Whether the first is greater than the second. */
TFUNCTION(BlueprintPure, Category="Math|Integer", meta=(Keywords=">"))
static inline bool Math_GreaterInt(int32_t a, int32_t b) {
    return a > b;
}

/** Whether the first is at least the second. */
TFUNCTION(BlueprintPure, Category="Math|Integer", meta=(Keywords=">="))
static inline bool Math_GreaterEqualInt(int32_t a, int32_t b) {
    return a >= b;
}

/** Whether both hold. */
TFUNCTION(BlueprintPure, Category="Math|Boolean")
static inline bool Math_And(bool a, bool b) {
    return a && b;
}

/** Whether either holds. */
TFUNCTION(BlueprintPure, Category="Math|Boolean")
static inline bool Math_Or(bool a, bool b) {
    return a || b;
}

/** Whether exactly one holds. */
TFUNCTION(BlueprintPure, Category="Math|Boolean")
static inline bool Math_Xor(bool a, bool b) {
    return a != b;
}

/** The opposite. */
TFUNCTION(BlueprintPure, Category="Math|Boolean")
static inline bool Math_Not(bool value) {
    return !value;
}

/** A number between the bounds. It advances the seed, so a game that keeps one can be replayed. */
TFUNCTION(BlueprintCallable, Category="Math|Random")
static inline float Math_RandomFloat(TPARAM(Ref) uint64_t *seed, TPARAM(Default=0) float min,
                                                                        TPARAM(Default=1) float max) {
    tr_random random = {*seed};
    float value = (float)tr_random_between(&random, min, max);
    *seed = random.state;
    return value;
}

/** An integer between the bounds, which are included. It advances the seed. */
TFUNCTION(BlueprintCallable, Category="Math|Random")
static inline int32_t Math_RandomInt(TPARAM(Ref) uint64_t *seed, int32_t min, int32_t max) {
    tr_random random = {*seed};
    uint64_t choices = (uint64_t)((int64_t)Math_MaxInt(min, max) - min) + 1;
    int64_t value = min + (int64_t)(tr_random_next(&random) % choices);
    *seed = random.state;
    return (int32_t)value;
}
