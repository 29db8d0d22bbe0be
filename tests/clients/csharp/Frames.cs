using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using Troupe.Games.Gallery;

namespace Troupe.Tests
{
    /// <summary>What a game does each frame.</summary>
    sealed class Frames : Player
    {
        const int AttemptsMax = 10;

        public Frames(string data) : base(data, new ClientOptions { LatencyMs = 100, Steps = { gallery_dash_step() } })
        {
        }

        [DllImport("dash")]
        static extern IntPtr gallery_dash_step();

        public void ASteadyFrameAllocatesNothing()
        {
            using Player other = new Player(Data).Join();
            Join().Carve();
            Await(Pawn.Keep(Scenario.Sample(Pawn.Statue)));
            Until(() => Pawn.Kept.Flag && Client.Find(other.Pawn.Id) != null);
            int changes = 0;
            Client.Each<Visitor>(visitor => visitor.LocationChanged += (value, old) => changes++);
            Pawn.LeanChanged += (value, old) => changes++;

            long BytesFor(int wantedChanges)
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                for (changes = 0; changes < wantedChanges; Thread.Sleep(4))
                {
                    Steer(Client);
                    Steer(other.Client);
                    ReadEverything();
                }
                return GC.GetAllocatedBytesForCurrentThread() - before;
            }
            BytesFor(30); // buffers grow, and code is compiled
            Check.Equal(BytesFor(90), 0);

            Pawn.LeanChanged += (value, old) => GC.KeepAlive(new byte[100]);
            Check.That(BytesFor(30) > 0);
        }

        public void APredictedSpawnIsThereAtOnceAndBecomesTheServers()
        {
            Join().Until(() => Client.Stats.PredictedTicks > 10);
            PredictedSpawn? dart = null;
            // After a stall of the machine, the server's dart is too late to be the one that was predicted.
            for (int attempt = 0; attempt < AttemptsMax && dart?.Replica == null; attempt++)
            {
                Vec3 hand = Pawn.Location + new Vec3(0, 0, 1);
                dart = Client.PredictSpawn("Dart", hand, default, speed: 10);
                Pawn.Throw();
                Check.That(dart.IsPending && dart.Placement.Location == hand);
                Until(() => !dart.IsPending);
            }
            Check.That(dart!.Placement.Location.X > Pawn.Location.X + 0.2f);
            Check.That(dart.Replica is Dart replica && replica.PredictedSpawn == dart);

            PredictedSpawn neverThrown = Client.PredictSpawn("Dart", default, default, speed: 10);
            Until(() => !neverThrown.IsPending);
            Check.Equal(neverThrown.Replica, null);
        }

        public void AStepFromANativePluginIsPredicted()
        {
            Join().Pawn.LearnToDash();
            Client.Input.SetAction(InputActions.Dash, true);
            byte[] dashes = new byte[4];
            Until(() => Client.TryGetPredictedMotion(out Vec3 velocity, out _, dashes) && velocity.Length > 10);
            Check.That(BitConverter.ToInt32(dashes) > 0);
        }

        public void WithoutGeneratedCodeReplicasStillHaveClassesAndPlaces()
        {
            using Player plain = new Player(new Client(null, LocalTokens.From(Data, "plain"))).Join();
            Check.That(plain.Client.Pawn is { ClassName: "Visitor", Role: ReplicaRole.Autonomous });
            Check.That(plain.Client.Pawn!.TryGetPlacement(out _) && plain.Client.Input.TryTakeServerLook(out _));
            Check.Equal(plain.Client.ParentClassOf("Visitor"), "tr_character");
            Join().Until(() => Client.All<TrPlayerState>().Any(player => player.PlayerName == "plain"));
        }

        static void Steer(Client client)
        {
            float turn = (float)client.ServerTick / 9;
            client.Input.Move(new Vec3(MathF.Cos(turn), MathF.Sin(turn), 0));
            client.Input.Look(new Rotation(0, turn, 0));
            client.Input.SetAxis(InputAxes.Lean, MathF.Cos(turn));
            client.Input.SetAction(InputActions.Dash, false);
            if (client.Input.TryTakeServerLook(out Rotation look)) client.Input.Look(look);
            client.Poll();
        }

        double ReadEverything()
        {
            double sum = Client.Stats.RttMs + Client.RenderTick + Pawn.Kept.Counts[Style.Baroque] + Pawn.Answer.Length;
            if (Client.TryGetPredictedMotion(out Vec3 velocity, out _)) sum += velocity.Length;
            foreach (Replica replica in Client.All<Replica>())
            {
                if (replica.TryGetPlacement(out Placement placement)) sum += placement.Location.Length;
            }
            foreach (Statue statue in Client.All<Statue>()) sum += statue.InterpolatedPolish;
            foreach (Plaque plaque in Pawn.Kept.Plaques) sum += plaque.Year;
            foreach (string tag in Pawn.Kept.Tags) sum += tag.Length;
            return sum;
        }
    }
}
