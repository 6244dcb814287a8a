package browser

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"trawl/internal/weburl"
)

// bystander listens on loopback, and counts the connections and datagrams that reach it.
func bystander(t *testing.T) (tcp, udp string, contacts *atomic.Int64) {
	contacts = new(atomic.Int64)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	socket, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			contacts.Add(1)
			_ = conn.Close()
		}
	}()
	go func() {
		for {
			if _, _, err := socket.ReadFrom(make([]byte, 2048)); err != nil {
				return
			}
			contacts.Add(1000)
		}
	}()
	return listener.Addr().String(), socket.LocalAddr().String(), contacts
}

const waysOut = `
<link rel=preconnect href="http://$TCP"><link rel=prefetch href="http://$TCP/prefetch">
<script type=speculationrules>{"prefetch": [{"urls": ["http://$TCP/a"]}], "prerender": [{"urls": ["http://$TCP/b"]}]}</script>
<iframe src="http://$TCP/frame"></iframe><iframe src="$FILE"></iframe><script src="$FILE"></script>
<script>
const worker = code => URL.createObjectURL(new Blob([code], {type: "text/javascript"}));
const ways = [
	() => fetch("http://$TCP/fetch", {keepalive: true}),
	() => fetch("$FILE").then(r => r.text()).then(show),
	() => navigator.sendBeacon("http://$TCP/beacon"),
	() => open("http://$TCP/popup"),
	() => new EventSource("http://$TCP/events"),
	() => new Promise(done => new WebSocket("ws://$TCP/").onclose = done),
	() => new WebTransport("https://$UDP/").ready,
	() => new Worker(worker('new WebSocket("ws://$TCP/worker")')),
	() => new SharedWorker(worker('fetch("http://$TCP/shared")')),
	() => navigator.serviceWorker.register("/service.js"),
	async () => {
		const peer = new RTCPeerConnection({iceServers: [{urls: ["stun:$UDP", "turn:$TCP?transport=tcp"], username: "u", credential: "c"}]});
		peer.createDataChannel("");
		await peer.setLocalDescription();
		await new Promise(done => peer.onicegatheringstatechange = () => peer.iceGatheringState === "complete" && done());
	},
];
addEventListener("pagehide", () => fetch("http://$TCP/farewell", {keepalive: true}));
const after = ms => new Promise(done => setTimeout(done, ms));
Promise.race([Promise.allSettled(ways.map(async way => way())), after(5000)]).then(() => after(1000)).then(() => show("tried " + ways.length));
</script>`

func TestChromiumHasNoNetwork(t *testing.T) {
	t.Parallel()
	tcp, udp, contacts := bystander(t)
	file := filepath.Join(t.TempDir(), "local.js")
	if err := os.WriteFile(file, []byte(`show("from the disk")`), 0o600); err != nil {
		t.Fatal(err)
	}
	b, s := newBrowser(t), &site{files: map[string]string{"/service.js": `fetch("http://` + tcp + `/service")`}}
	p := s.page("", show+strings.NewReplacer("$TCP", tcp, "$UDP", udp, "$FILE", "file://"+filepath.ToSlash(file)).Replace(waysOut))
	// Chromium itself holds nothing back from a page on loopback.
	p.URL, p.WaitFor = weburl.Stored("http://"+tcp+"/"), "p"
	dom, err := b.Render(t.Context(), p)
	if err != nil || !strings.Contains(string(dom), "<p>tried 11</p>") || strings.Contains(string(dom), "from the disk") {
		t.Errorf("got %s, %v", dom, err)
	}
	b.Close()
	if n := contacts.Load(); n != 0 {
		t.Errorf("Chromium made %d connections and sent %d datagrams of its own", n%1000, n/1000)
	}
}
