using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Numerics = System.Numerics;

// As much of Unity as the Unity layer and the manual use, following its documented behaviour.
#pragma warning disable CA1710, CA1711, CA1716, CA1720, CA2211 // The names and shapes are Unity's.
namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);

        public static Vector3 Scale(Vector3 a, Vector3 b) => new(a.x * b.x, a.y * b.y, a.z * b.z);
    }

    public struct Quaternion
    {
        const float Radians = MathF.PI / 180;
        Numerics.Quaternion turn;

        /// <summary>Each is from 0 to 360.</summary>
        public readonly Vector3 eulerAngles
        {
            get
            {
                Vector3 right = this * new Vector3(1, 0, 0), up = this * new Vector3(0, 1, 0);
                Vector3 forward = this * new Vector3(0, 0, 1);
                static float Degrees(float angle) => (angle / Radians + 360) % 360;
                return new(Degrees(MathF.Asin(-forward.y)), Degrees(MathF.Atan2(forward.x, forward.z)),
                    Degrees(MathF.Atan2(right.y, up.y)));
            }
        }

        /// <summary>About Z, then X, then Y.</summary>
        public static Quaternion Euler(float x, float y, float z) =>
            new() { turn = Numerics.Quaternion.CreateFromYawPitchRoll(y * Radians, x * Radians, z * Radians) };

        public static Vector3 operator *(Quaternion rotation, Vector3 point)
        {
            var turned = Numerics.Vector3.Transform(new Numerics.Vector3(point.x, point.y, point.z), rotation.turn);
            return new Vector3(turned.X, turned.Y, turned.Z);
        }
    }

    public static class Mathf
    {
        public static float DeltaAngle(float current, float target) => (float)Math.IEEERemainder(target - current, 360);
    }

    /// <summary>One that has been destroyed equals null.</summary>
    public class Object
    {
        public static bool operator ==(Object? a, Object? b) => ReferenceEquals(Living(a), Living(b));

        public static bool operator !=(Object? a, Object? b) => !(a == b);

        public static GameObject Instantiate(GameObject original, Vector3 position, Quaternion rotation,
            Transform parent)
        {
            var copy = new GameObject(original.name + "(Clone)");
            copy.transform.SetPositionAndRotation(position, rotation);
            (copy.transform.localScale, copy.transform.parent) = (original.transform.localScale, parent);
            return copy;
        }

        public static void Destroy(GameObject target)
        {
            target.Send("OnDisable");
            GameObject.Scene.RemoveAll(other => ReferenceEquals(other, target));
        }

        public override bool Equals(object? obj) => this == obj as Object;

        public override int GetHashCode() => 0;

        static Object? Living(Object? target)
        {
            Object? holder = (target as Component)?.gameObject ?? target;
            return GameObject.Scene.Any(other => ReferenceEquals(other, holder)) ? target : null;
        }
    }

    public sealed class GameObject : Object
    {
        readonly List<Component> components = new();

        public GameObject(string name)
        {
            (this.name, transform) = (name, AddComponent<Transform>());
            Scene.Add(this);
        }

        public string name { get; }

        public Transform transform { get; }

        internal static List<GameObject> Scene { get; } = new();

        public T AddComponent<T>() where T : Component, new()
        {
            components.Add(new T { gameObject = this });
            return (T)components.Last();
        }

        public bool TryGetComponent<T>(out T component) where T : Component
        {
            component = components.OfType<T>().FirstOrDefault()!;
            return component is not null;
        }

        /// <summary>Calls a message, such as Update, on each script that has it.</summary>
        internal void Send(string message)
        {
            const BindingFlags Private = BindingFlags.Instance | BindingFlags.NonPublic;
            foreach (Component script in components) script.GetType().GetMethod(message, Private)?.Invoke(script, null);
        }
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; } = null!;

        public Transform transform => gameObject.transform;

        public T GetComponent<T>() where T : Component => gameObject.TryGetComponent(out T found) ? found : null!;
    }

    public sealed class Transform : Component
    {
        public Vector3 position, localScale = new(1, 1, 1);
        public Quaternion rotation;
        public Transform? parent;

        public void SetPositionAndRotation(Vector3 position, Quaternion rotation) =>
            (this.position, this.rotation) = (position, rotation);
    }

    public class MonoBehaviour : Component { }

    public static class Application
    {
        public static bool runInBackground;
    }

    public static class Debug
    {
        internal static List<string> Lines { get; } = new();

        public static void Log(object message) => Lines.Add($"{message}");
    }

    public static class Input
    {
        internal static Dictionary<string, float> Held { get; } = new();

        public static float GetAxis(string name) => Held.GetValueOrDefault(name);

        public static bool GetButton(string name) => GetAxis(name) != 0;
    }

    [AttributeUsage(AttributeTargets.Class)]
    public sealed class DisallowMultipleComponent : Attribute { }

    [AttributeUsage(AttributeTargets.Class)]
    public sealed class DefaultExecutionOrder : Attribute
    {
        public DefaultExecutionOrder(int order) => this.order = order;

        public int order { get; }
    }
}
