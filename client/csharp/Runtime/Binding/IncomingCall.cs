#nullable enable
using System.Threading.Tasks;

namespace Troupe.Binding
{
    /// <summary>A Client or NetMulticast RPC, while generated code hands it to the program.</summary>
    public sealed class IncomingCall
    {
        Reader reader = null!;
        Replica replica = null!;
        int slot, firstArgument;

        internal IncomingCall() { }

        /// <summary>The number to reply under; 0 if no reply is wanted, or a handler has taken that on.</summary>
        internal uint Unanswered { get; private set; }

        ServerFunction Function => replica.Class.Functions[slot];

        /// <summary>Whether it is the function that the game's header gave this name.</summary>
        public bool Is(string name) => Named.Find(replica.Class.Functions, name) == slot;

        /// <summary>One that the server does not send is empty.</summary>
        public T Argument<T>(string name, Codec<T> codec)
        {
            int index = Named.Find(Function.Parameters, name);
            if (index < 0) return codec.CreateEmpty();
            reader.Position = firstArgument;
            reader.Skip(index);
            return codec.Read(reader, Function.Parameters[index].Type);
        }

        /// <summary>Replies once the task has its result. It is null if the program has no handler.</summary>
        public void Answer<T>(Codec<T> codec, Task<T>? result)
        {
            if (result == null || Unanswered == 0) return;
            replica.Client.Calls.Add(new PendingAnswer<T>(Unanswered, Function.Result!, codec, result));
            Unanswered = 0;
        }

        /// <summary>The reader is within a CALL event, after the handle.</summary>
        internal void Load(Replica target, Reader from)
        {
            (replica, reader, slot) = (target, from, from.ReadIndex());
            int count = from.ReadCount();
            firstArgument = from.Position;
            from.Skip(count);
            Unanswered = from.ReadHandle();
        }
    }
}
