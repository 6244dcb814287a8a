//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"
)

// status is what trawl says of a crawl.
type status struct {
	State                                    string
	Found, Queued, Processed, Skipped, Stuck int
	Parked                                   int
	Lag                                      map[string]int
}

func decode[T any](text string) (v T) {
	check(json.Unmarshal([]byte(text), &v))
	return v
}

func (t *trial) listen(host string) net.Listener {
	return must(new(net.ListenConfig).Listen(t.ctx, "tcp", host+":0"))
}

func (t *trial) freeAddress() string {
	l := t.listen("127.0.0.1")
	defer l.Close()
	return l.Addr().String()
}

// request returns the body of an answer that has to have status 200.
func (t *trial) request(method, url string, body []byte) (string, error) {
	r := must(http.NewRequestWithContext(t.ctx, method, url, bytes.NewReader(body)))
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %.300s", method, url, response.Status, text)
	}
	return string(text), err
}

func (t *trial) get(url string) string { return must(t.request(http.MethodGet, url, nil)) }

// awaitURL waits until a process answers at a URL.
func (t *trial) awaitURL(p *process, url string) {
	deadline := time.Now().Add(2 * time.Minute)
	t.await(func() bool {
		p.expectRunning()
		_, err := t.request(http.MethodGet, url, nil)
		if time.Now().After(deadline) {
			check(err)
		}
		return err == nil
	})
}

// serve starts trawl serve, and waits until it is ready. The first to start must have the api role.
func (tr *trawl) serve(args ...string) *process {
	address := tr.t.freeAddress()
	p := tr.start(slices.Concat([]string{"serve", "--listen", address}, args)...)
	tr.t.awaitURL(p, "http://"+address+"/readyz")
	if tr.serving = append(tr.serving, p); tr.address == "" {
		tr.address = address
	}
	return p
}

func (tr *trawl) url(path string) string { return "http://" + tr.address + path }

// await waits until a crawl's status meets a condition.
func (tr *trawl) await(crawl string, holds func(status) bool) {
	tr.t.await(func() bool {
		for _, p := range tr.serving {
			p.expectRunning()
		}
		s := decode[status](tr.t.get(tr.url("/v1/crawls/" + crawl)))
		expect(s.Stuck == 0, "%d URLs of %s are stuck", s.Stuck, crawl)
		return holds(s)
	})
}

// expectProcessed checks that a crawl's iteration has finished with so many pages.
func (tr *trawl) expectProcessed(crawl string, pages int) {
	s := decode[status](tr.run("status", crawl, "--json").output())
	expect(s.State == "finished" && s.Processed == pages && s.Stuck == 0, "%s has %+v, and should have finished %d pages", crawl, s, pages)
}

// send puts a file's URLs on the seeds topic: with kcat on a cluster, and otherwise through the API.
func (tr *trawl) send(crawl, file string) {
	if tr.namespace != "" {
		tr.t.output("kcat", "-P", "-b", tr.t.servers.kafka, "-t", tr.namespace+".seeds", "-k", crawl, "-l", file)
		return
	}
	const batch = 5000
	for urls := range slices.Chunk(slices.Collect(lines(file)), batch) {
		must(tr.t.request(http.MethodPost, tr.url("/v1/crawls/"+crawl+"/seeds"), must(json.Marshal(map[string][]string{"urls": urls}))))
	}
}
