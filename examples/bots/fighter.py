"""Hunts the nearest enemy, deciding ten times a second."""

from troupe import Bot, Vec3, behaviour
from troupe_game import Fighter, Item

SIGHT_M, FIRING_RANGE_M, CLOSE_ENOUGH_M = 35, 20, 8
LOW_HEALTH = 40


def anywhere(bot: Bot) -> Vec3:
    return Vec3(bot.random.uniform(-65, 65), bot.random.uniform(-45, 45), 0)


def attack(bot: Bot, me: Fighter, enemy: Fighter) -> None:
    bot.look_at(enemy)
    distance = bot.move_towards(enemy)
    if distance < CLOSE_ENOUGH_M:
        bot.stop()
    bot.hold("Fire", distance < FIRING_RANGE_M)
    if Item.ITEM_RAIL_CELL in me.inventory:
        bot.press("Rail")


@behaviour(weight=6)
async def fighter(bot: Bot) -> None:
    me = bot.own(Fighter)
    enemy, waypoint = None, anywhere(bot)
    async for turn in bot.every(0.1):
        assert 0 <= me.health <= 100
        if turn % 10 == 0:
            enemy = bot.nearest(Fighter, lambda other: other.team != me.team and other.health > 0, within=SIGHT_M)
            if 0 < me.health <= LOW_HEALTH and Item.ITEM_MEDKIT in me.inventory:
                await me.use_medkit()

        if enemy and enemy.is_present and enemy.health > 0:
            attack(bot, me, enemy)
        else:
            bot.hold("Fire", False)
            if bot.move_towards(waypoint) < 2 or turn % 100 == 99:
                waypoint = anywhere(bot)
