#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;

namespace Troupe.Binding
{
    /// <summary>Leads from a struct to one of its fields.</summary>
    public delegate ref TField FieldOf<TStruct, TField>(ref TStruct holder);

    /// <summary>The members of a struct, as generated code lists them.</summary>
    public sealed class Members<T>
    {
        internal List<Member<T>> All { get; } = new();

        /// <summary>Adds one, by its name in the game's header.</summary>
        public Members<T> Add<TField>(string name, Codec<TField> codec, FieldOf<T, TField> field)
        {
            All.Add(new Member<T, TField>(name, codec, field));
            return this;
        }
    }

    /// <summary>Matches members by name.</summary>
    public sealed class StructCodec<T> : Codec<T> where T : struct
    {
        // Lazy, because a struct may hold an array of itself.
        readonly Lazy<Member<T>[]> members;
        readonly Lazy<string[]> names;

        /// <summary>For generated code.</summary>
        public StructCodec(Func<Members<T>, Members<T>> list)
        {
            members = new(() => list(new Members<T>()).All.ToArray());
            names = new(() => members.Value.Select(member => member.Name).ToArray());
        }

        /// <inheritdoc/>
        public override bool AreEqual(T a, T b)
        {
            foreach (Member<T> member in members.Value)
            {
                if (!member.AreEqual(ref a, ref b)) return false;
            }
            return true;
        }

        /// <inheritdoc/>
        public override int HashOf(T value)
        {
            int hash = 0;
            foreach (Member<T> member in members.Value) hash = HashCode.Combine(hash, member.HashOf(ref value));
            return hash;
        }

        internal override T CreateEmpty()
        {
            T value = default;
            foreach (Member<T> member in members.Value) member.Clear(ref value);
            return value;
        }

        private protected override bool Fits(Kind kind) => kind is Kind.Struct or Kind.Delegate;

        private protected override T ReadFitting(Reader reader, ServerType type)
        {
            int[] own = type.Match(names.Value);
            int shared = 0;
            foreach (int index in own) shared += index >= 0 ? 1 : 0;
            T value = shared < members.Value.Length ? CreateEmpty() : default;

            reader.ReadCount();
            for (int i = 0; i < own.Length; i++)
            {
                if (own[i] < 0) reader.Skip();
                else members.Value[own[i]].Read(reader, type.Members[i].Type, ref value);
            }
            return value;
        }

        private protected override void WriteFitting(Writer writer, ServerType type, T value)
        {
            RuntimeHelpers.EnsureSufficientExecutionStack(); // a value that holds itself throws, and does not crash
            int[] own = type.Match(names.Value);
            writer.BeginArray(own.Length);
            for (int i = 0; i < own.Length; i++)
            {
                if (own[i] < 0) writer.WriteNil(); // which stands for its default
                else members.Value[own[i]].Write(writer, type.Members[i].Type, ref value);
            }
        }
    }

    internal abstract class Member<T>
    {
        protected Member(string name) => Name = name;

        public string Name { get; }

        public abstract void Read(Reader reader, ServerType type, ref T holder);

        public abstract void Write(Writer writer, ServerType type, ref T holder);

        public abstract void Clear(ref T holder);

        public abstract bool AreEqual(ref T a, ref T b);

        public abstract int HashOf(ref T holder);
    }

    internal sealed class Member<T, TField> : Member<T>
    {
        readonly Codec<TField> codec;
        readonly FieldOf<T, TField> field;

        public Member(string name, Codec<TField> codec, FieldOf<T, TField> field) : base(name) =>
            (this.codec, this.field) = (codec, field);

        public override void Read(Reader reader, ServerType type, ref T holder) =>
            field(ref holder) = codec.Read(reader, type);

        public override void Write(Writer writer, ServerType type, ref T holder) =>
            codec.Write(writer, type, field(ref holder));

        public override void Clear(ref T holder) => field(ref holder) = codec.CreateEmpty();

        public override bool AreEqual(ref T a, ref T b) => codec.AreEqual(field(ref a), field(ref b));

        public override int HashOf(ref T holder) => codec.HashOf(field(ref holder));
    }
}
