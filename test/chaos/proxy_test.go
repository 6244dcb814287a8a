package chaos

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
)

// A proxy stands between the workers and one server, and passes on its answers a frame at a time.
type proxy struct {
	address  string
	lengthAt int                       // where a frame's header gives the length of the rest
	edit     func(frame []byte) []byte // nil breaks the connection
	wire     sync.RWMutex              // locked while the network is cut
}

func (p *proxy) listen(t *testing.T, server string) {
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { l.Close() })
	p.address = l.Addr().String()
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			go func() {
				defer client.Close()
				if upstream, err := new(net.Dialer).DialContext(t.Context(), "tcp", server); err == nil {
					p.relay(client, upstream)
				}
			}()
		}
	}()
}

func (p *proxy) relay(client, server net.Conn) {
	defer server.Close()
	go func() {
		defer server.Close()
		_, _ = io.Copy(wired{server, p}, client) // either side may hang up
	}()
	for {
		frame := make([]byte, p.lengthAt+4)
		if _, err := io.ReadFull(server, frame); err != nil {
			return
		}
		rest := make([]byte, binary.BigEndian.Uint32(frame[p.lengthAt:]))
		if _, err := io.ReadFull(server, rest); err != nil {
			return
		}
		if frame = p.edit(slices.Concat(frame, rest)); frame == nil {
			return
		}
		if _, err := (wired{client, p}).Write(frame); err != nil {
			return
		}
	}
}

// wired writes when the network is whole. What was sent into a cut arrives after it, as with TCP.
type wired struct {
	io.Writer
	proxy *proxy
}

func (w wired) Write(b []byte) (int, error) {
	w.proxy.wire.RLock()
	defer w.proxy.wire.RUnlock()
	return w.Writer.Write(b)
}

// kafkaProxy puts its own address wherever the broker gives its, or clients would go round it.
func kafkaProxy(t *testing.T, broker string) *proxy {
	encode := func(address string) []byte {
		a := netip.MustParseAddrPort(address)
		return binary.BigEndian.AppendUint32([]byte(a.Addr().String()), uint32(a.Port()))
	}
	p := new(proxy)
	p.edit = func(frame []byte) []byte { return bytes.ReplaceAll(frame, encode(broker), encode(p.address)) }
	p.listen(t, broker)
	return p
}

// The frames are those of version 4 of Cassandra's protocol.
const cqlOpcodeAt, cqlLengthAt = 4, 5

// cassandraProxy calls applied, unless that is nil, with each answer that says a conditional write applied.
func cassandraProxy(t *testing.T, node string, applied func(frame []byte) []byte) *proxy {
	const rowOfTrue = "[applied]\x00\x04" + "\x00\x00\x00\x01" + "\x00\x00\x00\x01\x01" // a boolean column, one row, one byte
	p := &proxy{lengthAt: cqlLengthAt, edit: func(frame []byte) []byte {
		if applied != nil && bytes.HasSuffix(frame, []byte(rowOfTrue)) {
			return applied(frame)
		}
		return frame
	}}
	p.listen(t, node)
	return p
}

// writeTimeout returns, in place of an answer, the error that a coordinator sends when a Paxos round takes too long.
func writeTimeout(answer []byte) []byte {
	const body = "\x00\x00\x11\x00" + "\x00\x09timed out" + "\x00\x09" + "\x00\x00\x00\x00" + "\x00\x00\x00\x01" + "\x00\x03CAS"
	frame := answer[:cqlLengthAt]
	frame[1], frame[cqlOpcodeAt] = 0, 0 // no flags; ERROR
	return append(binary.BigEndian.AppendUint32(frame, uint32(len(body))), body...)
}
