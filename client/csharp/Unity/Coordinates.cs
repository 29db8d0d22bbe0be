#nullable enable
using UnityEngine;

namespace Troupe.Unity
{
    /// <summary>
    /// Converts between the server's axes and Unity's. The server's (x, y, z) is Unity's (-x, z, -y), so a level that
    /// both import from one glTF file lines up. An actor faces along its own +X, and its instance along its own +Z.
    /// </summary>
    public static class Coordinates
    {
        /// <summary>Unity's yaw for facing along the server's +X.</summary>
        const float ForwardYaw = -90;

        /// <summary>A location, a direction or a velocity.</summary>
        public static Vector3 ToUnity(this Vec3 vector) => new(-vector.X, vector.Z, -vector.Y);

        /// <summary>A location, a direction or a velocity.</summary>
        public static Vec3 ToTroupe(this Vector3 vector) => new(-vector.x, -vector.z, vector.y);

        /// <summary>Both roll first, then pitch, then yaw, but each angle turns the other way.</summary>
        public static Quaternion ToUnity(this Rotation rotation) =>
            Quaternion.Euler(-rotation.Pitch, ForwardYaw - rotation.Yaw, -rotation.Roll);

        /// <summary>Each angle is from -180 to 180.</summary>
        public static Rotation ToTroupe(this Quaternion rotation)
        {
            Vector3 angles = rotation.eulerAngles;
            return new Rotation(Mathf.DeltaAngle(angles.x, 0), Mathf.DeltaAngle(angles.y, ForwardYaw),
                Mathf.DeltaAngle(angles.z, 0));
        }

        /// <summary>A scale is along an object's own axes.</summary>
        public static Vector3 ToUnityScale(this Vec3 scale) => new(scale.Y, scale.Z, scale.X);
    }
}
