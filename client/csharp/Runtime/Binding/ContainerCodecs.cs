#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

// A container is read into a new object, so one that a program kept never changes under it. Null counts as empty.
namespace Troupe.Binding
{
    internal sealed class ArrayCodec<T> : Codec<T[]>
    {
        readonly Codec<T> element;

        public ArrayCodec(Codec<T> element) => this.element = element;

        public override bool AreEqual(T[] a, T[] b)
        {
            bool isSame = HashOf(a) == HashOf(b);
            for (int i = 0; isSame && i < HashOf(a); i++) isSame = element.AreEqual(a[i], b[i]);
            return isSame;
        }

        public override int HashOf(T[] value) => value?.Length ?? 0;

        internal override T[] CreateEmpty() => Array.Empty<T>();

        private protected override bool Fits(Kind kind) => kind is Kind.FixedArray or Kind.Array or Kind.Multicast;

        private protected override T[] ReadFitting(Reader reader, ServerType type)
        {
            int count = reader.ReadCount();
            T[] items = count == 0 ? CreateEmpty() : new T[count];
            for (int i = 0; i < count; i++) items[i] = element.Read(reader, type.Element!);
            return items;
        }

        private protected override void WriteFitting(Writer writer, ServerType type, T[] value)
        {
            value ??= new T[type.Kind == Kind.FixedArray ? type.Length : 0];
            writer.BeginArray(value.Length);
            foreach (T item in value) element.Write(writer, type.Element!, item);
        }
    }

    internal sealed class SetCodec<T> : Codec<HashSet<T>>
    {
        readonly Codec<T> element;

        public SetCodec(Codec<T> element) => this.element = element;

        public override bool AreEqual(HashSet<T> a, HashSet<T> b) =>
            HashOf(a) == HashOf(b) && (HashOf(a) == 0 || a.SetEquals(b));

        public override int HashOf(HashSet<T> value) => value?.Count ?? 0;

        internal override HashSet<T> CreateEmpty() => new();

        private protected override bool Fits(Kind kind) => kind == Kind.Set;

        private protected override HashSet<T> ReadFitting(Reader reader, ServerType type)
        {
            HashSet<T> items = CreateEmpty();
            for (int left = reader.ReadCount(); left > 0; left--) items.Add(element.Read(reader, type.Element!));
            return items;
        }

        private protected override void WriteFitting(Writer writer, ServerType type, HashSet<T> value)
        {
            value ??= CreateEmpty();
            writer.BeginArray(value.Count);
            foreach (T item in value) element.Write(writer, type.Element!, item);
        }
    }

    /// <summary>A Dictionary can have no null key, so a pair whose key is an absent replica is left out.</summary>
    internal sealed class MapCodec<TKey, TValue> : Codec<Dictionary<TKey, TValue>>
    {
        readonly Codec<TKey> keys;
        readonly Codec<TValue> values;

        public MapCodec(Codec<TKey> keys, Codec<TValue> values) => (this.keys, this.values) = (keys, values);

        public override bool AreEqual(Dictionary<TKey, TValue> a, Dictionary<TKey, TValue> b) =>
            HashOf(a) == HashOf(b) && (HashOf(a) == 0 ||
                a.All(pair => b.TryGetValue(pair.Key, out TValue other) && values.AreEqual(pair.Value, other)));

        public override int HashOf(Dictionary<TKey, TValue> value) => value?.Count ?? 0;

        internal override Dictionary<TKey, TValue> CreateEmpty() => new();

        private protected override bool Fits(Kind kind) => kind == Kind.Map;

        private protected override Dictionary<TKey, TValue> ReadFitting(Reader reader, ServerType type)
        {
            Dictionary<TKey, TValue> pairs = CreateEmpty();
            for (int left = reader.ReadCount(); left > 0; left--)
            {
                TKey key = keys.Read(reader, type.Key!);
                TValue value = values.Read(reader, type.Element!);
                if (key != null) pairs[key] = value;
            }
            return pairs;
        }

        private protected override void WriteFitting(Writer writer, ServerType type, Dictionary<TKey, TValue> value)
        {
            value ??= CreateEmpty();
            writer.BeginMap(value.Count);
            foreach (KeyValuePair<TKey, TValue> pair in value)
            {
                keys.Write(writer, type.Key!, pair.Key);
                values.Write(writer, type.Element!, pair.Value);
            }
        }
    }
}
