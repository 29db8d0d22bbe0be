#nullable enable
using System.Collections.Generic;

namespace Troupe.Binding
{
    /// <summary>
    /// Converts between a C# type and whatever type the server now has in its place. Generated code builds these, so
    /// nothing needs reflection or makes code at run time.
    /// </summary>
    public abstract class Codec<T>
    {
        /// <summary>Whether two values are the same, down through their containers.</summary>
        public virtual bool AreEqual(T a, T b) => EqualityComparer<T>.Default.Equals(a, b);

        /// <summary>A hash that agrees with <see cref="AreEqual"/>.</summary>
        public virtual int HashOf(T value) => value == null ? 0 : EqualityComparer<T>.Default.GetHashCode(value);

        /// <summary>The value of something that the server does not have.</summary>
        internal virtual T CreateEmpty() => default!;

        internal T Read(Reader reader, ServerType type) => ReadFitting(reader, Checked(type));

        internal void Write(Writer writer, ServerType type, T value) => WriteFitting(writer, Checked(type), value);

        private protected abstract bool Fits(Kind kind);

        private protected abstract T ReadFitting(Reader reader, ServerType type);

        private protected abstract void WriteFitting(Writer writer, ServerType type, T value);

        private protected static TroupeException Misfit(ServerType type) =>
            new(ErrorCode.Version, $"the server's {type.Name} does not fit this client's {typeof(T).Name}");

        ServerType Checked(ServerType type) => Fits(type.Kind) ? type : throw Misfit(type);
    }

    /// <summary>The codecs of the types that every game has.</summary>
    public static class Codec
    {
#pragma warning disable CS1591, CA1720 // Each is named for its type.
        public static readonly Codec<bool> Bool = new BoolCodec();
        public static readonly Codec<sbyte> Int8 = new IntegerCodec<sbyte>(n => checked((sbyte)n), n => n);
        public static readonly Codec<short> Int16 = new IntegerCodec<short>(n => checked((short)n), n => n);
        public static readonly Codec<int> Int32 = new IntegerCodec<int>(n => checked((int)n), n => n);
        public static readonly Codec<long> Int64 = new IntegerCodec<long>(n => n, n => n);
        public static readonly Codec<byte> Uint8 = new IntegerCodec<byte>(n => checked((byte)n), n => n);
        public static readonly Codec<ushort> Uint16 = new IntegerCodec<ushort>(n => checked((ushort)n), n => n);
        public static readonly Codec<uint> Uint32 = new IntegerCodec<uint>(n => checked((uint)n), n => n);
        public static readonly Codec<ulong> Uint64 = new Uint64Codec();
        public static readonly Codec<float> Float = new RealCodec<float>(n => (float)n, n => n);
        public static readonly Codec<double> Double = new RealCodec<double>(n => n, n => n);
        public static readonly Codec<string> String = new StringCodec();
        public static readonly Codec<string?> ClassName = new ClassNameCodec();

        public static readonly Codec<Vec3> Vec3 = new StructCodec<Vec3>(members => members
            .Add("x", Float, (ref Vec3 it) => ref it.X)
            .Add("y", Float, (ref Vec3 it) => ref it.Y)
            .Add("z", Float, (ref Vec3 it) => ref it.Z));

        public static readonly Codec<Rotation> Rotation = new StructCodec<Rotation>(members => members
            .Add("pitch", Float, (ref Rotation it) => ref it.Pitch)
            .Add("yaw", Float, (ref Rotation it) => ref it.Yaw)
            .Add("roll", Float, (ref Rotation it) => ref it.Roll));

        public static readonly Codec<Placement> Placement = new StructCodec<Placement>(members => members
            .Add("location", Vec3, (ref Placement it) => ref it.Location)
            .Add("rotation", Rotation, (ref Placement it) => ref it.Rotation)
            .Add("scale", Vec3, (ref Placement it) => ref it.Scale));

        public static readonly Codec<BoundFunction> BoundFunction = new StructCodec<BoundFunction>(members => members
            .Add("object", Reference<Replica>(), (ref BoundFunction it) => ref it.Target)
            .Add("function", String, (ref BoundFunction it) => ref it.Function));

        public static Codec<T?> Reference<T>() where T : Replica => ReferenceCodec<T>.Instance;

        public static Codec<T[]> Array<T>(Codec<T> element) => new ArrayCodec<T>(element);

        public static Codec<HashSet<T>> Set<T>(Codec<T> element) => new SetCodec<T>(element);

        public static Codec<Dictionary<TKey, TValue>> Map<TKey, TValue>(Codec<TKey> key, Codec<TValue> value) =>
            new MapCodec<TKey, TValue>(key, value);
#pragma warning restore CS1591, CA1720
    }
}
