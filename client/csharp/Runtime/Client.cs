#nullable enable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.ExceptionServices;
using System.Threading.Tasks;
using Troupe.Binding;

namespace Troupe
{
    /// <summary>How far a client has got.</summary>
    public enum ClientState
    {
        /// <summary>It waits for its first token, or for the handshake.</summary>
        Connecting,
        /// <summary>It is connected, and waits for the player's own objects.</summary>
        Joining,
        /// <summary>It is playing.</summary>
        Ready,
        /// <summary>It lost its connection, and waits for a new token.</summary>
        Rejoining,
        /// <summary>It has ended for good. Its replicas stay readable, as they last were.</summary>
        Closed,
    }

    /// <summary>Why a connection ended.</summary>
    public enum CloseCode
    {
        /// <summary>The program closed it.</summary>
        Left,
        /// <summary>The server could not be reached, or went silent.</summary>
        Timeout,
        /// <summary>The server stopped.</summary>
        Shutdown,
        /// <summary>There was no token, or the server would not let the player in.</summary>
        Refused,
        /// <summary>The game or an operator put the player out.</summary>
        Kicked,
        /// <summary>The same player connected from elsewhere.</summary>
        Replaced,
        /// <summary>One side broke the protocol.</summary>
        Protocol,
        /// <summary>The server's protocol or types do not fit the client's.</summary>
        Version,
        /// <summary>One side could not keep up.</summary>
        Overloaded,
    }

    /// <summary>
    /// A connection to a Troupe server, driven from the game's own loop: call <see cref="Poll"/> each frame. It
    /// starts no thread, and never blocks. Replicas change, events are raised and tasks complete only within Poll.
    /// </summary>
    public sealed partial class Client : IDisposable
    {
        readonly ReplicaFactory? createReplica;
        readonly TokenSource getToken;
        readonly ClientOptions options;
        readonly Flat flat;
        readonly ReplicaTable replicas = new();
        readonly Reader events, answer;
        readonly TaskCompletionSource<bool> ready = new();
        readonly ConcurrentQueue<Action> completions = new();
        List<Exception>? failures;
        Task<string>? awaitedToken;
        bool needsToken = true, hasStarted, isPolling, wantsToClose;

        /// <summary>It connects at the first poll, so subscribe before that to hear everything.</summary>
        /// <param name="types">GameTypes.Create, from troupe-gen. With null, every replica is a plain one.</param>
        /// <param name="tokens">Gives the first token, and one for each rejoin.</param>
        /// <param name="options">The defaults, unless given.</param>
        public Client(ReplicaFactory? types, TokenSource tokens, ClientOptions? options = null)
        {
            createReplica = types;
            getToken = tokens ?? throw new ArgumentNullException(nameof(tokens));
            this.options = options ?? new ClientOptions();
            flat = new Flat(this.options.RejoinMs, this.options.Predict);
            foreach (IntPtr step in this.options.Steps) flat.Check(Native.tr_flat_add_step(flat.Handle, step));
            (events, answer) = (new Reader(replicas), new Reader(replicas));
            Input = new ClientInput(flat);
            Calls = new Calls(this, flat);
        }

        /// <summary>A replica came into view, with all of its state.</summary>
        public event Action<Replica>? Spawned;

        /// <summary>A replica went.</summary>
        public event Action<Replica, RemovalReason>? Removed;

        /// <summary>The player's own objects came or changed: a new pawn, or none, or another world.</summary>
        public event Action? PlayerChanged;

        /// <summary>The client moved on to this state.</summary>
        public event Action<ClientState>? StateChanged;

        /// <summary>
        /// Completes when the player's own objects are first here, or fails if the client closes first.
        /// </summary>
        public Task Ready => ready.Task;

        /// <summary>How far it has got.</summary>
        public ClientState State { get; private set; }

        /// <summary>Why the last connection ended, if one has.</summary>
        public CloseCode CloseCode { get; private set; }

        /// <summary>The same as one line for the player, or "". It may quote the server.</summary>
        public string CloseReason { get; private set; } = "";

        /// <summary>The client id in its token, once it is ready.</summary>
        public ulong Id { get; private set; }

        /// <summary>The player's controller, or null.</summary>
        public Replica? Controller { get; private set; }

        /// <summary>The player's pawn, or null.</summary>
        public Replica? Pawn { get; private set; }

        /// <summary>What everyone knows of the player, or null.</summary>
        public Replica? PlayerState { get; private set; }

        /// <summary>What everyone knows of the match, or null.</summary>
        public Replica? GameState { get; private set; }

        /// <summary>What the player is doing.</summary>
        public ClientInput Input { get; }

        /// <summary>Its figures now.</summary>
        public ClientStats Stats
        {
            get
            {
                lock (flat) return flat.TakeOutput(Native.tr_flat_stats(flat.Handle), answer) ? new(answer) : default;
            }
        }

        internal Calls Calls { get; }

        /// <summary>The replicas of a class and its subclasses that are here now.</summary>
        public ReplicaEnumerator<T> All<T>() where T : Replica => new(replicas.Present);

        /// <summary>The replica that has this id, or null.</summary>
        public Replica? Find(string id) => replicas.Present.TryGetValue(id, out Replica found) ? found : null;

        /// <summary>
        /// Runs the handler for each replica of a class: those that are here now, and each that spawns.
        /// </summary>
        /// <returns>What to take from <see cref="Spawned"/> to stop that.</returns>
        public Action<Replica> Each<T>(Action<T> handler) where T : Replica
        {
            foreach (T replica in All<T>().Where(replica => replica.IsAnnounced).ToList()) handler(replica);
            Action<Replica> onSpawn = replica =>
            {
                if (replica is T typed) handler(typed);
            };
            Spawned += onSpawn;
            return onSpawn;
        }

        /// <summary>The name of a server class's parent, or null if it has none or is not known.</summary>
        public string? ParentClassOf(string className) => schema.FindClass(className)?.Parent?.Name;

        /// <summary>
        /// Receives, raises events, completes tasks, and sends what is due. Call it at least once a server tick.
        /// If a handler throws, the other events are still raised, and then this throws the same.
        /// </summary>
        public void Poll()
        {
            List<Exception>? thrown;
            lock (flat)
            {
                if (isPolling) throw new TroupeException(ErrorCode.State, "one of its own handlers called Poll");
                isPolling = true;
                try
                {
                    if (State != ClientState.Closed) Advance();
                }
                finally
                {
                    isPolling = false;
                }
                (thrown, failures) = (failures, null);
            }
            CompleteTasks();
            if (thrown?.Count == 1) ExceptionDispatchInfo.Throw(thrown[0]);
            if (thrown != null) throw new AggregateException(thrown);
        }

        /// <summary>Leaves for good, at the next poll.</summary>
        public void Close() => wantsToClose = true;

        /// <summary>Says goodbye at once, and fails the tasks that still wait. It raises no events.</summary>
        public void Dispose()
        {
            lock (flat)
            {
                if (State != ClientState.Closed) SetState(ClientState.Closed, CloseCode.Left, "it was disposed");
                flat.Dispose();
            }
            CompleteTasks();
        }

        internal TroupeException ClosedError() => new(ErrorCode.Closed, $"the client is closed: {CloseReason}");

        /// <summary>What awaits a task runs as it completes, and should be as free as any code outside Poll.</summary>
        internal void AfterPoll(Action completion) => completions.Enqueue(completion);

        internal void Report(Exception failure) => (failures ??= new List<Exception>()).Add(failure);

        void CompleteTasks()
        {
            while (completions.TryDequeue(out Action complete)) complete();
        }

        void Advance()
        {
            if (wantsToClose && !hasStarted) Abort(CloseCode.Left, "left");
            else FetchToken();
            if (!hasStarted || State == ClientState.Closed) return;

            if (wantsToClose) Native.tr_flat_close(flat.Handle);
            Calls.SendFinishedAnswers();
            flat.Check(Native.tr_flat_poll(flat.Handle));
            try
            {
                TakeEvents();
            }
            catch (TroupeException misfit)
            {
                Abort(CloseCode.Version, misfit.Message);
                return;
            }
            UpdatePredictedSpawns();
            RunHandlers();
        }

        /// <summary>
        /// A failure ends a client that has never connected. After that, the native library asks again.
        /// </summary>
        void FetchToken()
        {
            try
            {
                if (needsToken)
                {
                    needsToken = false;
                    awaitedToken = getToken() ?? throw new TroupeException(ErrorCode.Invalid, "the source gave null");
                }
                if (awaitedToken is not { IsCompleted: true } finished) return;
                awaitedToken = null;
                UseToken(Flat.CString(finished.GetAwaiter().GetResult()));
            }
            catch (Exception failure)
            {
                if (State == ClientState.Closed) return;
                string cause = failure.Message.Replace('\0', ' ');
                if (hasStarted) Native.tr_flat_refuse_token(flat.Handle, Flat.CString(cause));
                else Abort(CloseCode.Refused, $"cannot connect: {cause}");
            }
        }

        void UseToken(byte[] token)
        {
            uint size = (uint)token.Length - 1;
            if (hasStarted)
            {
                flat.Check(Native.tr_flat_give_token(flat.Handle, token, size));
                return;
            }
            flat.Check(Native.tr_flat_connect(flat.Handle, token, size));
            flat.Check(Native.tr_flat_set_conditions(flat.Handle, options.LossPercent, options.LatencyMs,
                options.JitterMs, seed: 1));
            if (options.MeshFolder != null)
            {
                flat.Check(Native.tr_flat_use_mesh_folder(flat.Handle, Flat.CString(options.MeshFolder)));
            }
            hasStarted = true;
        }

        void SetState(ClientState state, CloseCode code, string reason)
        {
            (State, CloseCode, CloseReason) = (state, code, reason);
            if (state != ClientState.Closed) return;
            Calls.FailAll();
            pendingSpawns.ForEach(spawn => spawn.IsPending = false);
            pendingSpawns.Clear();
            AfterPoll(() => ready.TrySetException(ClosedError()));
        }

        /// <summary>Closes for a reason of this library's own.</summary>
        void Abort(CloseCode code, string reason)
        {
            Native.tr_flat_close(flat.Handle);
            if (hasStarted) flat.Check(Native.tr_flat_poll(flat.Handle));
            SetState(ClientState.Closed, code, reason);
            Guard(() => StateChanged?.Invoke(ClientState.Closed));
        }
    }
}
