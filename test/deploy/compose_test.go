// Package deploy tests what ships beside the binary, without a container engine.
package deploy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"trawl/internal/cli"
	"trawl/internal/clustertest"
	"trawl/internal/trawltest"
	"trawl/internal/wiring"
)

func TestMain(m *testing.M) { trawltest.Main(m, cli.Main) }

const (
	composeDir = "../../compose/"
	token      = "a-token-for-tests"
)

var roles = append(slices.Clone(wiring.Workers), wiring.API)

type service struct {
	Command       []string          `json:"command"`
	Environment   map[string]string `json:"environment"`
	ContainerName string            `json:"container_name"`
	Ports         []struct {
		HostIP string `json:"host_ip"`
	} `json:"ports"`
	Volumes []struct{ Type, Source string } `json:"volumes"`
}

func tool(t *testing.T, name string, env []string, args ...string) ([]byte, error) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), clustertest.Program(t, name), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = composeDir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s%s", name, strings.Join(args, " "), err, out, &stderr)
	}
	return out, nil
}

// services returns the compose file as Compose itself reads it.
func services(t *testing.T) map[string]service {
	t.Helper()
	out, err := tool(t, "docker-compose", []string{"TRAWL_TOKEN=" + token}, "config", "--format", "json")
	var file struct{ Services map[string]service }
	if err == nil {
		err = json.Unmarshal(out, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Services
}

func TestComposeFile(t *testing.T) {
	for name, s := range services(t) {
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes a port beyond loopback", name)
			}
		}
		for _, volume := range s.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		if slices.Contains(wiring.Workers, name) && (s.ContainerName != "" || len(s.Ports)+len(s.Volumes) > 0) {
			t.Errorf("%s has something that two replicas cannot share", name)
		}
	}
	if _, err := tool(t, "docker-compose", []string{"TRAWL_TOKEN="}, "config"); err == nil || !strings.Contains(err.Error(), "TRAWL_TOKEN") {
		t.Errorf("with no token: %v", err)
	}
}

// A replica is a service's command, run as a process.
type replica struct {
	*trawltest.Process
	url string
}

// start changes only where the service finds the servers, and its port.
func start(tr *trawltest.Trawl, s service) *trawltest.Process {
	own := *tr
	own.Env = nil
	for name, value := range s.Environment {
		own.Env = append(own.Env, name+"="+value)
	}
	own.Env = append(own.Env, tr.Env...)
	args := slices.Clone(s.Command)
	if i := slices.Index(args, "--listen=:8700"); i >= 0 {
		args[i] = "--listen=127.0.0.1:0"
	}
	return own.Start(args...)
}

var listening = regexp.MustCompile(`"msg":"listening".*"(http://[^/]+)/`)

func startRoles(t *testing.T, tr *trawltest.Trawl, all map[string]service) map[string]*replica {
	replicas := map[string]*replica{}
	for _, role := range roles {
		if !slices.Contains(all[role].Command, "--listen=:8700") {
			t.Fatalf("%s does not listen where Prometheus looks", role)
		}
		replicas[role] = &replica{Process: start(tr, all[role])}
	}
	for role, r := range replicas {
		trawltest.Eventually(t, role+" to listen", func() bool {
			select {
			case <-r.Done():
				t.Fatalf("%s has ended:\n%s", role, r.Stderr())
			default:
			}
			return listening.MatchString(r.Stderr())
		})
		r.url = listening.FindStringSubmatch(r.Stderr())[1]
		if status, body := get(t, r.url+"/readyz", ""); status != http.StatusOK {
			t.Errorf("%s is not ready: %s", role, body)
		}
	}
	return replicas
}

func get(t *testing.T, url, token string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(body)
}

func TestServicesRunNatively(t *testing.T) {
	asked, release := make(chan struct{}), make(chan struct{})
	announce, answer := sync.OnceFunc(func() { close(asked) }), sync.OnceFunc(func() { close(release) })
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			announce()
			<-release
		}
		fmt.Fprint(w, "<!doctype html><title>deployed</title>")
	}))
	defer site.Close()
	defer answer()

	tr, all := trawltest.Cluster(t), services(t)
	if r := start(tr, all["migrate"]).Wait(); r.Status != 0 {
		t.Fatalf("migrate: %s", r.Stderr)
	}
	replicas := startRoles(t, tr, all)
	if out := tr.Must("crawl", site.URL, "--name", "site", "--no-workers", "-o", "-"); !strings.Contains(out, "deployed") {
		t.Errorf("the crawl gave %q", out)
	}

	crawls := replicas[wiring.API].url + "/v1/crawls"
	if status, _ := get(t, crawls, "wrong"); status != http.StatusUnauthorized {
		t.Errorf("a wrong token got status %d", status)
	}
	if status, body := get(t, crawls, token); status != http.StatusOK || !strings.Contains(body, `"site"`) {
		t.Errorf("the token got status %d: %s", status, body)
	}
	var metrics strings.Builder
	for _, r := range replicas {
		_, body := get(t, r.url+"/metrics", "")
		metrics.WriteString(body)
	}
	checkServed(t, metrics.String())

	// Every service is told to stop while a request is out. Its page must be stored all the same.
	tr.Write("slow.yaml", "name: site\nseeds: ["+site.URL+"/slow]\n")
	waiting := tr.Start("crawl", "slow.yaml", "--no-workers")
	select {
	case <-asked:
	case <-waiting.Done():
		t.Fatal(waiting.Stderr())
	}
	for _, r := range replicas {
		r.Signal(syscall.SIGTERM)
	}
	trawltest.Eventually(t, "the fetcher to begin stopping", func() bool {
		resp, err := http.Get(replicas["fetcher"].url + "/healthz") //nolint:noctx // it ends at once, either way
		return err != nil || resp.Body.Close() != nil
	})
	answer()
	for role, r := range replicas {
		if end := r.Wait(); end.Status != 0 {
			t.Errorf("%s ended with status %d:\n%s", role, end.Status, end.Stderr)
		}
	}
	if got := tr.Status("site"); got.Iteration != 2 || got.Crawled+got.Processed != 1 {
		t.Errorf("after the drain: %+v", got)
	}
}
