package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"trawl/internal/wiring"
)

// globals are the flags of every command.
type globals struct {
	data, bucket string
	browser      string
	cluster      wiring.Cluster
	logFormat    string
	verbose      bool
}

func (g *globals) register(root *cobra.Command) {
	f := root.PersistentFlags()
	f.SortFlags = false
	f.StringVar(&g.data, "data", ".trawl", "`folder` of the embedded store")
	f.StringSliceVar(&g.cluster.Kafka.Addresses, "kafka", nil, "Kafka brokers, as `host:port`")
	f.StringSliceVar(&g.cluster.Cassandra.Addresses, "cassandra", nil, "Cassandra nodes, as `host:port`")
	f.StringVar(&g.cluster.Namespace, "namespace", "trawl", "the keyspace, and the prefix of topics and groups")
	f.StringVar(&g.bucket, "bucket", "", "`URL` of an S3-compatible bucket for large bodies")
	f.StringVar(&g.browser, "browser", "", "the Chromium `program` for specs that render (default: found on the PATH)")
	f.StringVar(&g.logFormat, "log-format", "", "`text` or json, for structured logs")
	f.BoolVarP(&g.verbose, "verbose", "v", false, "log details too")

	// These are listed by "trawl help connections", and would bury every other command's own flags.
	connections := pflag.NewFlagSet("connections", pflag.ContinueOnError)
	connections.SortFlags = false
	serverFlags(connections, "kafka", &g.cluster.Kafka)
	connections.StringVar(&g.cluster.SASLMechanism, "kafka-sasl", "", "`mechanism`: plain, scram-sha-256, or scram-sha-512 (the default)")
	serverFlags(connections, "cassandra", &g.cluster.Cassandra)
	connections.StringVar(&g.cluster.DataCenter, "cassandra-dc", "", "the local data `centre` (default: that of the first node)")
	root.AddCommand(&cobra.Command{
		Use:   "connections",
		Short: "Flags for TLS, passwords and data centres",
		Long: "Every command takes these flags. Each global flag can also be set in the environment: --kafka-user is TRAWL_KAFKA_USER.\n" +
			"Passwords come only from TRAWL_KAFKA_PASSWORD and TRAWL_CASSANDRA_PASSWORD.\n\n" + connections.FlagUsages(),
	})
	connections.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	f.AddFlagSet(connections)
}

func serverFlags(f *pflag.FlagSet, name string, s *wiring.Server) {
	f.BoolVar(&s.TLS, name+"-tls", false, "use TLS, trusting the system's certificates")
	f.StringVar(&s.CA, name+"-ca", "", "use TLS, trusting the certificates in this PEM `file`")
	f.StringVar(&s.Cert, name+"-cert", "", "client certificate, as a PEM `file`")
	f.StringVar(&s.CertKey, name+"-key", "", "its private key, as a PEM `file`")
	f.StringVar(&s.User, name+"-user", "", "the account's `name`")
}

// setUp fills in the global flags that the environment sets, and starts the log.
func (a *app) setUp(cmd *cobra.Command) (err error) {
	cmd.Root().PersistentFlags().VisitAll(func(f *pflag.Flag) {
		name := "TRAWL_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !f.Changed {
			if setErr := f.Value.Set(value); setErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, setErr))
			}
		}
	})
	if flags := cmd.Flags(); flags.Changed("data") { // a flag beats the environment
		if flags.Changed("kafka") || flags.Changed("cassandra") {
			return errors.New("--data picks the embedded store, and --kafka and --cassandra a cluster; give one or the other")
		}
		a.cluster = wiring.Cluster{}
	}
	a.cluster.Kafka.Password, a.cluster.Cassandra.Password = os.Getenv("TRAWL_KAFKA_PASSWORD"), os.Getenv("TRAWL_CASSANDRA_PASSWORD")

	options := &slog.HandlerOptions{Level: slog.LevelInfo}
	if a.verbose {
		options.Level = slog.LevelDebug
	}
	switch {
	case a.logFormat == "json":
		a.log = slog.New(slog.NewJSONHandler(a.console, options))
	case a.logFormat == "text", a.logFormat == "" && (a.verbose || cmd.Name() == "serve"):
		a.log = slog.New(slog.NewTextHandler(a.console, options))
	case a.logFormat == "":
		a.log = slog.New(plainHandler{a.console})
	default:
		return fmt.Errorf("--log-format is text or json, not %q", a.logFormat)
	}
	return err
}
