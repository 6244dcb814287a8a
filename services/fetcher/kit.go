package fetcher

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"trawl/internal/extract"
	"trawl/internal/pace"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/web"
)

// A kit is what a fetcher derives from a spec.
type kit struct {
	err        error // why no request can be made, such as a variable that is not set
	sessions   []*web.Session
	identities []pace.Identity // one for each session, unless the spec has none
	proxied    bool
	judge      *extract.Judge
	render     *regexp.Regexp
	compress   string
}

// anonymous is how a host sees us when a request carries no key and passes no proxy.
var anonymous = []pace.Identity{{}}

// offer returns the identities that a host can tell apart. Their positions are those of their sessions.
func (k *kit) offer(own bool) (ids []pace.Identity, named bool) {
	if len(k.identities) > 0 && (own || k.proxied) {
		return k.identities, true
	}
	return anonymous, false
}

// cachedKits bounds memory. An evicted kit only has to be built again.
const cachedKits = 1024

type kits struct {
	client *web.Client
	getenv func(string) string

	mu    sync.Mutex
	cache *simplelru.LRU[*plan.Rules, *kit]
}

func newKits(client *web.Client, getenv func(string) string) *kits {
	cache, _ := simplelru.NewLRU[*plan.Rules, *kit](cachedKits, nil) // fails only for a size below 1
	return &kits{client: client, getenv: getenv, cache: cache}
}

func (ks *kits) get(p *plan.Plan) *kit {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	k, ok := ks.cache.Get(p.Rules)
	if !ok {
		k = &kit{}
		k.err = ks.build(k, p)
		ks.cache.Add(p.Rules, k)
	}
	return k
}

func (ks *kits) build(k *kit, p *plan.Plan) (err error) {
	s := p.Spec
	settings := web.Settings{Request: s.Request, Contact: s.Politeness.Contact, Lookup: func(name string) (string, bool) {
		value := ks.getenv(name)
		return value, value != ""
	}}
	for _, settings.Identity = range s.Identities {
		id := settings.Identity
		session, err := ks.client.Session(settings)
		if err != nil {
			return fmt.Errorf("identity %s: %w", id.Name, err)
		}
		k.sessions = append(k.sessions, session)
		k.identities = append(k.identities, pace.Identity{Key: p.Crawl.Name + "/" + id.Name, Rate: float64(id.Rate)})
		k.proxied = k.proxied || id.Proxy != ""
	}
	if len(s.Identities) == 0 {
		session, err := ks.client.Session(settings)
		if err != nil {
			return err
		}
		k.sessions = []*web.Session{session}
	}
	if i := slices.IndexFunc(s.Families, func(f spec.Family) bool { return f.Name == spec.Contents }); i >= 0 {
		k.compress = s.Families[i].Compression
	}
	if s.Render != nil {
		if k.render, err = regexp.Compile(s.Render.Match); err != nil {
			return err
		}
	}
	if len(s.Responses) > 0 {
		k.judge, err = extract.NewJudge(s)
	}
	return err
}
