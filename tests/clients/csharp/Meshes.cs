using System.IO;

namespace Troupe.Tests
{
    /// <summary>Against a game whose level has meshes.</summary>
    sealed class Meshes : Player
    {
        public Meshes(string data) : base(data, new ClientOptions { MeshFolder = data }) { }

        public void ASecondClientFindsThemInTheFolder()
        {
            Join().Until(() => Client.Stats.FetchedMeshes > 0 && Client.Stats.WaitingShapes == 0);
            Check.Equal(Directory.GetFiles(Data, "*.mesh").Length, Client.Stats.FetchedMeshes);

            using Player second = new Player(Data, new ClientOptions { MeshFolder = Data }).Join();
            second.Until(() => second.Client.Stats is { PredictedTicks: > 10, WaitingShapes: 0 });
            Check.Equal(second.Client.Stats.FetchedMeshes, 0);
        }
    }
}
