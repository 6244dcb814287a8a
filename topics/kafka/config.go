package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// Config says how to reach a cluster.
type Config struct {
	Brokers   []string     // host:port
	Namespace string       // the prefix of topics and groups; "trawl" if empty
	TLS       *tls.Config  // nil for plain text
	SASL      SASL         // used if it names a user
	Log       *slog.Logger // the default logger if nil
}

// SASL is an account on the brokers.
type SASL struct {
	Mechanism      string // plain, scram-sha-256, or by default scram-sha-512
	User, Password string
}

func (c Config) options() ([]kgo.Opt, error) {
	if len(c.Brokers) == 0 {
		return nil, errors.New("no Kafka broker is named: give one as host:port")
	}
	opts := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...), kgo.ClientID("trawl"), kgo.DialTimeout(requestTimeout / 2),
		kgo.RetryBackoffFn(backoff), kgo.MetadataMinAge(50 * time.Millisecond), kgo.DisableClientMetrics(),
	}
	if c.TLS != nil {
		opts = append(opts, kgo.DialTLSConfig(c.TLS))
	}
	if c.SASL.User == "" {
		return opts, nil
	}
	mechanism, err := c.SASL.mechanism()
	return append(opts, kgo.SASL(mechanism)), err
}

func (s SASL) mechanism() (sasl.Mechanism, error) {
	switch strings.ToLower(s.Mechanism) {
	case "plain":
		return plain.Auth{User: s.User, Pass: s.Password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: s.User, Pass: s.Password}.AsSha256Mechanism(), nil
	case "scram-sha-512", "":
		return scram.Auth{User: s.User, Pass: s.Password}.AsSha512Mechanism(), nil
	}
	return nil, fmt.Errorf("unknown SASL mechanism %q: use plain, scram-sha-256 or scram-sha-512", s.Mechanism)
}

// advice says what to do about a failure to connect.
func (c Config) advice(err error) string {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "give the certificate of the authority that signed the broker's"
	}
	switch op, _ := errors.AsType[*net.OpError](err); {
	case op != nil && op.Op == "dial":
		return "check the address, and that the broker is running"
	case errors.Is(err, kerr.SaslAuthenticationFailed), errors.Is(err, kerr.UnsupportedSaslMechanism):
		return "check the user, the password and the SASL mechanism"
	case c.TLS == nil:
		return "check that it is a Kafka broker, and whether it needs TLS or a password"
	default:
		return "check that it is a Kafka broker that speaks TLS, and whether it needs a password"
	}
}
