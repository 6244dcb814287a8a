package cassandra

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gocql/gocql"
)

// Config says how to reach a keyspace.
type Config struct {
	Hosts          []string // host or host:port
	Namespace      string   // the keyspace
	User, Password string
	TLS            *tls.Config // nil for none
	DataCenter     string      // default: that of the first host that answers
	Replication    int         // for a new keyspace; default: 3, or every node of a smaller data centre
}

var keyspaceName = regexp.MustCompile(`^\w{1,48}$`)

// probe connects without the keyspace, which may not exist, and fills in the defaults that depend on the cluster.
func (cfg *Config) probe(ctx context.Context) (*conn, error) {
	if !keyspaceName.MatchString(cfg.Namespace) {
		return nil, fmt.Errorf("namespace %q cannot be a Cassandra keyspace: use up to 48 letters, digits and underscores", cfg.Namespace)
	}
	c, err := cfg.dial(cfg.cluster())
	if err != nil {
		return nil, err
	}
	if err := cfg.locate(ctx, c); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (cfg *Config) locate(ctx context.Context, c *conn) error {
	var centres []string
	for _, table := range []string{"local", "peers_v2"} {
		found, err := collect(selectRows(ctx, c, cql("SELECT data_center FROM system."+table), scanOne[string]))
		if err != nil {
			return err
		}
		centres = append(centres, found...)
	}
	if cfg.DataCenter == "" {
		cfg.DataCenter = centres[0]
	}
	nodes := 0
	for _, centre := range centres {
		if centre == cfg.DataCenter {
			nodes++
		}
	}
	if nodes == 0 {
		return fmt.Errorf("no Cassandra node is in data centre %q: the one that answered is in %q", cfg.DataCenter, centres[0])
	}
	if cfg.Replication == 0 {
		cfg.Replication = min(3, nodes)
	}
	if cfg.Replication < 0 || cfg.Replication > nodes {
		return fmt.Errorf("replication must be from 1 to %d, the number of nodes in data centre %q", nodes, cfg.DataCenter)
	}
	return nil
}

// connect uses the keyspace, and sends each statement to a local replica of its partition.
func (cfg *Config) connect() (*conn, error) {
	cluster := cfg.cluster()
	cluster.Keyspace = cfg.Namespace
	cluster.PoolConfig.HostSelectionPolicy = gocql.TokenAwareHostPolicy(gocql.DCAwareRoundRobinPolicy(cfg.DataCenter))
	return cfg.dial(cluster)
}

func (cfg *Config) cluster() *gocql.ClusterConfig {
	cluster := gocql.NewCluster(cfg.Hosts...)
	// The driver learns a node's address from the node, and would pair it with the default port.
	for _, host := range cfg.Hosts {
		if _, port, err := net.SplitHostPort(host); err == nil {
			cluster.Port, _ = strconv.Atoi(port) // it reports a bad one itself
		}
	}
	cluster.ProtoVersion = 4
	cluster.Consistency = gocql.LocalQuorum
	cluster.SerialConsistency = gocql.LocalSerial
	cluster.NumConns = 1
	cluster.ConnectTimeout = 10 * time.Second
	cluster.Timeout = 30 * time.Second                // above the server's own, whose answer says more
	cluster.MaxWaitSchemaAgreement = 10 * time.Second // all of it is spent on each DDL statement while a node is down
	cluster.ReconnectInterval = time.Second
	cluster.Logger = slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	if cfg.User != "" {
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: cfg.User, Password: cfg.Password}
	}
	if cfg.TLS != nil {
		cluster.SslOpts = &gocql.SslOptions{Config: cfg.TLS}
	}
	return cluster
}

func (cfg *Config) dial(cluster *gocql.ClusterConfig) (*conn, error) {
	session, err := cluster.CreateSession()
	if err != nil {
		// The driver's errors are flat text, each layer adding a prefix that tells a user nothing.
		cause := strings.TrimPrefix(err.Error(), "gocql: unable to create session: ")
		cause = strings.TrimPrefix(cause, "control: unable to connect to initial hosts: ")
		return nil, fmt.Errorf("cannot connect to Cassandra at %s (%s): check that it is running, and the address, TLS settings, user and password",
			strings.Join(cfg.Hosts, ","), cause)
	}
	return newConn(session, cfg.Namespace), nil
}
