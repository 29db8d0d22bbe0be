#nullable enable
using System;
using System.Collections.Generic;
using UnityEngine;

namespace Troupe.Unity
{
    /// <summary>
    /// What stands for a class of the server's, and for its subclasses that have no prefab of their own.
    /// </summary>
    [Serializable]
    public sealed class ClassPrefab
    {
        /// <summary>As the game's header spells it.</summary>
        public string ClassName = "";

        /// <summary>Leave it empty to draw nothing for the class.</summary>
        public GameObject? Prefab;
    }

    /// <summary>
    /// Polls a client, and keeps an instance of a prefab wherever each of its replicas should be drawn.
    /// </summary>
    [DefaultExecutionOrder(-100)] // so that other scripts see this frame's state
    public sealed class TroupeWorld : MonoBehaviour
    {
        /// <summary>The table from classes to prefabs.</summary>
        public List<ClassPrefab> Prefabs = new();

        /// <summary>Replicas that have a prefab, and no place yet. One may turn out to be a predicted spawn.</summary>
        readonly List<Replica> unplaced = new();
        readonly Dictionary<Replica, ReplicaView> views = new();
        readonly List<(PredictedSpawn Spawn, ReplicaView View)> predictions = new();

        /// <summary>Null until <see cref="Connect"/>, and after <see cref="Disconnect"/>.</summary>
        public Client? Client { get; private set; }

        /// <summary>Makes a client, in place of any earlier one. It connects from the next Update.</summary>
        public Client Connect(ReplicaFactory? types, TokenSource tokens, ClientOptions? options = null)
        {
            Disconnect();
            Application.runInBackground = true; // or the server would time out a player who switches windows
            Client = new Client(types, tokens, options);
            Client.Spawned += OnSpawned;
            Client.Removed += OnRemoved;
            return Client;
        }

        /// <summary>Leaves the server, and destroys every instance.</summary>
        public void Disconnect()
        {
            foreach (ReplicaView view in views.Values) Discard(view);
            foreach ((_, ReplicaView view) in predictions) Discard(view);
            views.Clear();
            predictions.Clear();
            unplaced.Clear();
            Client? leaving = Client;
            Client = null;
            leaving?.Dispose();
        }

        /// <summary>The instance that stands for a replica, or null.</summary>
        public GameObject? ObjectOf(Replica? replica) =>
            replica != null && views.TryGetValue(replica, out ReplicaView? view) && view != null
                ? view.gameObject
                : null;

        /// <summary>
        /// As <see cref="Client.PredictSpawn"/>, in Unity's axes. The class's prefab appears at once, and the same
        /// instance goes on as the server's actor.
        /// </summary>
        public PredictedSpawn PredictSpawn(string className, Vector3 position, Quaternion rotation, float speed,
            float gravity = 0, float radius = 0)
        {
            if (Client == null) throw new InvalidOperationException("TroupeWorld is not connected");
            PredictedSpawn spawn =
                Client.PredictSpawn(className, position.ToTroupe(), rotation.ToTroupe(), speed, gravity, radius);
            GameObject? prefab = PrefabOf(className);
            if (prefab != null && spawn.IsPending) predictions.Add((spawn, CreateView(prefab, spawn.Placement)));
            return spawn;
        }

        void Update()
        {
            try
            {
                Client?.Poll();
            }
            finally
            {
                FollowPredictions();
                CreateViews();
                PlaceViews();
            }
        }

        /// <summary>Unity also calls this before it reloads scripts, which a native client must not outlive.</summary>
        void OnDisable() => Disconnect();

        void OnSpawned(Replica replica)
        {
            if (PrefabOf(replica.ClassName) != null) unplaced.Add(replica);
        }

        void OnRemoved(Replica replica, RemovalReason reason)
        {
            unplaced.Remove(replica);
            if (views.Remove(replica, out ReplicaView? view)) Discard(view);
        }

        GameObject? PrefabOf(string className)
        {
            for (string? name = className; name != null; name = Client?.ParentClassOf(name))
            {
                foreach (ClassPrefab entry in Prefabs)
                {
                    if (entry.ClassName == name) return entry.Prefab;
                }
            }
            return null;
        }

        void FollowPredictions()
        {
            for (int i = predictions.Count - 1; i >= 0; i--)
            {
                (PredictedSpawn spawn, ReplicaView view) = predictions[i];
                if (spawn.IsPending)
                {
                    if (view != null) view.Place(spawn.Placement);
                    continue;
                }
                predictions.RemoveAt(i);
                if (spawn.Replica != null && unplaced.Remove(spawn.Replica)) Adopt(spawn.Replica, view);
                else Discard(view);
            }
        }

        /// <summary>
        /// An instance's Awake may do anything, even disconnect, so the list is checked at each turn.
        /// </summary>
        void CreateViews()
        {
            for (int i = unplaced.Count - 1; i >= 0 && i < unplaced.Count; i--)
            {
                Replica replica = unplaced[i];
                if (!replica.TryGetPlacement(out Placement placement)) continue;
                unplaced.RemoveAt(i);
                GameObject? prefab = PrefabOf(replica.ClassName);
                if (prefab != null) Adopt(replica, CreateView(prefab, placement));
            }
        }

        /// <summary>Unity's null also means an object that the program has destroyed.</summary>
        void PlaceViews()
        {
            foreach ((Replica replica, ReplicaView view) in views)
            {
                if (view != null && replica.TryGetPlacement(out Placement placement)) view.Place(placement);
            }
        }

        void Adopt(Replica replica, ReplicaView view)
        {
            view.Replica = replica;
            views.Add(replica, view);
        }

        ReplicaView CreateView(GameObject prefab, Placement placement)
        {
            GameObject instance =
                Instantiate(prefab, placement.Location.ToUnity(), placement.Rotation.ToUnity(), transform);
            if (!instance.TryGetComponent(out ReplicaView view)) view = instance.AddComponent<ReplicaView>();
            view.PrefabScale = prefab.transform.localScale;
            return view;
        }

        static void Discard(ReplicaView view)
        {
            if (view != null) Destroy(view.gameObject);
        }
    }
}
