"""Says something every few seconds, and checks that the server passes it on."""

from troupe import Bot, behaviour
from troupe_game import ArenaPlayer, ArenaState

PHRASES = ["good luck", "behind you", "nice shot", "need a medkit"]


@behaviour(weight=1)
async def chatter(bot: Bot) -> None:
    heard: set[str] = set()
    bot.on_call(ArenaState.chat, lambda state, speaker, text: heard.add(text))
    async for turn in bot.every(5):
        line = f"{bot.random.choice(PHRASES)} ({bot.number}.{turn})"
        heard.clear()
        bot.own(ArenaPlayer).say(line)
        await bot.until(lambda: line in heard)
