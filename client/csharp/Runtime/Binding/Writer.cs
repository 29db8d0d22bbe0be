#nullable enable
using System;
using System.Text;

namespace Troupe.Binding
{
    /// <summary>Writes MessagePack in its widest forms. The native library encodes it again for the wire.</summary>
    internal sealed class Writer
    {
        byte[] bytes = new byte[256];

        /// <summary>Whose replicas the references must name.</summary>
        public Client? Client { get; private set; }

        public byte[] Bytes => bytes;

        public int Size { get; private set; }

        public void Reset(Client client)
        {
            Client = client;
            Size = 0;
        }

        public void WriteNil() => Write(0xc0, 0, 0);

        public void WriteBool(bool value) => Write(value ? 0xc3 : 0xc2, 0, 0);

        public void WriteSigned(long value) => Write(0xd3, 8, value);

        public void WriteUnsigned(ulong value) => Write(0xcf, 8, unchecked((long)value));

        public void WriteReal(double value) => Write(0xcb, 8, BitConverter.DoubleToInt64Bits(value));

        public void BeginArray(int count) => Write(0xdd, 4, count);

        public void BeginMap(int count) => Write(0xdf, 4, count);

        public void WriteText(string text)
        {
            int length = Encoding.UTF8.GetByteCount(text);
            Write(0xdb, 4, length);
            Encoding.UTF8.GetBytes(text, Extend(length));
        }

        public void WritePacked(ReadOnlySpan<byte> packed) => packed.CopyTo(Extend(packed.Length));

        void Write(int tag, int width, long number)
        {
            Span<byte> room = Extend(1 + width);
            room[0] = (byte)tag;
            for (int i = 0; i < width; i++) room[width - i] = unchecked((byte)(number >> 8 * i));
        }

        Span<byte> Extend(int count)
        {
            if (bytes.Length - Size < count) Array.Resize(ref bytes, checked(2 * Size + count));
            Size += count;
            return bytes.AsSpan(Size - count, count);
        }
    }
}
