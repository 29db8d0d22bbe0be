#nullable enable
using System;

namespace Troupe
{
    /// <summary>What went wrong, for a program. The numbers are those of tr_status.</summary>
    public enum ErrorCode
    {
        /// <summary>Nothing.</summary>
        Ok,
        /// <summary>Malformed, or makes no sense.</summary>
        Invalid,
        /// <summary>A value of the wrong type.</summary>
        Type,
        /// <summary>A value outside its bounds.</summary>
        Range,
        /// <summary>An unknown name, or a replica that has been removed.</summary>
        NotFound,
        /// <summary>It is there already.</summary>
        Exists,
        /// <summary>The player does not own the replica, or the game's validation refused the call.</summary>
        Denied,
        /// <summary>Larger than a stated limit. Trying again will not help.</summary>
        Limit,
        /// <summary>Back-pressure, or an RPC's RateLimit. Try again later.</summary>
        Full,
        /// <summary>Not possible now.</summary>
        State,
        /// <summary>No reply came in time.</summary>
        Timeout,
        /// <summary>The connection has ended.</summary>
        Closed,
        /// <summary>The server's game differs too much from the one that the code was generated from.</summary>
        Version,
        /// <summary>A file or a socket failed.</summary>
        IO,
    }

    /// <summary>A failure of this library. Its message is for a person, and may quote the server.</summary>
    public sealed class TroupeException : Exception
    {
        internal TroupeException(ErrorCode code, string message) : base(message) => Code = code;

        /// <summary>The kind of failure.</summary>
        public ErrorCode Code { get; }
    }
}
