#nullable enable
namespace Troupe.Binding
{
    /// <summary>Holds one replicated property of a replica, for generated code.</summary>
    public abstract class PropertySlot
    {
        private protected PropertySlot(string name) => Name = name;

        internal string Name { get; }

        internal abstract void Read(Reader reader, ServerType type, bool isChange);

        /// <summary>Raises Changed, if it has changed since the last time.</summary>
        internal abstract void Notify();
    }

    /// <inheritdoc/>
    public sealed class PropertySlot<T> : PropertySlot
    {
        T old = default!;
        bool hasChanged;

        internal PropertySlot(string name, Codec<T> codec) : base(name) =>
            (Codec, Value) = (codec, codec.CreateEmpty());

        /// <summary>Once for each poll in which it changed.</summary>
        public event ChangeHandler<T>? Changed;

        /// <summary>As the server last told of it.</summary>
        public T Value { get; private set; }

        internal Codec<T> Codec { get; }

        internal override void Read(Reader reader, ServerType type, bool isChange)
        {
            if (isChange && !hasChanged) (old, hasChanged) = (Value, true);
            Value = Codec.Read(reader, type);
        }

        internal override void Notify()
        {
            if (!hasChanged) return;
            T before = old;
            (old, hasChanged) = (default!, false);
            Changed?.Invoke(Value, before);
        }
    }
}
