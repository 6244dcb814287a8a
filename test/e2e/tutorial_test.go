package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"trawl/internal/trawltest"
)

var fencedBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

// TestTutorial follows the tutorial: it saves each spec, runs each command, and looks for the output shown.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	tr, text := trawltest.Embedded(t), strings.ReplaceAll(string(page), "127.0.0.1:8000", closedPort(t))
	var shop *trawltest.Process
	var output string
	for _, block := range fencedBlock.FindAllStringSubmatch(text, -1) {
		switch language, body := block[1], block[2]; {
		case language == "yaml":
			tr.Write("books.yaml", body)
		case language == "text":
			contains(t, output, strings.TrimSpace(body))
		case strings.Contains(body, "--serve"):
			if shop != nil {
				shop.Stop(os.Interrupt)
			}
			shop = tr.Start(strings.Fields(body)[1:]...)
			trawltest.Eventually(t, "the shop", func() bool { return strings.Contains(shop.Stderr(), "Serving") })
		default:
			for line := range strings.Lines(body) {
				r := tr.Expect(0, strings.Fields(line)[1:]...)
				output = r.Stdout + r.Stderr
			}
		}
	}
	if shop == nil {
		t.Error("the tutorial serves no shop")
	}
}
