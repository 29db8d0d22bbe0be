using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Troupe.Games.Gallery;

namespace Troupe.Tests
{
    /// <summary>Each mistake is an exception that names it, and the process lives on.</summary>
    sealed class Misuse : Player
    {
        public Misuse(string data) : base(data) { }

        public void ABadArgumentIsRefusedAtTheCall()
        {
            using Player other = new Player(Data).Join();
            Join();
            Check.Fails(() => Pawn.Count(0), ErrorCode.Range, "more");
            Check.Fails(() => Pawn.Measure(new string('x', 100_000)), ErrorCode.Limit, "");
            Check.Fails(() => Pawn.Keep(new Everything { Pair = new short[3] }), ErrorCode.Type, "pair");
            Check.Fails(() => Pawn.Keep(new Everything { Kind = "Visitor" }), ErrorCode.Type, "Statue");
            Check.Fails(() => Pawn.Keep(Scenario.Sample(other.Carve())), ErrorCode.Invalid, "another client's");
            Until(() => Client.Find(other.Pawn.Id) != null);
            Check.Fails(() => ((Visitor)Client.Find(other.Pawn.Id)!).Count(), ErrorCode.Denied, "");
            Check.Equal(Await(Pawn.Keep(default)).Pair.Length, 2);
            Check.Equal(Await(Pawn.Count()), 1);
        }

        public void BadInputIsRefusedAndEarlyInputIgnored()
        {
            Client.Input.Move(new Vec3(1, 0, 0));
            Client.Input.SetAction(InputActions.Dash, true);
            Check.Equal(Client.Stats.Updates, 0);
            Check.That(!Client.PredictSpawn("Dart", default, default, 1).IsPending);
            Join().Until(() => Client.Stats.PredictedTicks > 0);
            Check.Fails(() => Client.Input.Move(new Vec3(float.NaN, 0, 0)), ErrorCode.Range, "finite");
            Check.Fails(() => Client.Input.SetAxis("Loan", 1), ErrorCode.NotFound, "Lean");
            Check.Fails(() => Client.Input.SetAction("Dash\0ing", true), ErrorCode.Invalid, "NUL");
            Check.Throws<ArgumentNullException>(() => Client.Input.SetAction(null!, true));
            Check.Fails(() => Client.PredictSpawn("Dirt", default, default, 1), ErrorCode.NotFound, "Dirt");
            Check.Fails(() => new Replica().TryGetPlacement(out _), ErrorCode.Invalid, "only a client");
        }

        public void ARemovedReplicaKeepsItsValuesAndHasNoPlace()
        {
            Statue bust = Join().Carve();
            Check.That(bust.TryGetPlacement(out Placement placement) && placement.Location.Z == 2);
            Pawn.Smash();
            Until(() => bust.IsRemoved);
            Check.That(!bust.TryGetPlacement(out _) && Client.Find(bust.Id) == null);
            Check.Equal((bust.Polish, bust.InterpolatedPolish), (0.5f, 0.5f));
            Check.Fails(() => Pawn.Keep(Scenario.Sample(bust)), ErrorCode.NotFound, "removed");
        }

        public void AKickFailsWhatWaitsAndWhatFollows()
        {
            Visitor pawn = Join().Pawn;
            Check.That(Check.CodeOf(() => Await(pawn.Measure("rude"))) is ErrorCode.Closed or ErrorCode.Denied);
            Until(() => Client.State == ClientState.Closed);
            Check.That(Client.CloseCode == CloseCode.Kicked && Client.CloseReason.Contains("mind your language"));
            Check.Fails(() => pawn.Count(), ErrorCode.Closed, "mind your language");
        }

        public void ADisposedClientFailsItsTasksAndNeverReachesFreedMemory()
        {
            Statue bust = Join().Carve();
            Task<int> unanswered = Pawn.Count();
            Client.Dispose();
            Client.Dispose();
            Client.Poll();
            Client.Close();
            Check.Fails(() => Await(unanswered), ErrorCode.Closed, "Visitor.Count");
            Check.Fails(() => Pawn.Carve(), ErrorCode.Closed, "disposed");
            Check.Throws<ObjectDisposedException>(() => Client.Input.Jump(true));
            Check.Throws<ObjectDisposedException>(() => _ = Client.Stats);
            Check.That(!bust.TryGetPlacement(out _) && bust.InterpolatedPolish == 0.5f);
        }

        public void AHandlerMayDisposeItsClient()
        {
            Join().Pawn.OnDouble = number =>
            {
                Client.Dispose();
                return Task.FromResult(number);
            };
            Pawn.Quiz(1);
            Pawn.Quiz(2);
            Until(() => Client.State == ClientState.Closed);
        }

        public void AHandlerMayNotPollButWhatAwaitsATaskMay()
        {
            Join().Pawn.NumbersChanged += (value, old) => Client.Poll();
            Pawn.Count();
            Check.Fails(() => Until(() => Pawn.Numbers.Length > 0), ErrorCode.State, "its own handlers");

            async Task<int> Nested() => await Pawn.Measure("one") + Await(Pawn.Measure("four"));
            Check.Equal(Await(Nested()), 7);
        }

        public void AHandlersExceptionLeavesPollAfterTheOtherEvents()
        {
            var heard = new List<string>();
            Join().Client.Spawned += replica => _ = replica == Pawn.Statue ? throw new FormatException() : 0;
            Client.Each<Statue>(statue => heard.Add(statue == Pawn.Statue ? "spawn" : ""));
            Pawn.StatueChanged += (value, old) => heard.Add($"{old}->{value!.ClassName}");
            Check.Throws<FormatException>(() => Carve());
            Check.Equal(string.Join(",", heard.Where(text => text != "").OrderBy(text => text.Length)), "spawn,->Bust");
            Check.Equal(Await(Pawn.Count()), 1);
        }

        public void TheServerHearsOfAHandlerThatIsMissingOrThrowsOrIsSlow()
        {
            Join().Pawn.Quiz(1);
            Until(() => Pawn.Answer == "not_found");

            Pawn.OnDouble = number => Task.Run(new Func<int>(() => throw new FormatException()));
            Pawn.Quiz(1);
            Check.Throws<FormatException>(() => Until(() => false));
            Until(() => Pawn.Answer == "invalid");

            Pawn.OnDouble = async number => number * await Pawn.Measure("two");
            Pawn.Quiz(5);
            Until(() => Pawn.Answer == "15");
        }

        public void ThreadsThatShareAClientTakeTurns()
        {
            Visitor pawn = Join().Pawn;
            Task[] threads = Enumerable.Range(0, 4).Select(index => Task.Factory.StartNew(() =>
            {
                for (int length = 1; length < 12; length++)
                {
                    Task<int> reply = pawn.Measure(new string('x', length + index));
                    Until(() => pawn.TryGetPlacement(out _) && Client.Stats.Updates > 0 && reply.IsCompleted);
                    Check.Equal(reply.Result, length + index);
                }
            }, TaskCreationOptions.LongRunning)).ToArray();
            Await(Task.WhenAll(threads));
        }

        public void AForgottenClientIsCollected()
        {
            WeakReference forgotten = new Func<WeakReference>(() => new(new Player(Data).Join().Client))();
            Until(() =>
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
                return !forgotten.IsAlive;
            });
        }

        public void EachWayOfFailingToConnectSaysWhy()
        {
            void Refused(TokenSource tokens, string part, ClientOptions? options = null)
            {
                using var player = new Player(new Client(null, tokens, options));
                Check.Fails(() => player.Join(), ErrorCode.Closed, part);
                Check.Equal(player.Client.CloseCode, CloseCode.Refused);
            }
            Refused(() => throw new FormatException("not logged in"), "not logged in");
            Refused(() => Task.FromResult("AAAA"), "token");
            Refused(() => Task.FromResult<string>(null!), "null");
            Refused(() => null!, "null");
            Refused(LocalTokens.From(Data + "/nowhere"), "is trouped running");
            Refused(LocalTokens.From(Data), "101", new ClientOptions { LossPercent = 101 });
            Refused(LocalTokens.From(Data), "a step needs a name", new ClientOptions { Steps = { IntPtr.Zero } });

            using var impatient = new Player(new Client(null, () => new TaskCompletionSource<string>().Task));
            impatient.Client.Poll();
            impatient.Client.Close();
            Check.Fails(() => impatient.Join(), ErrorCode.Closed, "left");
        }
    }
}
