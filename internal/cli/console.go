package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"trawl/internal/rowjson"
)

// A console is standard error. On a terminal, its last line can be live: redrawn in place, below whatever is printed.
type console struct {
	file     *os.File
	terminal bool

	mu   sync.Mutex
	live string
}

func newConsole(f *os.File) *console {
	return &console{file: f, terminal: term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"}
}

const eraseLine = "\r\x1b[K"

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live != "" {
		fmt.Fprint(c.file, eraseLine)
		defer fmt.Fprint(c.file, c.live)
	}
	return c.file.Write(p)
}

func (c *console) println(text string) { fmt.Fprintln(c, rowjson.Printable(text, "\n")) }

func (c *console) printf(format string, args ...any) { c.println(fmt.Sprintf(format, args...)) }

// setLive replaces the live line. The empty line removes it.
func (c *console) setLive(line string) {
	if !c.terminal {
		return
	}
	if width, _, err := term.GetSize(int(c.file.Fd())); err == nil && width > 1 { // a line that wraps cannot be erased
		runes := []rune(line)
		line = string(runes[:min(len(runes), width-1)])
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live = line
	fmt.Fprint(c.file, eraseLine, line)
}

// A plainHandler logs sentences, for a person who is watching.
type plainHandler struct{ console *console }

func (h plainHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo
}
func (h plainHandler) WithAttrs([]slog.Attr) slog.Handler { return h }
func (h plainHandler) WithGroup(string) slog.Handler      { return h }

func (h plainHandler) Handle(_ context.Context, r slog.Record) error {
	var details []string
	notice := ""
	for attr := range r.Attrs {
		if attr.Key == "notice" {
			notice = attr.Value.String()
		}
		details = append(details, attr.String())
	}
	switch {
	case notice == "summary": // the command prints its own
	case notice != "" || len(details) == 0:
		h.console.println(r.Message)
	default:
		h.console.printf("%s (%s)", r.Message, strings.Join(details, ", "))
	}
	return nil
}
