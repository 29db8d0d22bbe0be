#nullable enable
using System;
using System.Collections.Generic;
using Troupe.Binding;

// A poll's events are gone through three times. The first makes the new replicas, since a reference may come before
// its target's spawn. The second applies every change. Only the third runs the program's handlers, so they never see
// half of an update.
namespace Troupe
{
    public sealed partial class Client
    {
        /// <summary>tr_flat_event, in troupe/flat.h.</summary>
        enum EventKind
        {
            Datagram, NeedToken, State, Schema, Type, Class, Player, Spawn, Update, Role, Remove, Call, Reply,
        }

        readonly List<(EventKind Kind, int Fields)> batch = new();
        readonly List<Replica> departed = new();
        Schema schema = new();

        void TakeEvents()
        {
            batch.Clear();
            if (!flat.TakeOutput(Native.tr_flat_take_events(flat.Handle), events)) return;
            while (!events.IsAtEnd)
            {
                int fieldCount = events.ReadCount() - 1;
                batch.Add(((EventKind)events.ReadIndex(), events.Position));
                events.Skip(fieldCount);
            }
            for (int i = 0; i < batch.Count; i++) Prepare(Open(i));
            for (int i = 0; i < batch.Count; i++) Apply(Open(i));
        }

        void RunHandlers()
        {
            for (int i = 0; i < batch.Count && !flat.IsDisposed; i++)
            {
                try
                {
                    Notify(Open(i));
                }
                catch (Exception failure)
                {
                    Report(failure);
                }
            }
            foreach (Replica replica in departed) replicas.Forget(replica);
            departed.Clear();
        }

        EventKind Open(int index)
        {
            events.Position = batch[index].Fields;
            return batch[index].Kind;
        }

        Replica? ReadReplica() => replicas.Resolve(events.ReadHandle());

        void Prepare(EventKind kind)
        {
            switch (kind)
            {
                case EventKind.Schema: schema = new Schema(); break;
                case EventKind.Type: schema.ReadType(events); break;
                case EventKind.Class: schema.ReadClass(events); break;
                case EventKind.Spawn:
                    uint handle = events.ReadHandle();
                    ServerClass described = schema.ClassAt(events.ReadIndex());
                    Replica replica = CreateNearest(described);
                    replica.Bind(this, handle, described, events.ReadText());
                    replicas.Expect(replica);
                    break;
            }
        }

        /// <summary>Of the class, or else of its nearest ancestor that the generated code has.</summary>
        Replica CreateNearest(ServerClass? described)
        {
            for (; described != null && createReplica != null; described = described.Parent)
            {
                Replica? replica = createReplica(described.Name);
                foreach (string name in described.FormerNames) replica ??= createReplica(name);
                if (replica != null) return replica;
            }
            return new Replica();
        }

        void Apply(EventKind kind)
        {
            switch (kind)
            {
                case EventKind.NeedToken: needsToken = true; break;
                case EventKind.State:
                    SetState(events.ReadName(ifUnknown: State), events.ReadName(ifUnknown: CloseCode.Protocol),
                        events.ReadText());
                    break;
                case EventKind.Player:
                    Id = unchecked((ulong)events.ReadInteger());
                    (Controller, Pawn) = (ReadReplica(), ReadReplica());
                    (PlayerState, GameState) = (ReadReplica(), ReadReplica());
                    AfterPoll(() => ready.TrySetResult(true));
                    break;
                case EventKind.Spawn: ApplySpawn(ReadReplica()!); break;
                case EventKind.Update: ApplyUpdate(ReadReplica()!); break;
                case EventKind.Role: ReadReplica()!.ReadRole(events); break;
                case EventKind.Remove: ApplyRemoval(ReadReplica()!); break;
                case EventKind.Reply: Calls.ReadReply(events); break;
            }
        }

        void ApplySpawn(Replica replica)
        {
            events.Skip(2); // its class and its id
            replica.ReadRole(events);
            int count = events.ReadCount();
            for (int i = 0; i < count; i++) replica.ReadProperty(events, i, isChange: false);
            replicas.Add(replica);
        }

        void ApplyUpdate(Replica replica)
        {
            for (int left = events.ReadCount(); left > 0; left -= 2)
            {
                replica.ReadProperty(events, events.ReadIndex(), isChange: true);
            }
        }

        void ApplyRemoval(Replica replica)
        {
            replicas.Remove(replica);
            departed.Add(replica);
            if (Controller == replica) Controller = null;
            if (Pawn == replica) Pawn = null;
            if (PlayerState == replica) PlayerState = null;
            if (GameState == replica) GameState = null;
        }

        void Notify(EventKind kind)
        {
            switch (kind)
            {
                case EventKind.State: StateChanged?.Invoke(events.ReadName(ifUnknown: State)); break;
                case EventKind.Player: PlayerChanged?.Invoke(); break;
                case EventKind.Spawn: NotifySpawn(ReadReplica()!); break;
                case EventKind.Update: NotifyUpdate(ReadReplica()!); break;
                case EventKind.Role: ReadReplica()!.NotifyRole(); break;
                case EventKind.Remove: NotifyRemoval(ReadReplica()!); break;
                case EventKind.Call: Calls.Dispatch(ReadReplica()!, events); break;
            }
        }

        /// <summary>
        /// Each handler runs whatever the others throw, since one that missed a spawn never recovers.
        /// </summary>
        void NotifySpawn(Replica replica)
        {
            replica.IsAnnounced = true;
            foreach (Action<Replica> handler in Spawned?.GetInvocationList() ?? Array.Empty<Delegate>())
            {
                Guard(() => handler(replica));
            }
        }

        void NotifyUpdate(Replica replica)
        {
            for (int left = events.ReadCount(); left > 0; left -= 2)
            {
                int index = events.ReadIndex();
                events.Skip();
                try
                {
                    replica.NotifyProperty(index);
                }
                catch (Exception failure)
                {
                    Report(failure);
                }
            }
        }

        void NotifyRemoval(Replica replica)
        {
            RemovalReason reason = events.ReadName(ifUnknown: RemovalReason.Destroyed);
            Guard(() => replica.NotifyRemoval(reason));
            Removed?.Invoke(replica, reason);
        }

        void Guard(Action handler)
        {
            try
            {
                handler();
            }
            catch (Exception failure)
            {
                Report(failure);
            }
        }
    }
}
