package cli

import (
	"cmp"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/control"
	"trawl/internal/demo"
	"trawl/internal/spec"
)

func (a *app) demo() *cobra.Command {
	var address string
	var redesigned bool
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Crawl a small sample site on loopback, and show its records",
		Example: "  trawl demo\n  trawl demo --serve 127.0.0.1:8000",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", cmp.Or(address, "127.0.0.1:0"))
			if err != nil {
				return err
			}
			server := &http.Server{Handler: demo.Site(redesigned), ReadHeaderTimeout: time.Second}
			defer server.Close()
			go func() { _ = server.Serve(listener) }() // a crawl reports a site that is down

			origin := "http://" + listener.Addr().String()
			if address == "" {
				return a.crawlDemo(cmd, demo.Spec(origin))
			}
			a.console.printf("Serving a made-up book shop at %s/ until Ctrl-C.", origin)
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().StringVar(&address, "serve", "", "only serve the site, at this `address`, for you to crawl")
	cmd.Flags().BoolVar(&redesigned, "redesigned", false, "serve the site as it is after a redesign")
	return cmd
}

func (a *app) crawlDemo(cmd *cobra.Command, source string) error {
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
}
