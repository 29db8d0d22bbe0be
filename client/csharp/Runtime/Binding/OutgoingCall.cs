#nullable enable
using System;
using System.Threading.Tasks;

namespace Troupe.Binding
{
    /// <summary>
    /// A Server RPC whose arguments are being given, by name and in the client's order. Each thread reuses one.
    /// </summary>
    public sealed class OutgoingCall
    {
        const int ParametersMax = 32; // TR_PARAMS_MAX

        [ThreadStatic]
        static OutgoingCall? reused;

        readonly Writer given = new(), ordered = new();
        readonly (int Start, int End)[] places = new (int, int)[ParametersMax];
        Replica replica = null!;
        int slot;

        OutgoingCall() { }

        ServerFunction Function => replica.Class.Functions[slot];

        /// <summary>Gives an argument. One that the server does not take is dropped.</summary>
        public OutgoingCall With<T>(string name, Codec<T> codec, T value)
        {
            int index = Named.Find(Function.Parameters, name), start = given.Size;
            if (index < 0) return this;
            codec.Write(given, Function.Parameters[index].Type, value);
            places[index] = (start, given.Size);
            return this;
        }

        /// <summary>Sends it at the next poll.</summary>
        public void Send() => replica.Client.Calls.Send(replica, slot, Order(), awaited: null);

        /// <summary>Sends it at the next poll. A later poll completes the task.</summary>
        public Task<T> Send<T>(Codec<T> codec)
        {
            string name = $"{replica.ClassName}.{Function.Name}";
            ServerType result = Function.Result
                ?? throw new TroupeException(ErrorCode.Version, $"{name} has no result");
            var awaited = new AwaitedReply<T>(name, result, codec);
            replica.Client.Calls.Send(replica, slot, Order(), awaited);
            return awaited.Task;
        }

        internal static OutgoingCall Begin(Replica replica, string name)
        {
            int slot = Named.Find(replica.Class.Functions, name);
            if (slot < 0) throw new TroupeException(ErrorCode.NotFound, $"{replica.ClassName} has no RPC {name}");
            OutgoingCall call = reused ??= new OutgoingCall();
            (call.replica, call.slot) = (replica, slot);
            call.given.Reset(replica.Client);
            Array.Clear(call.places, 0, ParametersMax);
            return call;
        }

        /// <summary>
        /// The arguments in the server's order. Nil stands for the default of one that was not given.
        /// </summary>
        Writer Order()
        {
            ordered.Reset(replica.Client);
            ordered.BeginArray(Function.Parameters.Length);
            foreach ((int start, int end) in places.AsSpan(0, Function.Parameters.Length))
            {
                if (start == end) ordered.WriteNil();
                else ordered.WritePacked(given.Bytes.AsSpan(start, end - start));
            }
            return ordered;
        }
    }
}
