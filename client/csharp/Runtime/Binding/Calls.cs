#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Troupe.Binding
{
    /// <summary>The RPCs that await a reply, in both directions.</summary>
    internal sealed class Calls
    {
        readonly Client client;
        readonly Flat flat;
        readonly Dictionary<uint, AwaitedReply> awaited = new();
        readonly List<PendingAnswer> answers = new();
        readonly IncomingCall incoming = new();
        readonly Writer writer = new();
        uint lastTag;

        public Calls(Client client, Flat flat) => (this.client, this.flat) = (client, flat);

        public void Send(Replica replica, int slot, Writer arguments, AwaitedReply? awaited)
        {
            lock (flat)
            {
                if (client.State == ClientState.Closed) throw client.ClosedError();
                uint tag = unchecked(++lastTag), size = (uint)arguments.Size;
                flat.Check(Native.tr_flat_call(flat.Handle, replica.Handle, (uint)slot, arguments.Bytes, size, tag));
                if (awaited != null) this.awaited[tag] = awaited;
            }
        }

        public void ReadReply(Reader reader)
        {
            if (!awaited.Remove(reader.ReadHandle(), out AwaitedReply reply)) return;
            ErrorCode code = reader.ReadName(ifUnknown: ErrorCode.Version);
            client.AfterPoll(code == ErrorCode.Ok ? reply.Read(reader) : reply.Fail(code));
        }

        public void FailAll()
        {
            foreach (AwaitedReply reply in awaited.Values) client.AfterPoll(reply.Fail(ErrorCode.Closed));
            awaited.Clear();
            answers.Clear();
        }

        public void Dispatch(Replica replica, Reader reader)
        {
            incoming.Load(replica, reader);
            ErrorCode refusal = ErrorCode.Invalid;
            try
            {
                replica.Dispatch(incoming);
                refusal = ErrorCode.NotFound;
            }
            finally
            {
                if (incoming.Unanswered != 0) Reply(incoming.Unanswered, refusal);
            }
        }

        public void Add(PendingAnswer answer) => answers.Add(answer);

        /// <summary>Handlers' tasks are looked at here, so it does not matter which thread finishes them.</summary>
        public void SendFinishedAnswers()
        {
            for (int i = answers.Count - 1; i >= 0; i--)
            {
                PendingAnswer answer = answers[i];
                if (!answer.IsFinished) continue;
                answers.RemoveAt(i);
                try
                {
                    writer.Reset(client);
                    answer.Write(writer);
                    Reply(answer.Number, ErrorCode.Ok);
                }
                catch (Exception failure)
                {
                    client.Report(failure);
                    Reply(answer.Number, ErrorCode.Invalid);
                }
            }
        }

        /// <summary>The connection that asked may have gone since, and then nobody waits for the reply.</summary>
        void Reply(uint number, ErrorCode code)
        {
            if (client.State == ClientState.Closed) return;
            int status = Native.tr_flat_reply(flat.Handle, number, (int)code, writer.Bytes, (uint)writer.Size);
            if (status != (int)ErrorCode.NotFound) flat.Check(status);
        }
    }

    /// <summary>A Server RPC's task. Each method returns what will complete it.</summary>
    internal abstract class AwaitedReply
    {
        public abstract Action Read(Reader reader);

        public abstract Action Fail(ErrorCode code);
    }

    internal sealed class AwaitedReply<T> : AwaitedReply
    {
        readonly TaskCompletionSource<T> source = new();
        readonly string name;
        readonly ServerType type;
        readonly Codec<T> codec;

        public AwaitedReply(string name, ServerType type, Codec<T> codec) =>
            (this.name, this.type, this.codec) = (name, type, codec);

        public Task<T> Task => source.Task;

        public override Action Read(Reader reader)
        {
            try
            {
                T result = codec.Read(reader, type);
                return () => source.SetResult(result);
            }
            catch (TroupeException misfit)
            {
                return Fail(misfit.Code, misfit.Message);
            }
        }

        public override Action Fail(ErrorCode code) => Fail(code, code switch
        {
            ErrorCode.Closed => "the connection closed first",
            ErrorCode.Denied => "the server refused it",
            ErrorCode.Full => "it was called more often than its RateLimit allows",
            ErrorCode.Invalid => "the server refused its arguments",
            ErrorCode.NotFound => "the server no longer has the actor",
            ErrorCode.Timeout => "no reply came in time",
            _ => code.ToString(),
        });

        Action Fail(ErrorCode code, string cause) =>
            () => source.SetException(new TroupeException(code, $"{name} failed: {cause}"));
    }

    /// <summary>A handler's task, whose result the server is waiting for.</summary>
    internal abstract class PendingAnswer
    {
        protected PendingAnswer(uint number) => Number = number;

        public uint Number { get; }

        public abstract bool IsFinished { get; }

        /// <summary>Throws what the handler threw.</summary>
        public abstract void Write(Writer writer);
    }

    internal sealed class PendingAnswer<T> : PendingAnswer
    {
        readonly ServerType type;
        readonly Codec<T> codec;
        readonly Task<T> task;

        public PendingAnswer(uint number, ServerType type, Codec<T> codec, Task<T> task) : base(number) =>
            (this.type, this.codec, this.task) = (type, codec, task);

        public override bool IsFinished => task.IsCompleted;

        public override void Write(Writer writer) => codec.Write(writer, type, task.GetAwaiter().GetResult());
    }
}
