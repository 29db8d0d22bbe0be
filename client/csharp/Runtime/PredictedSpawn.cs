#nullable enable
namespace Troupe
{
    /// <summary>
    /// A projectile that is shown before the server has spawned it. It either becomes a replica, or is refused.
    /// </summary>
    public sealed class PredictedSpawn
    {
        internal PredictedSpawn(uint handle, string className, Placement placement) =>
            (Handle, ClassName, Placement, IsPending) = (handle, className, placement, handle != 0);

        /// <summary>The class that it was predicted as.</summary>
        public string ClassName { get; }

        /// <summary>Whether the server has yet to answer. Until it does, the program draws this itself.</summary>
        public bool IsPending { get; internal set; }

        /// <summary>Where to draw it, while it is pending.</summary>
        public Placement Placement { get; internal set; }

        /// <summary>The server's actor, once that has taken over. It stays null if the server spawned none.</summary>
        public Replica? Replica { get; internal set; }

        internal uint Handle { get; }
    }
}
