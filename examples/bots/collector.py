"""Walks from pickup to pickup, and tries a medkit after each."""

from contextlib import suppress

from troupe import Bot, PathError, Vec3, behaviour
from troupe_game import Fighter, Pickup

ITEMS_MAX = 5


@behaviour(weight=3)
async def collector(bot: Bot) -> None:
    me = bot.own(Fighter)
    async for _ in bot.every(0.5):
        pickup = bot.nearest(Pickup, lambda each: each.available and me.inventory.get(each.item, 0) < ITEMS_MAX)
        goal = pickup.location if pickup else Vec3(bot.random.uniform(-60, 60), bot.random.uniform(-40, 40), 0)
        with suppress(PathError, TimeoutError):  # it stands on a wall, or others are in the way
            await bot.navigate_to(goal, within=0.5, timeout=10)

        assert all(0 < count <= ITEMS_MAX for count in me.inventory.values()), me.inventory
        await me.use_medkit()
