#nullable enable
using System;
using System.Buffers.Binary;
using System.Text;

namespace Troupe.Binding
{
    /// <summary>Reads the native library's MessagePack. Only text and bytes allocate.</summary>
    internal sealed class Reader
    {
        byte[] bytes = new byte[256];
        int size;

        public Reader(ReplicaTable? replicas) => Replicas = replicas;

        /// <summary>Where references lead.</summary>
        public ReplicaTable? Replicas { get; }

        public int Position { get; set; }

        public bool IsAtEnd => Position == size;

        /// <summary>Starts again, and returns the buffer for the caller to fill.</summary>
        public byte[] Reset(int newSize)
        {
            if (bytes.Length < newSize) bytes = new byte[2 * newSize];
            size = newSize;
            Position = 0;
            return bytes;
        }

        public bool TakeNil()
        {
            if (bytes[Position] != 0xc0) return false;
            Position++;
            return true;
        }

        public bool ReadBool() => bytes[Position++] == 0xc3;

        /// <summary>A uint64 above long.MaxValue comes back as its bits.</summary>
        public long ReadInteger()
        {
            byte tag = bytes[Position++];
            if (tag < 0x80 || tag >= 0xe0) return unchecked((sbyte)tag);
            int width = 1 << (tag & 3), unusedBits = 64 - 8 * width;
            long number = ReadUnsigned(width);
            return tag >= 0xd0 ? number << unusedBits >> unusedBits : number;
        }

        public int ReadIndex() => (int)ReadInteger();

        public uint ReadHandle() => (uint)ReadInteger();

        public double ReadReal() => bytes[Position++] == 0xca
            ? BitConverter.Int32BitsToSingle(BinaryPrimitives.ReadInt32BigEndian(Take(4)))
            : BitConverter.Int64BitsToDouble(BinaryPrimitives.ReadInt64BigEndian(Take(8)));

        public Vec3 ReadVec3()
        {
            ReadCount();
            return new Vec3((float)ReadReal(), (float)ReadReal(), (float)ReadReal());
        }

        /// <summary>Of an array's items, or a map's pairs.</summary>
        public int ReadCount()
        {
            byte tag = bytes[Position++];
            return tag < 0xa0 ? tag & 0x0f : (int)ReadUnsigned(2 << (tag & 1));
        }

        /// <summary>Of text or binary.</summary>
        public Span<byte> ReadBytes()
        {
            byte tag = bytes[Position++];
            return Take(tag < 0xc0 ? tag & 0x1f : (int)ReadUnsigned(1 << (tag - (tag >= 0xd9 ? 0xd9 : 0xc4))));
        }

        public string ReadText() => Encoding.UTF8.GetString(ReadBytes());

        public string? ReadTextOrNil() => TakeNil() ? null : ReadText();

        public string ReadRestAsText() => Encoding.UTF8.GetString(Take(size - Position));

        /// <summary>Reads text, and says whether it is this ASCII.</summary>
        public bool ReadTextIs(string expected)
        {
            Span<byte> text = ReadBytes();
            bool isSame = text.Length == expected.Length;
            for (int i = 0; isSame && i < text.Length; i++) isSame = text[i] == expected[i];
            return isSame;
        }

        /// <summary>"torn_off" is TornOff.</summary>
        public T ReadName<T>(T ifUnknown) where T : struct =>
            Enum.TryParse(ReadText().Replace("_", ""), ignoreCase: true, out T value) ? value : ifUnknown;

        public void Skip(int count = 1)
        {
            for (; count > 0; count--)
            {
                switch (bytes[Position])
                {
                    case (>= 0x80 and < 0x90) or 0xde or 0xdf: count += 2 * ReadCount(); break;
                    case (>= 0x90 and < 0xa0) or 0xdc or 0xdd: count += ReadCount(); break;
                    case (>= 0xa0 and < 0xc0) or (>= 0xc4 and <= 0xc6) or (>= 0xd9 and <= 0xdb): ReadBytes(); break;
                    case >= 0xc0 and <= 0xc3: Position++; break;
                    case 0xca or 0xcb: ReadReal(); break;
                    default: ReadInteger(); break;
                }
            }
        }

        /// <summary>Not read-only, since some builds of Mono cannot index a ReadOnlySpan.</summary>
        Span<byte> Take(int count)
        {
            Position += count;
            return bytes.AsSpan(Position - count, count);
        }

        long ReadUnsigned(int width)
        {
            long number = 0;
            foreach (byte part in Take(width)) number = number << 8 | part;
            return number;
        }
    }
}
