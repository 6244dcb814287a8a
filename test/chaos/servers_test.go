package chaos

import (
	"sync"
	"testing"
	"time"

	"trawl/internal/clustertest"
	"trawl/topics/kafka"
)

// loseAnswers returns a fleet that never hears that one in eight of its conditional writes applied.
// Most of them time out at the server, some break the connection, and with silence, the first times out at the client.
func loseAnswers(t *testing.T, silence bool) *fleet {
	var (
		mu     sync.Mutex
		lost   int
		random = newRandom(t)
		direct = testServers(t)
	)
	p := cassandraProxy(t, direct.cassandra[0], func(answer []byte) []byte {
		mu.Lock()
		defer mu.Unlock()
		if random.IntN(8) > 0 {
			return answer
		}
		switch lost++; {
		case silence && lost == 10:
			return []byte{}
		case lost%20 == 5:
			return nil
		}
		return writeTimeout(answer)
	})
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if t.Logf("%d writes applied and were reported as failed", lost); lost == 0 {
			t.Error("the proxy saw no conditional write")
		}
	})
	return newFleet(t, direct, servers{direct.kafka, []string{p.address}})
}

func lostAnswers(t *testing.T) {
	f := loseAnswers(t, true)
	f.begin(aFetcher, theOthers, theOthers)
	f.awaitProgress(60)
	for range 3 { // so that leases change hands too
		f.add(aFetcher)
		f.awaitServing()
		f.awaitProgress(30)
		f.retire(f.pick(aFetcher))
	}
	f.finish(licence{})
}

func (f *fleet) deleteTopics() {
	bus, err := kafka.Open(f.t.Context(), kafka.Config{Brokers: clustertest.Kafka(f.t), Namespace: f.Namespace, Log: quiet})
	must(f.t, err)
	defer bus.Close()
	must(f.t, bus.DeleteTopics(f.t.Context()))
}

func deleteTopics(t *testing.T) {
	f := plainFleet(t)
	f.begin(aFetcher, aFetcher, theOthers)
	for range 5 {
		f.deleteTopics()
		f.awaitProgress(15)
	}
	f.finish(licence{})
}

// medley is the cluster trials in brief: answers are lost throughout, the topics are deleted, and every service is killed.
func medley(t *testing.T) {
	f := loseAnswers(t, false)
	f.begin(aFetcher, theOthers)
	f.deleteTopics()
	f.awaitProgress(3)
	f.kill(f.pick(aFetcher))
	f.kill(f.pick("parser"))
	f.finish(licence{})
}

// survive crawls through one outage.
func survive(t *testing.T, direct, via servers, fault func(*fleet)) {
	f := newFleet(t, direct, via)
	f.begin(aFetcher, aFetcher, theOthers)
	f.outage(func() { fault(f) })
	f.awaitProgress(20)
	f.finish(licence{survives: true})
}

func restartKafka(t *testing.T) {
	broker := clustertest.Own(t, "kafka", 1)
	s := servers{broker.Addresses, clustertest.Cassandra(t)}
	survive(t, s, s, func(*fleet) { broker.Restart() })
}

func restartCassandra(t *testing.T) {
	node := clustertest.Own(t, "cassandra", 1)
	s := servers{clustertest.Kafka(t), node.Addresses}
	survive(t, s, s, func(*fleet) { node.Restart() })
}

// loseNode kills one of three nodes, and never brings it back.
func loseNode(t *testing.T) {
	ring := clustertest.Own(t, "cassandra", 3)
	s := servers{clustertest.Kafka(t), ring.Addresses}
	survive(t, s, s, func(f *fleet) { ring.Kill(1 + f.random.IntN(3)) })
}

func cutKafka(t *testing.T) {
	direct := testServers(t)
	p := kafkaProxy(t, direct.kafka[0])
	survive(t, direct, servers{[]string{p.address}, direct.cassandra}, cutForAMinute(p))
}

func cutCassandra(t *testing.T) {
	direct := testServers(t)
	p := cassandraProxy(t, direct.cassandra[0], nil)
	survive(t, direct, servers{direct.kafka, []string{p.address}}, cutForAMinute(p))
}

func cutForAMinute(p *proxy) func(*fleet) {
	return func(f *fleet) {
		p.wire.Lock()
		defer p.wire.Unlock()
		time.Sleep(30 * time.Second)
		before := f.site.requests()
		time.Sleep(30 * time.Second)
		if f.site.requests() > before {
			f.t.Error("the crawl went on, so some worker went round the proxy")
		}
	}
}
