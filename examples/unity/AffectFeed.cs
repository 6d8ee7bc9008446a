// Untried: this has never been compiled or run in Unity.
// Put it on any GameObject. It needs no package, since it reads the monitor's websocket.
using System;
using System.Net.WebSockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using UnityEngine;

public class AffectFeed : MonoBehaviour
{
    [Serializable]
    public class Estimate
    {
        public string kind, state, reason, level, valence_label, arousal_label;
        public double unix;
        // An axis whose label is "unknown" reads 0, which does not mean neutral.
        public float valid_for_s, p_stress, valence, arousal;

        // JsonUtility reads a missing number as 0, so ask this before using one.
        public bool Usable =>
            state == "ok" &&
            DateTimeOffset.UtcNow.ToUnixTimeMilliseconds() / 1000.0 < unix + valid_for_s;
    }

    public string url = "ws://127.0.0.1:8000/ws";
    public Estimate Stress { get; private set; } = new Estimate();
    public Estimate Felt { get; private set; } = new Estimate();
    public Estimate Perceived { get; private set; } = new Estimate();

    CancellationTokenSource stop;

    async void OnEnable()
    {
        stop = new CancellationTokenSource();
        var token = stop.Token;
        while (!token.IsCancellationRequested)
        {
            try { await Listen(token); }
            catch (WebSocketException) { }
            catch (OperationCanceledException) { return; }
            await Task.Delay(1000);
        }
    }

    void OnDisable() => stop.Cancel();

    async Task Listen(CancellationToken token)
    {
        using var socket = new ClientWebSocket();
        await socket.ConnectAsync(new Uri(url), token);
        var buffer = new byte[16384];
        var length = 0;
        while (true)
        {
            var free = new ArraySegment<byte>(buffer, length, buffer.Length - length);
            var part = await socket.ReceiveAsync(free, token);
            if (part.MessageType == WebSocketMessageType.Close) return;
            length += part.Count;
            if (!part.EndOfMessage) continue;
            var message = JsonUtility.FromJson<Estimate>(Encoding.UTF8.GetString(buffer, 0, length));
            length = 0;
            if (message.kind == "stress") Stress = message;
            else if (message.kind == "felt") Felt = message;
            else if (message.kind == "perceived") Perceived = message;
        }
    }
}
