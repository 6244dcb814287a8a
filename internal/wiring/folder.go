package wiring

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"trawl/internal/control"
	"trawl/internal/embedded"
	"trawl/internal/membus"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/services/api"
)

const (
	socketName = "trawl.sock"
	// lockPatience covers a holder that is starting or stopping, and so has the lock but no socket.
	lockPatience = 5 * time.Second
)

// openFolder opens the embedded store and serves it on a socket in its folder, or else connects to the socket of
// the process that has done so.
func (s *System) openFolder(ctx context.Context, fail func(error)) error {
	dir := s.config.Data
	s.config.Log = slog.New(unlessBroken{s.config.Log.Handler()})
	for deadline := time.Now().Add(lockPatience); ; {
		st, err := embedded.Open(embedded.Config{Dir: dir, Log: s.config.Log, OnFatal: fail})
		if err == nil {
			bus := membus.New()
			s.closers = append(s.closers, st.Close, bus.Close)
			if err := s.assemble(ctx, st, bus); err != nil {
				return err
			}
			return s.serveSocket(ctx)
		}
		if !errors.Is(err, store.ErrLocked) {
			return err
		}
		client := api.Remote(func(ctx context.Context) (conn net.Conn, err error) {
			err = atSocket(dir, func(path string) error {
				conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
				return err
			})
			return conn, err
		})
		asking, cancel := context.WithDeadline(ctx, deadline)
		holder, askErr := api.Info.Do(asking, client, control.None{})
		cancel()
		if askErr == nil {
			s.Client, s.Holder = client, &holder
			return nil
		}
		if time.Now().After(deadline) || !stage.Sleep(ctx, 20*time.Millisecond) {
			return fmt.Errorf("%s is locked by a process that does not answer; stop that process, or choose another folder with --data", dir)
		}
	}
}

// Locked returns the error for a command that needs the folder to itself.
func (s *System) Locked() error {
	return fmt.Errorf("%s is in use by trawl %s (process %d); let it finish, stop it, or choose another folder with --data",
		s.config.Data, s.Holder.Command, s.Holder.PID)
}

func (s *System) serveSocket(ctx context.Context) error {
	socket := filepath.Join(s.config.Data, socketName)
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) { // left by a process that was killed
		return err
	}
	var listener net.Listener
	err := atSocket(s.config.Data, func(path string) (err error) {
		listener, err = new(net.ListenConfig).Listen(ctx, "unix", path)
		return err
	})
	if err != nil { // some shared file systems have no sockets, and this process needs none
		s.config.Log.Warn("other commands cannot reach this store until this one ends", "error", err)
		return nil
	}
	if err := os.Chmod(socket, 0o600); err != nil {
		return errors.Join(err, listener.Close())
	}
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan error, 1)
	go func() {
		done <- api.New(api.Config{Control: s.control, Log: s.config.Log, Listener: listener}).Run(serving)
	}()
	s.closers = append(s.closers, func() error {
		stop()
		defer os.Remove(socket)
		return <-done
	})
	return nil
}

// maxSocketPath is the shortest limit that a system sets on a socket's path: that of macOS.
const maxSocketPath = 103

// atSocket calls use with a path to the folder's socket that is short enough, through a link if need be.
func atSocket(dir string, use func(path string) error) error {
	if path := filepath.Join(dir, socketName); len(path) <= maxSocketPath {
		return use(path)
	}
	target, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	temp, err := os.MkdirTemp("", "trawl")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	if err := os.Symlink(target, filepath.Join(temp, "d")); err != nil {
		return err
	}
	return use(filepath.Join(temp, "d", socketName))
}
