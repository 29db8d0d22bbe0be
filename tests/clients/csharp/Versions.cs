using System;
using System.Linq;
using Clashing = Troupe.Games.Clashing;
using Newer = Troupe.Games.Newer;
using Older = Troupe.Games.Older;

namespace Troupe.Tests
{
    /// <summary>Code that was generated from other versions of the shop than the server's.</summary>
    sealed class Versions : IDisposable
    {
        readonly string data;
        Player? player;

        public Versions(string data) => this.data = data;

        void IDisposable.Dispose() => player?.Dispose();

        public void AnOlderClientFollowsRenamesAndGetsDefaultsForWhatItLacks()
        {
            player = new Player(data, types: Older.GameTypes.Create).Join();
            var shopper = (Older.Shopper)player.Client.Pawn!;
            string? thanks = null;
            shopper.OnThanked += item => thanks = item;
            Check.Equal(shopper.Mood, Older.Mood.Calm);
            Check.Equal(player.Await(shopper.Order("figs")), 93);
            player.Until(() => shopper.Bag.Length == 1 && thanks != null);
            Check.Equal((shopper.Bag[0].Item, shopper.Mood, thanks), ("figs", Older.Mood.Glad, "figs"));
        }

        public void ANewerClientPlaysWithoutWhatTheServerLacks()
        {
            static Replica? Create(string name) => Newer.GameTypes.Create(name == "Shopper" ? "Customer" : name);
            player = new Player(data, types: Create).Join();
            var customer = (Newer.Customer)player.Client.Pawn!;
            (long Price, int Points)? thanks = null;
            customer.OnThanked += (item, price, points) => thanks = (price, points);
            Check.Equal(player.Await(customer.Buy(hurry: true, count: 2, ware: "")), 86);
            player.Until(() => customer.Basket.Length == 1 && thanks != null);
            Check.Equal((customer.Gold, customer.Coupons, customer.Basket[0].Count, thanks), (86, 0, 2, (14, 0)));
            Check.That(!Enum.GetValues(typeof(Newer.Mood)).Cast<Newer.Mood>().Contains(customer.Mood));
            Check.Fails(customer.Refund, ErrorCode.NotFound, "Refund");
            Check.Fails(() => customer.Say(1), ErrorCode.Version, "string");
        }

        public void APropertyThatDoesNotFitClosesTheClientAndIsNamed()
        {
            player = new Player(data, types: Clashing.GameTypes.Create);
            Check.Fails(() => player.Join(), ErrorCode.Closed, "Shopper.gold");
            Check.Equal(player.Client.CloseCode, CloseCode.Version);
        }
    }
}
