package notify_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"testing"

	"trawl/internal/notify"
	"trawl/internal/spec"
)

var message = notify.Message{Crawl: "shop", Notices: []string{"first <!channel>", "second"}}

func TestWebhookGetsSlackJSONWithCrawledTextDefused(t *testing.T) {
	texts := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Text string }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			t.Error(err)
		}
		texts <- body.Text
	}))
	defer server.Close()
	t.Setenv("HOOK", server.URL)
	if err := notify.Send(t.Context(), spec.Notify{Webhook: "${HOOK}"}, message); err != nil {
		t.Fatal(err)
	}
	if got, want := <-texts, "trawl shop:\nfirst &lt;!channel&gt;\nsecond"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFailuresAreReportedWithoutTheAddress(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	for _, state := range []string{"redirecting", "closed"} {
		err := notify.Send(t.Context(), spec.Notify{Webhook: server.URL + "/T0KEN"}, message)
		if err == nil || strings.Contains(err.Error(), "T0KEN") {
			t.Errorf("a %s server gave %v", state, err)
		}
		server.Close()
	}
}

// serveMail accepts one client, offers it no TLS, and keeps all that it says.
func serveMail(t *testing.T) (address string, said func() string) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	heard := make(chan string, 100)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for c, reply := textproto.NewConn(conn), "220 ready"; c.PrintfLine("%s", reply) == nil; {
			line, err := c.ReadLine()
			if err != nil {
				return
			}
			heard <- line
			switch reply = "250 ok"; line {
			case "DATA":
				_ = c.PrintfLine("354 go on")
				body, _ := c.ReadDotBytes()
				heard <- string(body)
			case "QUIT":
				reply = "221 bye"
			}
		}
	}()
	return listener.Addr().String(), func() (all string) {
		for len(heard) > 0 {
			all += <-heard + "\n"
		}
		return all
	}
}

func TestMail(t *testing.T) {
	address, said := serveMail(t)
	if err := notify.Send(t.Context(), spec.Notify{SMTP: "smtp://" + address, From: "trawl@a.example", To: []string{"ops@a.example"}}, message); err != nil {
		t.Fatal(err)
	}
	got := said()
	for _, want := range []string{"RCPT TO:<ops@a.example>", "Subject: trawl: shop", "first <!channel>", "second"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func TestMailPasswordIsNeverSentInTheClear(t *testing.T) {
	address, said := serveMail(t)
	err := notify.Send(t.Context(), spec.Notify{SMTP: "smtp://me:hunter2@" + address, From: "trawl@a.example", To: []string{"ops@a.example"}}, message)
	if got := said(); err == nil || strings.Contains(err.Error(), "hunter2") || strings.Contains(got, "AUTH") {
		t.Errorf("error %v after:\n%s", err, got)
	}
}
