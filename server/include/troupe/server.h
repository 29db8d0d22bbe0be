/* Everything that a game module needs. Metres, seconds and degrees; Z is up.
 *
 * A world and all that is in it belong to one thread at a time, and worlds may tick side by side, so a game keeps its
 * state in its actors and never in globals. A parameter `const void *self` takes any subclass of the class in the
 * function's name, without a cast; a function that changes it touches it by itself. Keep a tr_ref between callbacks,
 * never a pointer.
 *
 * Every function checks what it is given. It refuses NULL and an object of the wrong kind; a change to an object that
 * has been destroyed, or from inside a relevancy, priority or dormancy hook; and a callback of another class. It then
 * changes nothing, logs its own name and the cause, and gives an error, or else false, 0 or NULL. */
#pragma once

#include <troupe/actor.generated.h>
#include <troupe/attachment.generated.h>
#include <troupe/collision.generated.h>
#include <troupe/component.generated.h>
#include <troupe/controller.generated.h>
#include <troupe/game_mode.generated.h>
#include <troupe/input.h>
#include <troupe/instances.generated.h>
#include <troupe/jobs.generated.h>
#include <troupe/messages.generated.h>
#include <troupe/movement.generated.h>
#include <troupe/mover.generated.h>
#include <troupe/navigation.generated.h>
#include <troupe/net.generated.h>
#include <troupe/pawn.generated.h>
#include <troupe/player_data.generated.h>
#include <troupe/table.h>
#include <troupe/tick.generated.h>
#include <troupe/world.generated.h>
