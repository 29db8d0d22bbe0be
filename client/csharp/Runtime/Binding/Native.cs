#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Troupe.Binding
{
    /// <summary>The functions of troupe/flat.h. None calls back or takes a struct, so IL2CPP needs no help.</summary>
    internal static class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        const string Library = "__Internal";
#else
        const string Library = "troupe-client";
#endif
        const CallingConvention C = CallingConvention.Cdecl;
        const UnmanagedType Bool = UnmanagedType.U1;

        [DllImport(Library, CallingConvention = C)]
        public static extern FlatHandle tr_flat_create(uint rejoinMs, [MarshalAs(Bool)] bool predict);

        [DllImport(Library, CallingConvention = C)]
        public static extern void tr_flat_destroy(IntPtr flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_error_status(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr tr_flat_error(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_add_step(FlatHandle flat, IntPtr step);

        [DllImport(Library, CallingConvention = C)]
        public static extern uint tr_flat_local_token(FlatHandle flat, byte[] dataDir, ulong clientId, byte[]? name,
            byte[]? world);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_connect(FlatHandle flat, byte[] token, uint size);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_poll(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_use_mesh_folder(FlatHandle flat, byte[] folder);

        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr tr_flat_output(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern uint tr_flat_take_events(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern uint tr_flat_stats(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern uint tr_flat_predicted(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern uint tr_flat_predicted_spawns(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern uint tr_flat_take_server_look(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern uint tr_flat_render_value(FlatHandle flat, uint handle, uint property);

        [DllImport(Library, CallingConvention = C)]
        [return: MarshalAs(Bool)]
        public static extern bool tr_flat_render_transform(FlatHandle flat, uint handle, [Out] double[] transform);

        [DllImport(Library, CallingConvention = C)]
        public static extern double tr_flat_server_tick(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern double tr_flat_render_tick(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_give_token(FlatHandle flat, byte[] token, uint size);

        [DllImport(Library, CallingConvention = C)]
        public static extern void tr_flat_refuse_token(FlatHandle flat, byte[] reason);

        [DllImport(Library, CallingConvention = C)]
        public static extern void tr_flat_close(FlatHandle flat);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_call(FlatHandle flat, uint handle, uint function, byte[] args, uint size,
            uint tag);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_reply(FlatHandle flat, uint number, int status, byte[] result, uint size);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_set_move(FlatHandle flat, double x, double y);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_set_look(FlatHandle flat, double yaw, double pitch);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_set_jump(FlatHandle flat, [MarshalAs(Bool)] bool held);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_set_action(FlatHandle flat, byte[] name, [MarshalAs(Bool)] bool held);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_set_axis(FlatHandle flat, byte[] name, double value);

        [DllImport(Library, CallingConvention = C)]
        public static extern uint tr_flat_predict_spawn(FlatHandle flat, byte[] className, double x, double y, double z,
            double yaw, double pitch, double speed, double gravity, double radius);

        [DllImport(Library, CallingConvention = C)]
        public static extern uint tr_flat_spawn_handle(FlatHandle flat, uint handle);

        [DllImport(Library, CallingConvention = C)]
        public static extern int tr_flat_set_conditions(FlatHandle flat, double lossPercent, double latencyMs,
            double jitterMs, uint seed);
    }
}
