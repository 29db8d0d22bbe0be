#nullable enable
using System.Collections.Generic;

namespace Troupe.Binding
{
    /// <summary>The replicas that a client holds.</summary>
    internal sealed class ReplicaTable
    {
        /// <summary>Also has those that the present batch of events is about to spawn, or has just removed.</summary>
        readonly Dictionary<uint, Replica> byHandle = new();

        /// <summary>Those that are here, by id.</summary>
        public Dictionary<string, Replica> Present { get; } = new();

        public Replica? Resolve(uint handle) => byHandle.TryGetValue(handle, out Replica found) ? found : null;

        public void Expect(Replica replica) => byHandle.Add(replica.Handle, replica);

        public void Add(Replica replica) => Present[replica.Id] = replica;

        public void Remove(Replica replica)
        {
            replica.IsRemoved = true;
            Present.Remove(replica.Id);
        }

        public void Forget(Replica replica) => byHandle.Remove(replica.Handle);
    }
}
