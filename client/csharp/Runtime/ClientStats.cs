#nullable enable
using Troupe.Binding;

namespace Troupe
{
    /// <summary>A client's figures at one moment. Counters run on across rejoins.</summary>
    public readonly struct ClientStats
    {
        internal ClientStats(Reader map)
        {
            RttMs = (float)Find(map, "rtt_ms");
            JitterMs = (float)Find(map, "jitter_ms");
            Loss = (float)Find(map, "loss");
            DelayMs = (float)Find(map, "delay_ms");
            TickHz = (int)Find(map, "tick_hz");
            ServerHz = (float)Find(map, "server_hz");
            BytesReceived = (long)Find(map, "bytes_received");
            BytesSent = (long)Find(map, "bytes_sent");
            Updates = (long)Find(map, "updates");
            Rejoins = (int)Find(map, "rejoins");
            PredictedTicks = (long)Find(map, "predicted_ticks");
            Corrections = (long)Find(map, "corrections");
            FetchedMeshes = (int)Find(map, "fetched_meshes");
            WaitingShapes = (int)Find(map, "waiting_shapes");
        }

        /// <summary>The round trip.</summary>
        public float RttMs { get; }

        /// <summary>How much the round trip varies.</summary>
        public float JitterMs { get; }

        /// <summary>The recent share of this client's packets that the server did not get.</summary>
        public float Loss { get; }

        /// <summary>From an update's usual arrival until it is drawn.</summary>
        public float DelayMs { get; }

        /// <summary>The server's tick rate.</summary>
        public int TickHz { get; }

        /// <summary>
        /// The ticks that it is making in a second; below <see cref="TickHz"/> while it is overloaded.
        /// </summary>
        public float ServerHz { get; }

        /// <summary>Of whole UDP payloads.</summary>
        public long BytesReceived { get; }

        /// <summary>Of whole UDP payloads.</summary>
        public long BytesSent { get; }

        /// <summary>Of replicas, spawns included.</summary>
        public long Updates { get; }

        /// <summary>How often it has come back after losing its connection.</summary>
        public int Rejoins { get; }

        /// <summary>For which it has moved the pawn itself.</summary>
        public long PredictedTicks { get; }

        /// <summary>That moved the predicted pawn by more than 2 cm.</summary>
        public long Corrections { get; }

        /// <summary>From the server.</summary>
        public int FetchedMeshes { get; }

        /// <summary>The level's shapes that are now waiting for their meshes.</summary>
        public int WaitingShapes { get; }

        static double Find(Reader map, string key)
        {
            map.Position = 0;
            for (int left = map.ReadCount(); left > 0; left--)
            {
                if (map.ReadTextIs(key)) return map.ReadReal();
                map.Skip();
            }
            return 0;
        }
    }
}
