package cli

import (
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/control"
	"trawl/internal/demo"
	"trawl/internal/spec"
)

func (a *app) demo() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Crawl a small sample site on loopback, and show its records",
		Example: "  trawl demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			server := &http.Server{Handler: demo.Site(), ReadHeaderTimeout: time.Second}
			defer server.Close()
			go func() { _ = server.Serve(listener) }() // the crawl reports a site that is down

			source := demo.Spec("http://" + listener.Addr().String())
			s, err := spec.Parse([]byte(source))
			if err != nil {
				return err
			}
			a.console.printf("Crawling a made-up book shop with this spec:\n\n%s", source)
			if err := a.runJob(cmd, job{trial: true, show: true}, control.Application{Spec: source, By: operator()}, s); err != nil {
				return err
			}
			a.console.println("\nNow try a real site: trawl crawl URL --max-pages 20 -o pages.csv")
			return nil
		},
	}
}
