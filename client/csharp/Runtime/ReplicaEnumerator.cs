#nullable enable
using System.Collections;
using System.Collections.Generic;

namespace Troupe
{
    /// <summary>The replicas of a class that a client holds. A foreach over it allocates nothing.</summary>
    public struct ReplicaEnumerator<T> : IEnumerable<T>, IEnumerator<T> where T : Replica
    {
        readonly Dictionary<string, Replica> all;
        Dictionary<string, Replica>.Enumerator cursor;

        internal ReplicaEnumerator(Dictionary<string, Replica> all) => (this.all, cursor) = (all, all.GetEnumerator());

        /// <inheritdoc/>
        public T Current => (T)cursor.Current.Value;

        object IEnumerator.Current => Current;

        /// <summary>Starts from the first.</summary>
        public readonly ReplicaEnumerator<T> GetEnumerator() => new(all);

        /// <inheritdoc/>
        public bool MoveNext()
        {
            while (cursor.MoveNext())
            {
                if (cursor.Current.Value is T) return true;
            }
            return false;
        }

        /// <inheritdoc/>
        public void Reset() => cursor = all.GetEnumerator();

        /// <inheritdoc/>
        public readonly void Dispose() { }

        readonly IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        readonly IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
