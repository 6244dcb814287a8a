package wiring

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"

	"trawl/internal/control"
	"trawl/services/api"
)

const (
	// API is the role that serves the API and the dashboard.
	API = "api"
	// DefaultListen is where it does so unless told otherwise.
	DefaultListen = "127.0.0.1:8700"
)

// listen opens the process's port. It returns nil if the process has none.
func (s *System) listen(ctx context.Context, c Services) (*api.Server, error) {
	network := api.Network{MonitorOnly: !slices.Contains(c.Roles, API), Token: c.Token, OfferEnv: c.OfferEnv}
	if c.Listen == "" && network.MonitorOnly {
		return nil, nil //nolint:nilnil // no port
	}
	if _, _, err := net.SplitHostPort(c.Listen); err != nil && c.Listen != "" {
		return nil, control.Errorf(control.Invalid, "--listen takes a host and a port, such as %s, not %q", DefaultListen, c.Listen)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(c.Listen, DefaultListen))
	if err != nil && c.Listen == "" && len(c.Roles) > 1 { // the workers are still worth running
		s.config.Log.Warn("there is no dashboard; give it another port with --listen", "error", err)
		return nil, nil //nolint:nilnil // no port
	} else if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	if err := network.Check(listener.Addr()); err != nil {
		_ = listener.Close() // nothing has used it
		return nil, err
	}
	if base := "http://" + listener.Addr().String(); network.MonitorOnly {
		s.config.Log.Info("listening", "metrics", base+"/metrics")
	} else {
		s.config.Log.Info("listening", "dashboard", base+"/")
	}
	return api.New(api.Config{Control: s.control, Log: s.config.Log, Listener: listener, Network: &network}), nil
}
