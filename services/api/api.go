// Package api serves trawl's operations as JSON over HTTP, and is their client too.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"trawl/internal/control"
)

// Config configures a Server.
type Config struct {
	Control  *control.Control
	Log      *slog.Logger
	Listener net.Listener
	Network  *Network // nil for a socket that only the operator can open
}

// A Server answers on one listener.
type Server struct{ Config }

// New returns a server.
func New(c Config) *Server { return &Server{c} }

// lingerTime is how long answers under way may take after the server is told to stop.
const lingerTime = 3 * time.Second

// Run serves until ctx ends.
func (s *Server) Run(ctx context.Context) error {
	requests, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	var handler http.Handler = s.operations(maxJSON)
	if s.Network != nil {
		handler = s.networkHandler()
	}
	server := &http.Server{
		Handler:           handler,
		IdleTimeout:       2 * time.Minute,
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.Listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	defer time.AfterFunc(lingerTime, abort).Stop()
	limit, cancel := context.WithTimeout(context.WithoutCancel(ctx), lingerTime+time.Second)
	defer cancel()
	if server.Shutdown(limit) != nil {
		return server.Close()
	}
	return nil
}

var statuses = map[control.Problem]int{
	control.Invalid: http.StatusBadRequest, control.NotFound: http.StatusNotFound, control.Conflict: http.StatusConflict,
	control.Forbidden: http.StatusForbidden, control.Failed: http.StatusInternalServerError,
}

func (s *Server) operations(jsonLimit int64) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/openapi.json", serveOpenAPI)
	for _, rt := range routes {
		mux.HandleFunc(rt.method+" "+rt.path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", rt.media)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			if rt.takesJSON() { // an upload is streamed to the store, so its size costs no memory
				if r.ContentLength > jsonLimit {
					fail(w, control.Errorf(control.Invalid, "the request is too large: send at most %d MiB", jsonLimit>>20))
					return
				}
				r.Body = http.MaxBytesReader(w, r.Body, jsonLimit)
			}
			answer := &response{ResponseWriter: w}
			err := rt.serve(s.Control, answer, r)
			switch {
			case err == nil:
			case !answer.begun:
				fail(w, err)
			default:
				if !errors.Is(err, context.Canceled) {
					s.Log.Warn("a request failed in the middle of its answer", "path", r.URL.Path, "error", err)
				}
				panic(http.ErrAbortHandler) // so that half an answer cannot pass for a whole one
			}
		})
	}
	return mux
}

func fail(w http.ResponseWriter, err error) {
	problem := control.ProblemOf(err)
	w.Header().Del("Content-Disposition")
	w.Header().Set("Content-Type", mediaJSON)
	w.WriteHeader(statuses[problem])
	_ = json.NewEncoder(w).Encode(control.Error{Problem: problem, Message: err.Error()}) // the caller has gone
}

// A response knows whether it is too late to answer with an error.
type response struct {
	http.ResponseWriter
	begun bool
}

func (r *response) Write(p []byte) (int, error) {
	r.begun = true
	return r.ResponseWriter.Write(p)
}
