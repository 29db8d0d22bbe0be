#nullable enable
using System;
using System.Collections.Generic;

namespace Troupe.Binding
{
    /// <summary>tr_kind, in troupe/type.h.</summary>
    internal enum Kind
    {
        Bool, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float, Double, String, Name, Text, Enum, Struct,
        FixedArray, Array, Map, Set, Ref, ClassRef, Delegate, Multicast,
    }

    /// <summary>Something of the server's that generated code finds by name, even after the game renamed it.</summary>
    internal abstract class Named
    {
        static readonly char[] Separators = { ';', ',', ' ' };

        public string Name { get; set; } = "";

        public string[] FormerNames { get; private set; } = Array.Empty<string>();

        public void ReadFormerNames(Reader reader) =>
            FormerNames = reader.ReadText().Split(Separators, StringSplitOptions.RemoveEmptyEntries);

        /// <summary>
        /// The index of what the client calls <paramref name="name"/>, or -1. If the client's other names are
        /// <paramref name="known"/>, a rename that it has not heard of wins over a newcomer that took the old name.
        /// </summary>
        public static int Find(Named[] among, string name, string[]? known = null)
        {
            int namesake = -1, renamed = -1;
            for (int i = 0; i < among.Length; i++)
            {
                if (among[i].Name == name) namesake = i;
                bool isKnown = known != null && Array.IndexOf(known, among[i].Name) >= 0;
                if (!isKnown && Array.IndexOf(among[i].FormerNames, name) >= 0) renamed = i;
            }
            return renamed >= 0 && (known != null || namesake < 0) ? renamed : namesake;
        }

        /// <summary>For each of the server's, the index of the client's name for it, or -1.</summary>
        public static int[] Match(Named[] among, string[] known)
        {
            var indices = new int[among.Length];
            Array.Fill(indices, -1);
            for (int i = 0; i < known.Length; i++)
            {
                int found = Find(among, known[i], known);
                if (found >= 0) indices[found] = i;
            }
            return indices;
        }
    }

    /// <summary>A property, a struct's member or a parameter.</summary>
    internal sealed class ServerMember : Named
    {
        public ServerType Type = null!;
    }

    internal sealed class ServerEntry : Named
    {
        public long Number;
    }

    internal sealed class ServerFunction : Named
    {
        public ServerType? Result;
        public ServerMember[] Parameters = null!;
    }

    internal sealed class ServerType : Named
    {
        public Kind Kind;
        public ServerType? Element, Key;
        public int Length;
        public ServerMember[] Members = null!;
        public ServerEntry[] Entries = null!;
        Tuple<string[], int[]>? lastMatch;

        /// <summary>Named.Match for its members or entries, which is remembered.</summary>
        public int[] Match(string[] known)
        {
            Tuple<string[], int[]>? match = lastMatch;
            if (match?.Item1 == known) return match.Item2;
            match = Tuple.Create(known, Match(Kind == Kind.Enum ? Entries : Members, known));
            lastMatch = match;
            return match.Item2;
        }
    }

    internal sealed class ServerClass : Named
    {
        public ServerClass? Parent;
        public ServerMember[] Properties = null!;
        public ServerFunction[] Functions = null!;
        /// <summary>For each property, its place among those of the generated class, or -1.</summary>
        public int[]? Slots;
    }

    /// <summary>The classes and types of one connection. Either may be named before it is described.</summary>
    internal sealed class Schema
    {
        readonly Dictionary<int, ServerClass> classesByIndex = new();
        readonly Dictionary<string, ServerClass> classes = new();
        readonly Dictionary<string, ServerType> types = new();

        public ServerClass ClassAt(int index) => classesByIndex[index];

        public ServerClass? FindClass(string name) => classes.TryGetValue(name, out ServerClass found) ? found : null;

        public void ReadClass(Reader reader)
        {
            int index = reader.ReadIndex();
            ServerClass described = Mention(classes, reader.ReadText(), new ServerClass())!;
            described.Parent = Mention(classes, reader.ReadText(), new ServerClass());
            described.Properties = ReadList(reader, ReadMember);
            described.Functions = ReadList(reader, ReadFunction);
            described.ReadFormerNames(reader);
            classesByIndex[index] = described;
        }

        public void ReadType(Reader reader)
        {
            ServerType type = ReadTypeName(reader)!;
            type.Kind = (Kind)reader.ReadIndex();
            type.Element = ReadTypeName(reader);
            type.Key = ReadTypeName(reader);
            type.Length = reader.ReadIndex();
            type.Members = ReadList(reader, ReadMember);
            type.Entries = ReadList(reader, ReadEntry);
        }

        static T? Mention<T>(Dictionary<string, T> all, string? name, T ifNew) where T : Named
        {
            if (string.IsNullOrEmpty(name)) return null;
            ifNew.Name = name;
            return all.TryAdd(name, ifNew) ? ifNew : all[name];
        }

        /// <summary>Each item is an array: the fields that are read, its former names, and perhaps more.</summary>
        static T[] ReadList<T>(Reader reader, Func<Reader, T> readFields) where T : Named
        {
            var items = new T[reader.ReadCount()];
            for (int i = 0; i < items.Length; i++)
            {
                int start = reader.Position;
                reader.ReadCount();
                items[i] = readFields(reader);
                items[i].ReadFormerNames(reader);
                reader.Position = start;
                reader.Skip();
            }
            return items;
        }

        ServerType? ReadTypeName(Reader reader) => Mention(types, reader.ReadTextOrNil(), new ServerType());

        ServerMember ReadMember(Reader reader)
        {
            var member = new ServerMember { Name = reader.ReadText(), Type = ReadTypeName(reader)! };
            reader.Skip(); // whether it has a default
            return member;
        }

        static ServerEntry ReadEntry(Reader reader) =>
            new() { Name = reader.ReadText(), Number = reader.ReadInteger() };

        ServerFunction ReadFunction(Reader reader)
        {
            string name = reader.ReadText();
            reader.Skip(); // whether it is a Server RPC, which the native library checks
            return new() { Name = name, Result = ReadTypeName(reader), Parameters = ReadList(reader, ReadMember) };
        }
    }
}
