/* `make test` also runs each C file of this folder. It plays the game with no daemon, on a clock of its own. */
#include <assert.h>
#include <troupe/testing.h>

#include "gem.generated.h"

int main(void) {
    tr_test *test = TR_TEST_START(.seed = 1);
    tr_test_player *ada = tr_test_join(test, 1, "Ada", NULL, NULL);
    const tr_pawn *hero = tr_test_pawn(ada);
    const Gem *gem = TR_SPAWN(Gem, tr_world_of(hero), .location = tr_actor_world_location(hero));

    tr_test_step_s(test, 59);
    assert(gem->is_taken);
    tr_test_step_s(test, 2);
    assert(!gem->is_taken);

    tr_test_stop(test);
    return 0;
}
