#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Troupe.Binding;

namespace Troupe
{
    /// <summary>
    /// Gets a connect token, in Base64, from the game's backend. A token is good for one connection, so this is asked
    /// again for each rejoin. It is called from Poll, and must not block.
    /// </summary>
    public delegate Task<string> TokenSource();

    /// <summary>Makes a replica of the class that has this name, or gives null. troupe-gen writes one.</summary>
    public delegate Replica? ReplicaFactory(string className);

    /// <summary>What a client can be told before it connects.</summary>
    public sealed class ClientOptions
    {
        /// <summary>How long to try to rejoin, after a shutdown or a lost connection. With 0 it never does.</summary>
        public uint RejoinMs { get; set; } = 30_000;

        /// <summary>Whether the player's pawn moves at once, ahead of the server.</summary>
        public bool Predict { get; set; } = true;

        /// <summary>
        /// The game's own movement steps: each is the address of a tr_custom_step in a native plugin.
        /// </summary>
        public IList<IntPtr> Steps { get; } = new List<IntPtr>();

        /// <summary>A folder that exists, in which to keep the level's meshes, so that each is fetched once.</summary>
        public string? MeshFolder { get; set; }

        /// <summary>For a bad network on purpose: added to the round trip.</summary>
        public float LatencyMs { get; set; }

        /// <summary>For a bad network on purpose: up to this much more or less, each way.</summary>
        public float JitterMs { get; set; }

        /// <summary>For a bad network on purpose: each way.</summary>
        public float LossPercent { get; set; }
    }

    /// <summary>Tokens for a server on this machine, in development. Players get theirs from a backend.</summary>
    public static class LocalTokens
    {
        /// <summary>Mints them with the key in a server's data folder. One source is one player.</summary>
        /// <param name="dataFolder">The one that trouped was started with.</param>
        /// <param name="name">The player's.</param>
        /// <param name="world">The server's first, unless given.</param>
        /// <param name="clientId">A fresh one, unless given.</param>
        public static TokenSource From(string dataFolder, string? name = null, string? world = null, ulong clientId = 0)
        {
            // At most 52 bits, so that JSON and JavaScript keep it whole.
            if (clientId == 0) clientId = 1 + (BitConverter.ToUInt64(Guid.NewGuid().ToByteArray(), 8) >> 12);
            byte[] folder = Flat.CString(dataFolder);
            byte[]? player = name == null ? null : Flat.CString(name);
            byte[]? place = world == null ? null : Flat.CString(world);
            return () =>
            {
                using var flat = new Flat(rejoinMs: 0, predict: false);
                var token = new Reader(replicas: null);
                return flat.TakeOutput(Native.tr_flat_local_token(flat.Handle, folder, clientId, player, place), token)
                    ? Task.FromResult(token.ReadRestAsText())
                    : Task.FromException<string>(flat.LastError());
            };
        }
    }
}
