#nullable enable
using UnityEngine;

namespace Troupe.Unity
{
    /// <summary>
    /// Ties a prefab's instance to its replica. <see cref="TroupeWorld"/> adds one to each instance, after Awake and
    /// before Start.
    /// </summary>
    [DisallowMultipleComponent]
    public sealed class ReplicaView : MonoBehaviour
    {
        /// <summary>Null only for a predicted spawn that the server has yet to confirm.</summary>
        public Replica? Replica { get; internal set; }

        internal Vector3 PrefabScale { get; set; }

        internal void Place(Placement placement)
        {
            transform.SetPositionAndRotation(placement.Location.ToUnity(), placement.Rotation.ToUnity());
            transform.localScale = Vector3.Scale(PrefabScale, placement.Scale.ToUnityScale());
        }
    }
}
