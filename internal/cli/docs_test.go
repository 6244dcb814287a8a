package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	shownCommand = regexp.MustCompile("(?m)(?:^\\s*(?:\\$ )?|`)trawl ([a-z][^`\n#|>]*)")
	shownFlag    = regexp.MustCompile(`(?:^|[\s\[])--([a-z][a-z-]*)`)
	shownLink    = regexp.MustCompile(`\]\(([^)#:]+)(?:#[^)]*)?\)`)
	codeSpans    = regexp.MustCompile("(?s)```(?:sh|bash|console|shell)\n.*?```|```.*?```|`[^`\n]+`")
)

func manual(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*.md", "examples/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join("../..", pattern))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages[path] = string(text)
		}
	}
	return pages
}

func TestCommandsAndFlagsInTheManualExist(t *testing.T) {
	root, checked := (&app{stdout: io.Discard}).root(), 0
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, text := range manual(t) {
		for _, code := range codeSpans.FindAllString(text, -1) {
			for _, shown := range shownCommand.FindAllStringSubmatch(code, -1) {
				cmd, _, err := root.Find(strings.Fields(strings.ReplaceAll(shown[1], `\`, " ")))
				if checked++; err != nil {
					t.Errorf("%s: trawl %s: %v", path, shown[1], err)
					continue
				}
				for _, flag := range shownFlag.FindAllStringSubmatch(shown[1], -1) {
					if cmd.Flag(flag[1]) == nil && flag[1] != "help" {
						t.Errorf("%s: %s has no flag --%s", path, cmd.CommandPath(), flag[1])
					}
				}
			}
		}
	}
	if checked < 50 {
		t.Errorf("found only %d commands in the manual", checked)
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	for path, text := range manual(t) {
		for _, link := range shownLink.FindAllStringSubmatch(codeSpans.ReplaceAllString(text, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, link[1])
			}
		}
	}
}
