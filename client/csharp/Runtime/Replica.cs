#nullable enable
using System;
using System.Collections.Generic;
using Troupe.Binding;

namespace Troupe
{
    /// <summary>Who moves a replica.</summary>
    public enum ReplicaRole
    {
        /// <summary>The server, or another player.</summary>
        Simulated,
        /// <summary>This player's input.</summary>
        Autonomous,
    }

    /// <summary>Why a replica went.</summary>
    public enum RemovalReason
    {
        /// <summary>The server destroyed it.</summary>
        Destroyed,
        /// <summary>It left the player's view. If it comes back, that is a new replica with the same id.</summary>
        Irrelevant,
        /// <summary>The server let go of it. What becomes of it now is up to the client.</summary>
        TornOff,
        /// <summary>The player moved to another world.</summary>
        LeftWorld,
        /// <summary>The connection was lost, and the client is rejoining.</summary>
        Disconnected,
    }

    /// <summary>Hears of a property's new value, and of the one before it.</summary>
    public delegate void ChangeHandler<in T>(T value, T old);

    /// <summary>
    /// The client's copy of an actor or a component. troupe-gen writes a subclass for each of the game's classes.
    /// Once it is removed, its properties keep their last values, and its RPCs throw.
    /// </summary>
    public class Replica
    {
        readonly List<PropertySlot> slots = new();
        Client? client;
        ServerClass? serverClass;

        /// <summary>It has gone. References to it are null by now.</summary>
        public event Action<RemovalReason>? Removed;

        /// <summary>Its <see cref="Role"/> or <see cref="IsOwned"/> changed.</summary>
        public event Action? RoleChanged;

        /// <summary>The client that holds it.</summary>
        public Client Client => client ?? throw NotOfAClient();

        /// <summary>The name that every client and the admin API know it by.</summary>
        public string Id { get; private set; } = "";

        /// <summary>Its class on the server, which may be a subclass that the generated code does not have.</summary>
        public string ClassName => Class.Name;

        /// <summary>Who moves it.</summary>
        public ReplicaRole Role { get; private set; }

        /// <summary>Whether this player may call its Server RPCs, and sees its owner-only properties.</summary>
        public bool IsOwned { get; private set; }

        /// <summary>Whether it has gone.</summary>
        public bool IsRemoved { get; internal set; }

        /// <summary>The predicted spawn that it took over from, or null.</summary>
        public PredictedSpawn? PredictedSpawn { get; internal set; }

        internal uint Handle { get; private set; }

        internal bool IsAnnounced { get; set; }

        internal ServerClass Class => serverClass ?? throw NotOfAClient();

        /// <summary>
        /// Where to draw it, in the world: predicted for the player's pawn, and otherwise interpolated. False if it
        /// has no place, or what it is attached to is absent, or it has gone.
        /// </summary>
        public bool TryGetPlacement(out Placement placement) => Client.TryGetPlacement(this, out placement);

        /// <inheritdoc/>
        public override string ToString() => $"{serverClass?.Name ?? GetType().Name} {Id}";

        /// <summary>Adds a property, by its name in the game's header. For a generated constructor.</summary>
        protected PropertySlot<T> Declare<T>(string name, Codec<T> codec)
        {
            var slot = new PropertySlot<T>(name, codec);
            slots.Add(slot);
            return slot;
        }

        /// <summary>The value of a property marked Interpolate, as it should be drawn.</summary>
        protected T Interpolate<T>(PropertySlot<T> slot)
        {
            int index = Array.IndexOf(Class.Slots!, slots.IndexOf(slot));
            return index < 0 ? slot.Value : Client.Interpolate(this, index, slot);
        }

        /// <summary>Begins a Server RPC.</summary>
        protected OutgoingCall BeginCall(string name) => OutgoingCall.Begin(this, name);

        /// <summary>Runs a Client or NetMulticast RPC, if it is one of this class's.</summary>
        protected virtual void Receive(IncomingCall incoming) { }

        internal void Dispatch(IncomingCall incoming) => Receive(incoming);

        internal void Bind(Client owner, uint handle, ServerClass described, string id)
        {
            (client, Handle, serverClass, Id) = (owner, handle, described, id);
            described.Slots ??= Named.Match(described.Properties, slots.ConvertAll(slot => slot.Name).ToArray());
        }

        internal void ReadRole(Reader reader) => (Role, IsOwned) = ((ReplicaRole)reader.ReadIndex(), reader.ReadBool());

        internal void ReadProperty(Reader reader, int index, bool isChange)
        {
            ServerMember property = Class.Properties[index];
            try
            {
                if (Class.Slots![index] < 0) reader.Skip();
                else slots[Class.Slots[index]].Read(reader, property.Type, isChange);
            }
            catch (TroupeException misfit)
            {
                throw new TroupeException(misfit.Code, $"{ClassName}.{property.Name}: {misfit.Message}");
            }
        }

        internal void NotifyProperty(int index)
        {
            if (Class.Slots![index] >= 0) slots[Class.Slots[index]].Notify();
        }

        internal void NotifyRole() => RoleChanged?.Invoke();

        internal void NotifyRemoval(RemovalReason reason) => Removed?.Invoke(reason);

        static TroupeException NotOfAClient() => new(ErrorCode.Invalid, "only a client can make a replica");
    }
}
