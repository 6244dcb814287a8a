package cli

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/control"
	"trawl/internal/wiring"
	"trawl/services/api"
)

func (a *app) serve() *cobra.Command {
	var services serviceFlags
	all := slices.Concat(wiring.Workers, []string{wiring.API})
	cmd := &cobra.Command{
		Use:   "serve [ROLE...]",
		Short: "Run all services, or those named, until stopped",
		Long: "Run services until stopped. The roles are " + strings.Join(all, ", ") + ".\n" +
			"The api role serves the dashboard and the API, at " + wiring.DefaultListen + " unless --listen says otherwise.\n" +
			"Beyond loopback it needs a token in TRAWL_TOKEN. Other roles serve only metrics and health, and only with --listen.",
		Example:   "  trawl serve\n  trawl serve fetcher --kafka kafka:9092 --cassandra cassandra:9042",
		ValidArgs: all,
		Args:      cobra.OnlyValidArgs,
		RunE: func(cmd *cobra.Command, roles []string) error {
			if len(roles) == 0 {
				roles = all
			}
			if !a.cluster.IsSet() && slices.ContainsFunc(wiring.Workers, func(role string) bool { return !slices.Contains(roles, role) }) {
				return usagef("an embedded store needs all roles in one process; name none, or give --kafka and --cassandra")
			}
			services.Roles = roles
			return a.open(cmd, access{roles: roles}, func(s *wiring.System) error {
				if !a.cluster.IsSet() {
					if err := s.EnsureDefault(cmd.Context()); err != nil {
						return err
					}
				}
				return s.Run(cmd.Context(), services.Services, func(ctx context.Context) error {
					a.log.Info("serving", "roles", strings.Join(roles, ","), "version", Version())
					<-ctx.Done()
					return nil
				})
			})
		},
	}
	services.register(cmd.Flags())
	return cmd
}

func (a *app) migrate() *cobra.Command {
	var grant wiring.Grant
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Create or update the topics and tables, and grant roles",
		Long: "Create or update the topics, the shared tables and the default crawl.\n" +
			"With --role and --crawl, let a Cassandra role read that crawl's clean tables, or with --family use only that family.\n" +
			"A new role's password comes from TRAWL_ROLE_PASSWORD.",
		Example: "  trawl migrate --kafka localhost:9092 --cassandra localhost:9042\n  trawl migrate --role analyst --crawl shop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.open(cmd, access{create: true}, func(s *wiring.System) error {
				if err := s.EnsureDefault(cmd.Context()); err != nil {
					return err
				}
				if grant.Password = os.Getenv("TRAWL_ROLE_PASSWORD"); grant.Role != "" {
					if err := s.Grant(cmd.Context(), grant); err != nil {
						return err
					}
					a.console.printf("Role %s has its access to %s.", grant.Role, grant.Crawl)
				}
				a.console.println("The store and the topics are up to date.")
				return nil
			})
		},
	}
	f := cmd.Flags()
	f.IntVar(&a.cluster.Partitions, "partitions", 0, "partitions for each topic; it can only rise (default 12)")
	f.IntVar(&a.cluster.Replication, "replication", 0, "copies of new topics and of a new keyspace (default 3, or one on each node if there are fewer)")
	f.StringVar(&grant.Role, "role", "", "the Cassandra role to create and grant")
	f.StringVar(&grant.Crawl, "crawl", "", "the crawl that the role may use")
	f.StringVar(&grant.Family, "family", "", "the family that the role may read and write, in place of the clean tables")
	cmd.MarkFlagsRequiredTogether("role", "crawl")
	return cmd
}

func (a *app) tail() *cobra.Command {
	var q control.TailQuery
	cmd := &cobra.Command{
		Use:     "tail TOPIC",
		Short:   "Print a topic's messages as JSON",
		Example: "  trawl tail parsed-record\n  trawl tail dead-letter --from-start --limit 10",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.open(cmd, access{}, func(s *wiring.System) error {
				if s.Holder == nil && !a.cluster.IsSet() {
					return control.Errorf(control.Conflict, "an embedded store has topics only while trawl crawl or trawl serve runs on it")
				}
				q.Topic = args[0]
				err := printStream[json.RawMessage](&printer{a.stdout, true}, api.Tail.Do(cmd.Context(), s.Client, q), nil)
				if cmd.Context().Err() != nil {
					return nil //nolint:nilerr // being stopped is how it ends
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&q.FromStart, "from-start", false, "begin with the oldest message, not the next")
	cmd.Flags().IntVar(&q.Limit, "limit", 0, "stop after this many messages")
	return cmd
}
