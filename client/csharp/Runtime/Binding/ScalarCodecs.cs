#nullable enable
using System;
using System.Linq;

namespace Troupe.Binding
{
    internal sealed class BoolCodec : Codec<bool>
    {
        private protected override bool Fits(Kind kind) => kind == Kind.Bool;

        private protected override bool ReadFitting(Reader reader, ServerType type) => reader.ReadBool();

        private protected override void WriteFitting(Writer writer, ServerType type, bool value) =>
            writer.WriteBool(value);
    }

    /// <summary>Takes any of the server's integers, for as long as the numbers fit.</summary>
    internal sealed class IntegerCodec<T> : Codec<T>
    {
        readonly Func<long, T> narrow;
        readonly Func<T, long> widen;

        public IntegerCodec(Func<long, T> narrow, Func<T, long> widen) => (this.narrow, this.widen) = (narrow, widen);

        private protected override bool Fits(Kind kind) => kind is >= Kind.Int8 and <= Kind.Uint64;

        private protected override T ReadFitting(Reader reader, ServerType type)
        {
            long number = reader.ReadInteger();
            try
            {
                return number < 0 && type.Kind == Kind.Uint64 ? throw Misfit(type) : narrow(number);
            }
            catch (OverflowException)
            {
                throw Misfit(type);
            }
        }

        private protected override void WriteFitting(Writer writer, ServerType type, T value) =>
            writer.WriteSigned(widen(value));
    }

    internal sealed class Uint64Codec : Codec<ulong>
    {
        private protected override bool Fits(Kind kind) => kind is >= Kind.Int8 and <= Kind.Uint64;

        private protected override ulong ReadFitting(Reader reader, ServerType type)
        {
            long number = reader.ReadInteger();
            return number < 0 && type.Kind != Kind.Uint64 ? throw Misfit(type) : unchecked((ulong)number);
        }

        private protected override void WriteFitting(Writer writer, ServerType type, ulong value) =>
            writer.WriteUnsigned(value);
    }

    internal sealed class RealCodec<T> : Codec<T>
    {
        readonly Func<double, T> narrow;
        readonly Func<T, double> widen;

        public RealCodec(Func<double, T> narrow, Func<T, double> widen) => (this.narrow, this.widen) = (narrow, widen);

        private protected override bool Fits(Kind kind) => kind is Kind.Float or Kind.Double;

        private protected override T ReadFitting(Reader reader, ServerType type) => narrow(reader.ReadReal());

        private protected override void WriteFitting(Writer writer, ServerType type, T value) =>
            writer.WriteReal(widen(value));
    }

    /// <summary>Null, as in a struct that was made with `default`, is the empty string.</summary>
    internal sealed class StringCodec : Codec<string>
    {
        public override bool AreEqual(string a, string b) => (a ?? "") == (b ?? "");

        public override int HashOf(string value) => (value ?? "").GetHashCode();

        internal override string CreateEmpty() => "";

        private protected override bool Fits(Kind kind) => kind is Kind.String or Kind.Name or Kind.Text;

        private protected override string ReadFitting(Reader reader, ServerType type) => reader.ReadText();

        private protected override void WriteFitting(Writer writer, ServerType type, string value) =>
            writer.WriteText(value ?? "");
    }

    internal sealed class ClassNameCodec : Codec<string?>
    {
        private protected override bool Fits(Kind kind) => kind == Kind.ClassRef;

        private protected override string? ReadFitting(Reader reader, ServerType type) => reader.ReadTextOrNil();

        private protected override void WriteFitting(Writer writer, ServerType type, string? value)
        {
            if (value == null) writer.WriteNil();
            else writer.WriteText(value);
        }
    }

    internal sealed class ReferenceCodec<T> : Codec<T?> where T : Replica
    {
        public static readonly ReferenceCodec<T> Instance = new();

        private protected override bool Fits(Kind kind) => kind == Kind.Ref;

        private protected override T? ReadFitting(Reader reader, ServerType type) =>
            reader.Replicas!.Resolve(reader.ReadHandle()) as T;

        private protected override void WriteFitting(Writer writer, ServerType type, T? value)
        {
            if (value != null && value.Client != writer.Client)
            {
                throw new TroupeException(ErrorCode.Invalid, $"{value} is another client's replica");
            }
            writer.WriteUnsigned(value?.Handle ?? 0);
        }
    }

    /// <summary>
    /// Matches entries by name. One that only the server has reads as a number that is no entry here.
    /// </summary>
    public sealed class EnumCodec<T> : Codec<T>
    {
        readonly string[] names;
        readonly long[] numbers;
        readonly Func<long, T> fromNumber;
        readonly Func<T, long> toNumber;

        /// <summary>For generated code.</summary>
        public EnumCodec(Func<long, T> fromNumber, Func<T, long> toNumber, params (string Name, long Number)[] entries)
        {
            (this.fromNumber, this.toNumber) = (fromNumber, toNumber);
            names = entries.Select(entry => entry.Name).ToArray();
            numbers = entries.Select(entry => entry.Number).ToArray();
        }

        /// <inheritdoc/>
        public override bool AreEqual(T a, T b) => toNumber(a) == toNumber(b);

        /// <inheritdoc/>
        public override int HashOf(T value) => toNumber(value).GetHashCode();

        private protected override bool Fits(Kind kind) => kind == Kind.Enum;

        private protected override T ReadFitting(Reader reader, ServerType type)
        {
            long number = reader.ReadInteger();
            int[] own = type.Match(names);
            for (int i = 0; i < own.Length; i++)
            {
                if (own[i] >= 0 && type.Entries[i].Number == number) return fromNumber(numbers[own[i]]);
            }
            while (Array.IndexOf(numbers, number) >= 0) number--;
            return fromNumber(number);
        }

        private protected override void WriteFitting(Writer writer, ServerType type, T value)
        {
            long number = toNumber(value);
            int own = Array.IndexOf(numbers, number), theirs = own < 0 ? -1 : Array.IndexOf(type.Match(names), own);
            if (own >= 0 && theirs < 0)
            {
                throw new TroupeException(ErrorCode.Version, $"the server's {type.Name} has no {names[own]}");
            }
            writer.WriteSigned(own < 0 ? number : type.Entries[theirs].Number);
        }
    }
}
