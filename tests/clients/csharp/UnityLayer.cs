using System;
using System.Linq;
using Troupe.Games.Gallery;
using Troupe.Unity;
using UnityEngine;

namespace Troupe.Tests
{
    /// <summary>A scene that has a TroupeWorld, in the stand-in for Unity.</summary>
    abstract class Scene : Loop
    {
        protected Scene(params string[] classes)
        {
            GameObject.Scene.Clear();
            World = new GameObject("Troupe").AddComponent<TroupeWorld>();
            World.Prefabs.AddRange(classes.Select(name => new ClassPrefab { ClassName = name, Prefab = new(name) }));
        }

        protected TroupeWorld World { get; }

        public override void Dispose() => UnityEngine.Object.Destroy(World.gameObject);

        protected static GameObject[] InstancesOf(string prefab) =>
            GameObject.Scene.Where(instance => instance.name == $"{prefab}(Clone)").ToArray();

        protected override void Frame() => World.gameObject.Send("Update");
    }

    sealed class UnityLayer : Scene
    {
        readonly Client client;

        public UnityLayer(string data) : base("tr_pawn", "Statue", "Dart") =>
            client = World.Connect(GameTypes.Create, LocalTokens.From(data), new ClientOptions { LatencyMs = 100 });

        Visitor Pawn => (Visitor)client.Pawn!;

        public void AnInstanceOfTheNearestPrefabFollowsEachReplicaUntilItGoes()
        {
            World.Prefabs[1].Prefab!.transform.localScale = new Vector3(1, 2, 3);
            Await(client.Ready);
            Pawn.Carve();
            Until(() => World.ObjectOf(Pawn.Statue) != null);
            GameObject pawn = World.ObjectOf(Pawn)!, bust = World.ObjectOf(Pawn.Statue)!;
            Check.Equal((pawn.name, bust.name), ("tr_pawn(Clone)", "Statue(Clone)"));
            Check.That(bust.TryGetComponent(out ReplicaView view) && view.Replica == Pawn.Statue);
            Check.That(World.ObjectOf(client.Controller) == null && Application.runInBackground);

            client.Input.Move(new Vector3(0, 0, 1).ToTroupe());
            Until(() => bust.transform.position.z > 1 && Pawn.Location.Y < -1);
            Check.Equal(bust.transform.localScale, new Vector3(1, 2, 3));
            Near(bust.transform.position.ToTroupe() - pawn.transform.position.ToTroupe(), new Vec3(0, 0, 2));

            UnityEngine.Object.Destroy(pawn);
            Pawn.Smash();
            Until(() => bust == null);
            Dispose();
            Check.That(client.State == ClientState.Closed && InstancesOf("tr_pawn").Length == 0);
        }

        public void APredictedSpawnsInstanceGoesOnAsTheServersActor()
        {
            Until(() => client.Stats.PredictedTicks > 10);
            Quaternion forward = default(Rotation).ToUnity();
            PredictedSpawn? dart = null;
            GameObject? instance = null;
            for (int attempt = 0; attempt < 10 && dart?.Replica == null; attempt++)
            {
                Until(() => InstancesOf("Dart").Length == 0);
                dart = World.PredictSpawn("Dart", (Pawn.Location + new Vec3(0, 0, 1)).ToUnity(), forward, speed: 10);
                instance = InstancesOf("Dart").Single();
                Pawn.Throw();
                Until(() => !dart.IsPending);
            }
            Check.That(World.ObjectOf(dart!.Replica) == instance && InstancesOf("Dart").Single() == instance);

            World.PredictSpawn("Dart", default, forward, speed: 10);
            Check.Equal(InstancesOf("Dart").Length, 2);
            Until(() => InstancesOf("Dart").Length == 0);
        }

        /// <summary>The expected axes are those of tr_rotation: roll about X, then the nose up, then yaw.</summary>
        public void ARotationTurnsForwardAndUpAsOnTheServer()
        {
            var rotation = new Rotation(pitch: 30, yaw: 90, roll: 60);
            Quaternion turn = rotation.ToUnity();
            float cos30 = MathF.Sqrt(3) / 2;
            Near((turn * new Vector3(0, 0, 1)).ToTroupe(), new Vec3(0, cos30, 0.5f));
            Near((turn * new Vector3(0, 1, 0)).ToTroupe(), new Vec3(cos30, -0.25f, cos30 / 2));
            Rotation back = turn.ToTroupe();
            Near(new Vec3(back.Pitch, back.Yaw, back.Roll), new Vec3(30, 90, 60));
            Check.Equal(new Vec3(1, 2, 3).ToUnity(), new Vector3(-1, 3, -2));
            Check.Equal(new Vec3(1, 2, 3).ToUnityScale(), new Vector3(2, 3, 1));
        }

        static void Near(Vec3 actual, Vec3 expected) =>
            Check.Equal((actual - expected).Length < 0.001f ? expected : actual, expected);
    }

    /// <summary>The script in docs/clients/csharp.md, against the starter game.</summary>
    sealed class Manual : Scene
    {
        public Manual(string data) : base("Hero") => World.gameObject.AddComponent<Play>().DataFolder = data;

        public void TheScriptMovesAPlayerAndWaves()
        {
            World.gameObject.Send("Start");
            Input.Held["Vertical"] = 1;
            Until(() => InstancesOf("Hero").Any(hero => hero.transform.position.z > 1));
            Until(() => Debug.Lines.Count == 2);
            Check.Equal(string.Join("; ", Debug.Lines.OrderBy(line => line)), "reply: 1; waves: 1");
        }
    }
}
