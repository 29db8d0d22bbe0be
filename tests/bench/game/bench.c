#include "bench.generated.h"

#define PI 3.14159265358979323846
#define SPEED_M_S 5.0
#define MAX_TURN_RADIANS 0.1
#define MOVER_HIT_RATE 0.01f

static void show(tr_actor *actor, const Course *course) {
    actor->location = tr_vec3_make((float)course->x, (float)course->y, 0);
    actor->rotation.yaw = (float)(course->heading * (180 / PI));
}

static void move(tr_actor *actor, Course *course, double turn, float delta_s) {
    double heading = course->heading + turn, side = course->side;
    double x = course->x + cos(heading) * SPEED_M_S * delta_s;
    double y = course->y + sin(heading) * SPEED_M_S * delta_s;
    if (x < 0 || x > side) heading = PI - heading;
    if (y < 0 || y > side) heading = -heading;
    *course = (Course){x > side ? 2 * side - x : fabs(x), y > side ? 2 * side - y : fabs(y), heading, side};
    show(actor, course);
}

void Mover_Tick_Implementation(Mover *self, float delta_s) {
    move(&self->base.base, &self->course, tr_world_random(tr_world_of(self), -1, 1) * MAX_TURN_RADIANS, delta_s);
}

/* A bot turns its look by a random amount each tick, and that is the steering. */
void Runner_Tick_Implementation(Runner *self, float delta_s) {
    float look = tr_input_get_look(&self->base.input).yaw;
    double turn = remainderf(look - self->last_look, 360) * (PI / 180);
    self->last_look = look;
    move(&self->base.base, &self->course, fmax(-MAX_TURN_RADIANS, fmin(turn, MAX_TURN_RADIANS)), delta_s);
}

static tr_actor *spawn(Bench *self, uint32_t number, const Course *course) {
    tr_world *world = tr_world_of(self);
    if (number < self->clients) {
        Runner *runner = TR_SPAWN(Runner, world, .deferred = true);
        runner->course = *course;
        tr_string_appendf(&runner->label, "actor-%06u", number);
        return &runner->base.base;
    }
    Still *still = TR_SPAWN_CLASS(number < self->movers ? TR_CLASS(Mover) : TR_CLASS(Still), world, .deferred = true);
    if (number < self->movers) TR_EDIT(Mover, still)->course = *course;
    tr_string_appendf(&still->label, "actor-%06u", number);
    return &still->base;
}

void Bench_BeginPlay_Implementation(Bench *self) {
    tr_world *world = tr_world_of(self);
    for (uint32_t number = 0; number < self->movers + self->stills; number++) {
        Course course = {.side = self->side};
        course.x = tr_world_random(world, 0, (float)self->side);
        course.y = tr_world_random(world, 0, (float)self->side);
        course.heading = tr_world_random(world, 0, 2 * TR_PI);

        tr_actor *actor = spawn(self, number, &course);
        show(actor, &course);
        actor->net_cull_distance = self->radius;
        actor->always_relevant = self->radius == 0;
        tr_actor_finish_spawning(actor);
        *Bench_actors_add(self) = tr_ref_to(actor);
    }
}

static void hit_some(Bench *self, uint32_t first, uint32_t count, float mean_hits) {
    tr_world *world = tr_world_of(self);
    for (int hits = (int)(mean_hits + tr_world_random(world, 0, 1)); hits > 0 && count > 0; hits--) {
        const tr_actor *actor =
            TR_GET(tr_actor, self, *Bench_actors_at(self, first + tr_world_random_below(world, count)));
        if (!actor) continue;
        uint8_t *health = TR_AS(Runner, actor) ? &TR_EDIT(Runner, actor)->health : &TR_EDIT(Still, actor)->health;
        *health = *health > 1 ? *health - 1 : 100;
    }
}

void Bench_Tick_Implementation(Bench *self, float delta_s) {
    (void)delta_s;
    hit_some(self, 0, self->movers, (float)self->movers * MOVER_HIT_RATE);
    hit_some(self, self->movers, self->stills, self->still_hits_per_tick);
}
