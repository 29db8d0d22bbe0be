#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Troupe.Binding
{
    /// <summary>A tr_flat. Passing one that has been disposed throws, so freed memory is never reached.</summary>
    internal sealed class FlatHandle : SafeHandle
    {
        public FlatHandle() : base(IntPtr.Zero, ownsHandle: true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            Native.tr_flat_destroy(handle);
            return true;
        }
    }

    /// <summary>A native client, and the buffers that cross to it. It belongs to whichever thread locks this.</summary>
    internal sealed class Flat : IDisposable
    {
        byte[] text = new byte[64];

        public Flat(uint rejoinMs, bool predict) => Handle = Native.tr_flat_create(rejoinMs, predict);

        public FlatHandle Handle { get; }

        public bool IsDisposed => Handle.IsClosed;

        public void Dispose() => Handle.Dispose();

        public TroupeException LastError() => new TroupeException(
            (ErrorCode)Native.tr_flat_error_status(Handle), Marshal.PtrToStringUTF8(Native.tr_flat_error(Handle)));

        public void Check(int status)
        {
            if (status != 0) throw LastError();
        }

        /// <summary>Copies the output of the call that returned this size. False if there is none.</summary>
        public bool TakeOutput(uint size, Reader reader)
        {
            if (size > 0) Marshal.Copy(Native.tr_flat_output(Handle), reader.Reset((int)size), 0, (int)size);
            return size > 0;
        }

        /// <summary>A C string, in a buffer that the next call reuses.</summary>
        public byte[] BorrowCString(string value)
        {
            int capacity = Encoding.UTF8.GetMaxByteCount(Checked(value).Length) + 1;
            if (text.Length < capacity) text = new byte[capacity];
            text[Encoding.UTF8.GetBytes(value, 0, value.Length, text, 0)] = 0;
            return text;
        }

        public static byte[] CString(string value) => Encoding.UTF8.GetBytes(Checked(value) + "\0");

        static string Checked(string value)
        {
            if (value == null) throw new ArgumentNullException(nameof(value));
            return value.Contains('\0') ? throw new TroupeException(ErrorCode.Invalid, "a name holds a NUL") : value;
        }
    }
}
