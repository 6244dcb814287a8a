package wiring

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"

	"trawl/cassandra"
	"trawl/internal/control"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/topics/kafka"
)

// Cluster says how to reach Kafka and Cassandra.
type Cluster struct {
	Namespace        string
	Kafka, Cassandra Server
	SASLMechanism    string
	DataCenter       string
	Partitions       int
	Replication      int
}

// A Server is the addresses of one system, with the way in.
type Server struct {
	Addresses         []string
	User, Password    string
	TLS               bool
	CA, Cert, CertKey string // PEM files; any of them turns TLS on
}

// IsSet reports whether a cluster was asked for.
func (c Cluster) IsSet() bool { return len(c.Kafka.Addresses)+len(c.Cassandra.Addresses) > 0 }

func (s Server) tlsConfig() (*tls.Config, error) {
	if !s.TLS && s.CA == "" && s.Cert == "" {
		return nil, nil //nolint:nilnil // plain text
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA != "" {
		pem, err := os.ReadFile(s.CA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate in PEM", s.CA)
		}
	}
	if s.Cert != "" {
		cert, err := tls.LoadX509KeyPair(s.Cert, s.CertKey)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{cert}
	}
	return config, nil
}

func (s *System) openCluster(ctx context.Context) error {
	c := s.config.Cluster
	if len(c.Kafka.Addresses) == 0 || len(c.Cassandra.Addresses) == 0 {
		return control.Errorf(control.Invalid, "a cluster needs both --kafka and --cassandra; with neither, trawl keeps everything in --data")
	}
	kafkaTLS, kafkaErr := c.Kafka.tlsConfig()
	cassandraTLS, cassandraErr := c.Cassandra.tlsConfig()
	if err := errors.Join(kafkaErr, cassandraErr); err != nil {
		return control.Errorf(control.Invalid, "TLS: %v", err)
	}

	bus, err := kafka.Open(ctx, kafka.Config{
		Brokers: c.Kafka.Addresses, Namespace: c.Namespace, TLS: kafkaTLS, Log: s.config.Log,
		SASL: kafka.SASL{Mechanism: c.SASLMechanism, User: c.Kafka.User, Password: c.Kafka.Password},
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, bus.Close)

	config := cassandra.Config{
		Hosts: c.Cassandra.Addresses, Namespace: c.Namespace, User: c.Cassandra.User, Password: c.Cassandra.Password,
		TLS: cassandraTLS, DataCenter: c.DataCenter, Replication: c.Replication,
	}
	st, err := cassandra.Open(ctx, config)
	fresh := errors.Is(err, store.ErrNotMigrated) && s.config.Migrate
	if fresh {
		if err = cassandra.Migrate(ctx, config); err == nil {
			st, err = cassandra.Open(ctx, config)
		}
	}
	if err != nil {
		return err
	}
	s.closers = append(s.closers, st.Close)
	// Topics are only delivery, so a worker makes any that were lost while it was away.
	if s.config.Migrate || len(s.config.Roles) > 0 {
		if err := bus.Migrate(ctx, c.Partitions, c.Replication); err != nil {
			return err
		}
	}
	if err := s.assemble(ctx, st, bus); err != nil || !fresh {
		return err
	}
	return s.EnsureDefault(ctx)
}

// A Grant gives a Cassandra role access to one crawl: to its clean tables, or to one family.
type Grant struct {
	Role, Password string
	Crawl, Family  string
}

// Grant creates the role if it is missing, and gives it access.
func (s *System) Grant(ctx context.Context, g Grant) error {
	if !s.config.Cluster.IsSet() {
		return control.Errorf(control.Invalid, "roles are Cassandra's, so they need --kafka and --cassandra")
	}
	st := s.control.Store.(*cassandra.Store)
	crawl, err := store.Crawls(st).Get(ctx, g.Crawl)
	if err != nil {
		return fmt.Errorf("crawl %q: %w", g.Crawl, err)
	}
	role := cassandra.Role{Name: g.Role, Password: g.Password}
	if g.Family == "" {
		return st.GrantAnalyst(ctx, role, crawl.CrawlRef, crawl.Types())
	}
	if builtIn := []string{spec.Contents, spec.Anchor, spec.Language}; !slices.Contains(crawl.Families, g.Family) || slices.Contains(builtIn, g.Family) {
		return control.Errorf(control.Invalid, "the spec of %s declares no family %q under families", crawl.Name, g.Family)
	}
	return st.GrantFamily(ctx, role, crawl.CrawlRef, g.Family)
}
