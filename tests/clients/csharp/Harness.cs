using System;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Troupe.Games.Gallery;

namespace Troupe.Tests
{
    /// <summary>Tests CLASS DATA makes that class with a daemon's data folder, and runs its public methods.</summary>
    static class Program
    {
        const BindingFlags Own = BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly;

        static void Main(string[] args)
        {
            Type suite = Type.GetType($"Troupe.Tests.{args[0]}", throwOnError: true)!;
            foreach (MethodInfo test in suite.GetMethods(Own))
            {
                using var fixture = (IDisposable)Activator.CreateInstance(suite, args[1])!;
                test.Invoke(fixture, null);
                Console.WriteLine($"passed: {test.Name}");
            }
        }
    }

    static class Check
    {
        public static void That(bool condition, [CallerLineNumber] int line = 0) => Equal(condition, true, line);

        public static void Equal<T>(T actual, T expected, [CallerLineNumber] int line = 0)
        {
            if (Equals(actual, expected)) return;
            throw new InvalidOperationException($"line {line}: {actual}, not {expected}");
        }

        public static T Throws<T>(Action attempt, [CallerLineNumber] int line = 0) where T : Exception
        {
            try
            {
                attempt();
            }
            catch (T thrown)
            {
                return thrown;
            }
            throw new InvalidOperationException($"line {line}: no {typeof(T).Name}");
        }

        public static void Fails(Action attempt, ErrorCode code, string part, [CallerLineNumber] int line = 0)
        {
            TroupeException thrown = Throws<TroupeException>(attempt, line);
            Equal($"{thrown.Code}: {(thrown.Message.Contains(part) ? part : thrown.Message)}", $"{code}: {part}", line);
        }

        public static ErrorCode CodeOf(Action attempt)
        {
            try
            {
                attempt();
                return ErrorCode.Ok;
            }
            catch (TroupeException thrown)
            {
                return thrown.Code;
            }
        }
    }

    /// <summary>Runs frames until something is so.</summary>
    abstract class Loop : IDisposable
    {
        const int PatienceMs = 45_000, FrameMs = 4;

        public abstract void Dispose();

        public void Until(Func<bool> condition, [CallerLineNumber] int line = 0)
        {
            for (var clock = Stopwatch.StartNew(); !condition(); Frame())
            {
                if (clock.ElapsedMilliseconds > PatienceMs) throw new TimeoutException($"line {line}: gave up waiting");
                Thread.Sleep(FrameMs);
            }
        }

        public void Await(Task task, [CallerLineNumber] int line = 0)
        {
            Until(() => task.IsCompleted, line);
            task.GetAwaiter().GetResult();
        }

        public T Await<T>(Task<T> task, [CallerLineNumber] int line = 0)
        {
            Await((Task)task, line);
            return task.Result;
        }

        protected abstract void Frame();
    }

    /// <summary>A client that has yet to be polled; of the gallery, unless given other types.</summary>
    class Player : Loop
    {
        public Player(string data, ClientOptions? options = null, ulong id = 0, ReplicaFactory? types = null)
            : this(new Client(types ?? GameTypes.Create, LocalTokens.From(data, clientId: id), options)) => Data = data;

        public Player(Client client) => Client = client;

        public string Data { get; } = "";

        public Client Client { get; }

        public Visitor Pawn => (Visitor)Client.Pawn!;

        public Player Join()
        {
            Await(Client.Ready);
            return this;
        }

        public Statue Carve()
        {
            Pawn.Carve();
            Until(() => Pawn.Statue != null);
            return Pawn.Statue!;
        }

        public override void Dispose() => Client.Dispose();

        protected override void Frame() => Client.Poll();
    }
}
