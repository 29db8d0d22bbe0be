#nullable enable
using System;
using System.Collections.Generic;
using Troupe.Binding;

// What to draw. Every answer is as of the last poll.
namespace Troupe
{
    public sealed partial class Client
    {
        readonly List<PredictedSpawn> pendingSpawns = new();
        readonly double[] transform = new double[9];

        /// <summary>Where the server is now: a tick, with a fraction.</summary>
        public double ServerTick
        {
            get { lock (flat) return Native.tr_flat_server_tick(flat.Handle); }
        }

        /// <summary>The earlier moment at which other actors are drawn.</summary>
        public double RenderTick
        {
            get { lock (flat) return Native.tr_flat_render_tick(flat.Handle); }
        }

        /// <summary>
        /// The pawn's motion after the newest input, as for animation. False while it is not predicted.
        /// </summary>
        /// <param name="velocity">Metres a second.</param>
        /// <param name="isGrounded">Whether it stands on something.</param>
        /// <param name="stepState">Gets as much as fits of the state of the game's own movement step.</param>
        public bool TryGetPredictedMotion(out Vec3 velocity, out bool isGrounded, Span<byte> stepState = default)
        {
            lock (flat)
            {
                (velocity, isGrounded) = (default, false);
                if (!flat.TakeOutput(Native.tr_flat_predicted(flat.Handle), answer)) return false;
                answer.ReadCount();
                answer.Skip(); // its location, which TryGetPlacement gives more smoothly
                (velocity, isGrounded) = (answer.ReadVec3(), answer.ReadBool());
                Span<byte> state = answer.ReadBytes();
                state[..Math.Min(state.Length, stepState.Length)].CopyTo(stepState);
                return true;
            }
        }

        /// <summary>
        /// Shows a projectile at once. Call it as you press the action, or make the call, that fires it. It flies the
        /// way that it faces, and stops at the level. The server's actor then takes over without a jump. If the
        /// client cannot predict just now, as while it joins, the spawn is not pending, and the actor comes as usual.
        /// </summary>
        /// <param name="className">Of what the server will spawn, or of an ancestor.</param>
        /// <param name="location">Where it starts.</param>
        /// <param name="facing">Roll is ignored.</param>
        /// <param name="speed">Metres a second.</param>
        /// <param name="gravity">Metres a second squared, downwards.</param>
        /// <param name="radius">Metres.</param>
        public PredictedSpawn PredictSpawn(string className, Vec3 location, Rotation facing, float speed,
            float gravity = 0, float radius = 0)
        {
            lock (flat)
            {
                uint handle = Native.tr_flat_predict_spawn(flat.Handle, flat.BorrowCString(className), location.X,
                    location.Y, location.Z, facing.Yaw, facing.Pitch, speed, gravity, radius);
                var spawn = new PredictedSpawn(handle, className, new Placement(location, facing, new Vec3(1, 1, 1)));
                if (spawn.IsPending) pendingSpawns.Add(spawn);
                else if (flat.LastError() is { Code: not (ErrorCode.State or ErrorCode.Full) } mistake) throw mistake;
                return spawn;
            }
        }

        internal bool TryGetPlacement(Replica replica, out Placement placement)
        {
            lock (flat)
            {
                placement = default;
                if (flat.IsDisposed || !Native.tr_flat_render_transform(flat.Handle, replica.Handle, transform))
                {
                    return false;
                }
                placement = new Placement(TransformPart(0), RotationOf(TransformPart(3)), TransformPart(6));
                return true;
            }
        }

        /// <summary>Where there is nothing to blend, as after a removal, it gives the last value.</summary>
        internal T Interpolate<T>(Replica replica, int index, PropertySlot<T> slot)
        {
            lock (flat)
            {
                uint size = flat.IsDisposed ? 0 : Native.tr_flat_render_value(flat.Handle, replica.Handle, (uint)index);
                ServerType type = replica.Class.Properties[index].Type;
                return flat.TakeOutput(size, answer) ? slot.Codec.Read(answer, type) : slot.Value;
            }
        }

        /// <summary>The native library gives yaw first.</summary>
        static Rotation RotationOf(Vec3 angles) => new(pitch: angles.Y, yaw: angles.X, roll: angles.Z);

        Vec3 TransformPart(int first) =>
            new((float)transform[first], (float)transform[first + 1], (float)transform[first + 2]);

        /// <summary>A spawn that has left the native library's list was either taken over or refused.</summary>
        void UpdatePredictedSpawns()
        {
            if (pendingSpawns.Count == 0) return;
            foreach (PredictedSpawn spawn in pendingSpawns) spawn.IsPending = false;
            bool hasAny = flat.TakeOutput(Native.tr_flat_predicted_spawns(flat.Handle), answer);
            while (hasAny && !answer.IsAtEnd) ReadPendingSpawn();
            foreach (PredictedSpawn spawn in pendingSpawns)
            {
                if (!spawn.IsPending) FindSuccessor(spawn);
            }
            pendingSpawns.RemoveAll(spawn => !spawn.IsPending);
        }

        void ReadPendingSpawn()
        {
            answer.ReadCount();
            uint handle = answer.ReadHandle();
            answer.Skip(); // its class
            Vec3 location = answer.ReadVec3(), angles = answer.ReadVec3();
            foreach (PredictedSpawn spawn in pendingSpawns)
            {
                if (spawn.Handle != handle) continue;
                spawn.IsPending = true;
                spawn.Placement = new Placement(location, RotationOf(angles), spawn.Placement.Scale);
            }
        }

        void FindSuccessor(PredictedSpawn spawn)
        {
            foreach (Replica replica in replicas.Present.Values)
            {
                if (Native.tr_flat_spawn_handle(flat.Handle, replica.Handle) != spawn.Handle) continue;
                (spawn.Replica, replica.PredictedSpawn) = (replica, spawn);
                return;
            }
        }
    }
}
