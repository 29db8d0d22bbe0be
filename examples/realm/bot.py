"""Trades and chats in the town, and clears dungeons with whoever follows it."""

from contextlib import suppress

from troupe import Bot, CallError, RemovedError
from troupe_game import Adventurer, Chest, Citizen, Hero, Monster, Offer


async def shop(bot: Bot, me: Adventurer, hero: Hero, chest: Chest) -> None:
    dice = bot.random
    if items := list(hero.purse.items):
        me.sell(Offer(dice.choice(items), dice.randint(1, 20)))
    if stalls := bot.all(Citizen, lambda citizen: bool(citizen.offer.item)):
        stall = dice.choice(stalls)
        await me.buy(stall, stall.offer)
    takes = dice.random() < 0.5
    await me.use_chest(takes, dice.randint(0, 5), dice.choice([*(chest.purse.items if takes else items), ""]))

    if dice.random() < 0.2 and (citizens := bot.all(Citizen)):
        me.follow(dice.choice(citizens))
    if dice.random() < 0.1:
        me.descend(dice.randint(1, 2))
    if dice.random() < 0.01:
        me.say("who wants to buy?")


async def fight(bot: Bot, me: Adventurer) -> None:
    if monster := bot.nearest(Monster):
        bot.move_towards(monster)
        await me.strike(monster)
    else:
        bot.stop()
        me.go_home()


async def main(bot: Bot) -> None:
    async for _ in bot.every(0.5):
        players, heroes, chests = bot.all(Adventurer), bot.all(Hero), bot.all(Chest)
        with suppress(CallError, RemovedError):  # it has just been moved to another world
            if players and heroes:
                await (shop(bot, players[0], heroes[0], chests[0]) if chests else fight(bot, players[0]))
