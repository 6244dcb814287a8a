package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(composeDir + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func dashboardQueries(t *testing.T) (queries []string) {
	t.Helper()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(read(t, "grafana/dashboards/trawl.json")), &dashboard); err != nil {
		t.Fatal(err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

func TestPrometheusAcceptsEverything(t *testing.T) {
	rules := []byte("groups:\n- name: dashboard\n  rules:\n")
	for i, query := range dashboardQueries(t) {
		rules = fmt.Appendf(rules, "  - {record: panel%d, expr: %q}\n", i, query)
	}
	asRules := filepath.Join(t.TempDir(), "dashboard.yml")
	if err := os.WriteFile(asRules, rules, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"check", "config", "prometheus/prometheus.yml"}, {"test", "rules", "prometheus/alerts_test.yml"}, {"check", "rules", asRules},
	} {
		if _, err := tool(t, "promtool", nil, args...); err != nil {
			t.Error(err)
		}
	}
	if names := "names: [" + strings.Join(roles, ", ") + "]"; !strings.Contains(read(t, "prometheus/prometheus.yml"), names) {
		t.Errorf("Prometheus does not discover %s", names)
	}
}

var (
	metricName = regexp.MustCompile(`\b(?:trawl|process|go)_\w+`)
	grouping   = regexp.MustCompile(`by \(([^)]*)\)`)
	matcher    = regexp.MustCompile(`(\w+)=~?"([\w|]+)"`)
	// fromPrometheus are the labels that a scrape adds.
	fromPrometheus = []string{"job", "instance", "role"}
)

// checkServed looks for every metric, label and value that the alerts and the dashboard use.
func checkServed(t *testing.T, metrics string) {
	t.Helper()
	for _, query := range append(dashboardQueries(t), strings.Split(read(t, "prometheus/alerts.yml"), "- alert:")...) {
		var series []string
		for _, name := range metricName.FindAllString(query, -1) {
			found := regexp.MustCompile(`(?m)^`+name+`[{ ].*`).FindAllString(metrics, -1)
			if series = append(series, found...); len(found) == 0 {
				t.Errorf("no service serves %s", name)
			}
		}
		want := func(label, value string) {
			if !slices.Contains(fromPrometheus, label) && !strings.Contains(strings.Join(series, "\n"), label+`="`+value) {
				t.Errorf("no series has %s=%q, for: %s", label, value, query)
			}
		}
		for _, m := range grouping.FindAllStringSubmatch(query, -1) {
			for label := range strings.SplitSeq(m[1], ", ") {
				want(label, "")
			}
		}
		for _, m := range matcher.FindAllStringSubmatch(query, -1) {
			for value := range strings.SplitSeq(m[2], "|") {
				want(m[1], value)
			}
		}
	}
}
