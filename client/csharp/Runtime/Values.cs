#nullable enable
using System;
using Troupe.Binding;

#pragma warning disable CS1591, CA1051 // Plain fields, which are only what their names say.
namespace Troupe
{
    /// <summary>Metres, in the server's axes: X is forward, Y is left and Z is up.</summary>
    [Serializable]
    public struct Vec3 : IEquatable<Vec3>
    {
        public float X, Y, Z;

        public Vec3(float x, float y, float z) => (X, Y, Z) = (x, y, z);

        public readonly float Length => MathF.Sqrt(X * X + Y * Y + Z * Z);

        public static Vec3 operator +(Vec3 a, Vec3 b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Vec3 operator -(Vec3 a, Vec3 b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
        public static Vec3 operator *(Vec3 v, float factor) => new(v.X * factor, v.Y * factor, v.Z * factor);
        public static bool operator ==(Vec3 a, Vec3 b) => a.Equals(b);
        public static bool operator !=(Vec3 a, Vec3 b) => !a.Equals(b);
        public readonly bool Equals(Vec3 other) => Codec.Vec3.AreEqual(this, other);
        public override readonly bool Equals(object? obj) => obj is Vec3 other && Equals(other);
        public override readonly int GetHashCode() => Codec.Vec3.HashOf(this);
        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }

    /// <summary>Degrees. Roll about X comes first, then pitch (nose up), then yaw (from X towards Y).</summary>
    [Serializable]
    public struct Rotation : IEquatable<Rotation>
    {
        public float Pitch, Yaw, Roll;

        public Rotation(float pitch, float yaw, float roll) => (Pitch, Yaw, Roll) = (pitch, yaw, roll);

        public static bool operator ==(Rotation a, Rotation b) => a.Equals(b);
        public static bool operator !=(Rotation a, Rotation b) => !a.Equals(b);
        public readonly bool Equals(Rotation other) => Codec.Rotation.AreEqual(this, other);
        public override readonly bool Equals(object? obj) => obj is Rotation other && Equals(other);
        public override readonly int GetHashCode() => Codec.Rotation.HashOf(this);
        public override readonly string ToString() => FormattableString.Invariant($"({Pitch}, {Yaw}, {Roll})");
    }

    /// <summary>A tr_transform: scale, then rotation, then location.</summary>
    [Serializable]
    public struct Placement : IEquatable<Placement>
    {
        public Vec3 Location;
        public Rotation Rotation;
        public Vec3 Scale;

        public Placement(Vec3 location, Rotation rotation, Vec3 scale) =>
            (Location, Rotation, Scale) = (location, rotation, scale);

        public static bool operator ==(Placement a, Placement b) => a.Equals(b);
        public static bool operator !=(Placement a, Placement b) => !a.Equals(b);
        public readonly bool Equals(Placement other) => Codec.Placement.AreEqual(this, other);
        public override readonly bool Equals(object? obj) => obj is Placement other && Equals(other);
        public override readonly int GetHashCode() => Codec.Placement.HashOf(this);
    }

    /// <summary>What a delegate in the game is bound to.</summary>
    public struct BoundFunction : IEquatable<BoundFunction>
    {
        public Replica? Target;
        public string Function;

        public static bool operator ==(BoundFunction a, BoundFunction b) => a.Equals(b);
        public static bool operator !=(BoundFunction a, BoundFunction b) => !a.Equals(b);
        public readonly bool Equals(BoundFunction other) => Codec.BoundFunction.AreEqual(this, other);
        public override readonly bool Equals(object? obj) => obj is BoundFunction other && Equals(other);
        public override readonly int GetHashCode() => Codec.BoundFunction.HashOf(this);
    }
}
