"""What each bot of `make bots` does."""

from troupe import Bot


async def main(bot: Bot) -> None:
    async for _ in bot.every(1):
        bot.move(bot.random.uniform(-1, 1), bot.random.uniform(-1, 1))
        await bot.pawn.wave()
