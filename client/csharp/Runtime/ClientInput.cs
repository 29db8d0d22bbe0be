#nullable enable
using Troupe.Binding;

namespace Troupe
{
    /// <summary>
    /// What the player is doing. It holds until it is changed, and is sent once a server tick; a press shorter than
    /// a tick still arrives. It is ignored before the client has connected, and a named input while there is no pawn.
    /// </summary>
    public sealed class ClientInput
    {
        readonly Flat flat;
        readonly Reader turn = new(replicas: null);

        internal ClientInput(Flat flat) => this.flat = flat;

        /// <summary>Walks this way, in the server's axes. A length of 1 is full speed, and Z is ignored.</summary>
        public void Move(Vec3 direction)
        {
            lock (flat) Check(Native.tr_flat_set_move(flat.Handle, direction.X, direction.Y));
        }

        /// <summary>Looks this way. Roll is ignored.</summary>
        public void Look(Rotation direction)
        {
            lock (flat) Check(Native.tr_flat_set_look(flat.Handle, direction.Yaw, direction.Pitch));
        }

        /// <summary>Holds the jump button, or lets it go.</summary>
        public void Jump(bool held)
        {
            lock (flat) Check(Native.tr_flat_set_jump(flat.Handle, held));
        }

        /// <summary>Holds one of the pawn's InputActions, or lets it go.</summary>
        public void SetAction(string name, bool held)
        {
            lock (flat) Check(Native.tr_flat_set_action(flat.Handle, flat.BorrowCString(name), held));
        }

        /// <summary>Sets one of the pawn's InputAxes, from -1 to 1.</summary>
        public void SetAxis(string name, float value)
        {
            lock (flat) Check(Native.tr_flat_set_axis(flat.Handle, flat.BorrowCString(name), value));
        }

        /// <summary>The player's look, if the server has set it since the last call, as for each new pawn.</summary>
        public bool TryTakeServerLook(out Rotation look)
        {
            lock (flat)
            {
                look = default;
                if (!flat.TakeOutput(Native.tr_flat_take_server_look(flat.Handle), turn)) return false;
                turn.ReadCount();
                (look.Yaw, look.Pitch) = ((float)turn.ReadReal(), (float)turn.ReadReal());
                return true;
            }
        }

        void Check(int status)
        {
            if (status != (int)ErrorCode.State) flat.Check(status);
        }
    }
}
