using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading.Tasks;
using Troupe.Games.Gallery;

namespace Troupe.Tests
{
    /// <summary>The scenario of README.md, through the C# library.</summary>
    sealed class Scenario : Player
    {
        const int ClientId = 77, WalkingTicks = 45, StandingTicks = 15, WalksMax = 10;

        public Scenario(string data) : base(data, new ClientOptions { LatencyMs = 60 }, ClientId) { }

        public static Everything Sample(Statue? favourite) => new()
        {
            Flag = true,
            Tiny = sbyte.MinValue,
            Octet = byte.MaxValue,
            Small = ushort.MaxValue,
            Whole = int.MinValue,
            Natural = uint.MaxValue,
            Large = long.MinValue,
            Huge = ulong.MaxValue,
            Real = 0.25f,
            Precise = 0.1,
            Text = "\ufeffé🎭<b>",
            Name = "hall",
            Caption = "Hall",
            Style = Style.Baroque,
            Place = new Vec3(1, -2, 0.5f),
            Pair = new short[] { -1, 2 },
            Plaques = new[] { new Plaque { Title = "Dawn", Year = 1650 } },
            Counts = new Dictionary<Style, int> { [Style.Baroque] = 2, [Style.Plain] = 1 },
            Tags = new HashSet<string> { "b", "a" },
            Favourite = favourite,
            Kind = "Bust",
        };

        public void Play()
        {
            string? welcome = null;
            Client.Each<Guest>(guest => guest.OnWelcome += text => welcome = text);
            Until(() => Client.Ready.IsCompleted && welcome != null);
            Report("join", Pawn.ClassName, Pawn.IsOwned, welcome);

            Statue bust = Carve();
            Report("reference", bust.ClassName, bust.Polish, bust.AttachParent == Pawn, bust.IsOwned);
            SendEveryValue(Sample(bust));
            ChangeContainers();
            CallBothWays();
            RemoveAndMisuse(bust);
            Client.Input.SetAxis(InputAxes.Lean, -1);
            Until(() => Pawn.Lean != 0);
            Report("input", Pawn.Lean);
            Walk();
            Rejoin();
            Await(Pawn.Measure("goodbye"));
        }

        void Report(params object?[] words) => Pawn.Report(string.Join(" ", words.Select(word =>
            word is bool truth ? (truth ? "true" : "false") : Convert.ToString(word, CultureInfo.InvariantCulture))));

        void SendEveryValue(Everything sample)
        {
            Everything? shown = null;
            Pawn.OnShown += value => shown = value;
            Everything echo = Await(Pawn.Keep(sample));
            Until(() => shown != null && Pawn.Kept.Flag);
            Report("values", echo == sample, shown == sample, Pawn.Kept == sample);
        }

        void ChangeContainers()
        {
            var changed = new TaskCompletionSource<Everything>();
            Pawn.KeptChanged += (value, old) => changed.TrySetResult(value);
            Pawn.Rearrange();
            Everything kept = Await(changed.Task);
            Report("containers", string.Join(",", kept.Plaques.Select(plaque => $"{plaque.Title}:{plaque.Year}")),
                kept.Counts.Count, kept.Counts[Style.Baroque], string.Join(",", kept.Tags.OrderBy(tag => tag)));

            int count = Await(Pawn.Count(5000));
            Until(() => Pawn.Numbers.Length == 5000);
            Report("growth", count, Pawn.Numbers[4999]);
        }

        void CallBothWays()
        {
            int length = Await(Pawn.Measure(new string('é', 15_000)));
            ErrorCode refusal = Check.CodeOf(() => Await(Pawn.Measure("")));
            Pawn.OnDouble = number => Task.FromResult(2 * number);
            Pawn.Quiz(21);
            Until(() => Pawn.Answer != "");
            Report("calls", length, refusal.ToString().ToLowerInvariant(), Pawn.Answer);
        }

        void RemoveAndMisuse(Statue bust)
        {
            var removed = new TaskCompletionSource<RemovalReason>();
            bust.Removed += removed.SetResult;
            Pawn.Smash();
            string reason = Await(removed.Task).ToString().ToLowerInvariant();
            Report("removal", reason, Pawn.Statue == null, Pawn.Kept.Favourite == null);
            Report("misuse", Check.CodeOf(() => Pawn.Count(0)) != ErrorCode.Ok,
                Check.CodeOf(() => Client.Input.SetAction("Dosh", true)) != ErrorCode.Ok,
                Check.CodeOf(() => Pawn.Keep(Sample(bust))) != ErrorCode.Ok);
        }

        void Walk()
        {
            bool led = false;
            long corrections = 1;
            for (int walks = 0; walks < WalksMax && corrections > 0; walks++)
            {
                ClientStats before = Client.Stats;
                Until(() =>
                {
                    float tick = Client.Stats.PredictedTicks - before.PredictedTicks;
                    var heading = new Vec3(MathF.Cos(tick / 9), MathF.Sin(tick / 9), 0);
                    Client.Input.Move(tick < WalkingTicks ? heading : default);
                    Client.Input.Look(new Rotation(pitch: 0, yaw: 7.3f * tick, roll: 0));
                    Client.Input.Jump(tick is >= 10 and <= 12);
                    led |= Pawn.TryGetPlacement(out Placement drawn) && (drawn.Location - Pawn.Location).Length > 0.05f;
                    return tick >= WalkingTicks + StandingTicks;
                });
                corrections = Client.Stats.Corrections - before.Corrections;
            }
            Report("walk", led, corrections);
        }

        void Rejoin()
        {
            Visitor old = Pawn;
            Report("restart");
            Until(() => Client.Stats.Rejoins > 0 && Client.State == ClientState.Ready && Client.Pawn != null);
            Report("rejoin", Client.Id == ClientId, old.IsRemoved, Await(Pawn.Measure("back")));
        }
    }
}
