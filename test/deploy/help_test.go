package deploy

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"trawl/internal/trawltest"
)

// completions returns what a shell would offer after these words.
func completions(tr *trawltest.Trawl, words ...string) (offered []string) {
	for line := range strings.Lines(tr.Must(append([]string{"__completeNoDesc"}, words...)...)) {
		if !strings.HasPrefix(line, ":") {
			offered = append(offered, strings.TrimSpace(line))
		}
	}
	return offered
}

var subcommand = regexp.MustCompile(`(?m)^  ([a-z-]+) +[A-Z]`)

func TestEveryCommandHasAnExample(t *testing.T) {
	tr := trawltest.Embedded(t)
	commands := completions(tr, "")
	if !slices.Contains(commands, "crawl") {
		t.Fatalf("the commands are %q", commands)
	}
	for i := 0; i < len(commands); i++ { // it grows
		name := commands[i]
		if name == "help" || name == "completion" { // Cobra's own
			continue
		}
		_, rest, _ := strings.Cut(tr.Must(strings.Fields(name+" --help")...), "\nExamples:\n")
		if examples, _, _ := strings.Cut(rest, "\n\n"); !strings.Contains(examples, "trawl "+name) {
			t.Errorf("trawl %s --help shows no example of it", name)
		}
		for _, sub := range subcommand.FindAllStringSubmatch(rest, -1) {
			commands = append(commands, name+" "+sub[1])
		}
	}
}

func TestCompletion(t *testing.T) {
	tr := trawltest.Embedded(t)
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		if script := tr.Must("completion", shell); !strings.Contains(script, " for trawl") || !strings.Contains(script, "__complete") {
			t.Errorf("the script for %s is:\n%s", shell, script)
		}
	}
	bash := exec.CommandContext(t.Context(), "bash")
	bash.Stdin = strings.NewReader(tr.Must("completion", "bash") + "\ncomplete -p trawl\n")
	if out, err := bash.CombinedOutput(); err != nil {
		t.Errorf("bash did not take its script: %v\n%s", err, out)
	}
	if got := completions(tr, "serve", "s"); !slices.Equal(got, []string{"scheduler", "sink", "sweeper"}) {
		t.Errorf("trawl serve s completes to %q", got)
	}
	if got := tr.Must("--version"); !strings.HasPrefix(got, "trawl version ") {
		t.Errorf("--version prints %q", got)
	}
}
