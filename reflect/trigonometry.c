/* Sine, cosine and arctangent from the four operations and the square root, which IEEE 754 makes every processor round
 * alike. C libraries differ in the last bit of theirs, and a predicting client must get the server's bits.
 *
 * Each reduces its argument to a short range and sums a Taylor series there, in doubles. The series are cut where the
 * next term is below 1e-13 of the result, so the rounding to a float is nearly always the correct one. */
#include <assert.h>
#include <troupe/math.h>

#define PI 3.14159265358979323846

/* Half of pi in two parts. The first has 33 bits, so its product with a count of quarter turns below 2^20 is exact. */
#define QUARTER_TURN_HIGH 0x1.921fb544p+0
#define QUARTER_TURN_LOW 0x1.0b4611a626331p-34
#define REDUCTION_MAX 1e6

/* Horner's rule on 1 - x^2/(n(n+1)) (1 - x^2/((n+2)(n+3)) (...)). From n = 1 that is the cosine, and from n = 2 the
 * sine over x. */
static double alternating_series(double x, int first) {
    static const double inverse_products[] = {
        0,        1.0 / 2,  1.0 / 6,   1.0 / 12,  1.0 / 20,  1.0 / 30,  1.0 / 42,  1.0 / 56,
        1.0 / 72, 1.0 / 90, 1.0 / 110, 1.0 / 132, 1.0 / 156, 1.0 / 182, 1.0 / 210,
    };
    assert(fabs(x) < 0.79);
    double squared = x * x, sum = 1;
    for (int n = first + 12; n >= first; n -= 2) sum = 1 - squared * inverse_products[n] * sum;
    return sum;
}

/* Cody and Waite's reduction: the angle is a whole number of quarter turns, plus at most an eighth of a turn. */
static float sine_of(float radians, uint32_t quarter_turns_ahead) {
    if (!isfinite(radians)) return NAN;
    double angle = fabsf(radians) > REDUCTION_MAX ? fmod(radians, 2 * PI) : radians;
    int32_t quarter_turns = (int32_t)(angle * (2 / PI) + (angle < 0 ? -0.5 : 0.5));
    double rest = angle - quarter_turns * QUARTER_TURN_HIGH - quarter_turns * QUARTER_TURN_LOW;

    uint32_t quadrant = (uint32_t)quarter_turns + quarter_turns_ahead;
    double value = quadrant & 1 ? alternating_series(rest, 1) : rest * alternating_series(rest, 2);
    return (float)(quadrant & 2 ? -value : value);
}

float tr_sin(float radians) {
    return radians == 0 ? radians : sine_of(radians, 0);
}

float tr_cos(float radians) {
    return radians == 0 ? 1 : sine_of(radians, 1);
}

/* Halves the angle twice, by tan(a/2) = t / (1 + sqrt(1 + t^2)), which leaves a tangent below 0.2. */
static double arctangent(double tangent) {
    static const double inverse_odds[] = {1,        1.0 / 3,  1.0 / 5,  1.0 / 7, 1.0 / 9,
                                          1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17};
    assert(tangent >= 0 && tangent <= 1);
    for (int i = 0; i < 2; i++) tangent /= 1 + sqrt(1 + tangent * tangent);
    double squared = tangent * tangent, sum = 0;
    for (int n = 8; n >= 0; n--) sum = inverse_odds[n] - squared * sum;
    return 4 * tangent * sum;
}

float tr_atan2(float y, float x) {
    if (isnan(x) || isnan(y)) return NAN;
    double rise = fabsf(y), run = fabsf(x), angle = 0;
    if (rise > run) {
        angle = PI / 2 - arctangent(run / rise);
    } else if (rise > 0) {
        angle = rise == run ? PI / 4 : arctangent(rise / run);
    }
    if (signbit(x)) angle = PI - angle;
    return copysignf((float)angle, y);
}
