package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"pinza/internal/control"
	"pinza/internal/fetch"
	"pinza/internal/skill/install"
)

// What a command can ask about other people's skills.
const (
	SearchSkills control.Op[SearchRequest, SearchReport]     = "skills.search"
	InstallSkill control.Op[InstallRequest, install.Report]  = "skills.install"
	UpdateSkills control.Op[InstallRequest, UpdateReport]    = "skills.update"
	VerifySkill  control.Op[InstallRequest, install.Verdict] = "skills.verify"
	RemoveSkill  control.Op[InstallRequest, install.Report]  = "skills.remove"
)

// A SearchRequest asks the registry. With no query it lists what is trending.
type SearchRequest struct {
	Query string
	Limit int
}

// A SearchReport lists skills in the registry.
type SearchReport struct {
	Results []install.Listing `json:"results"`
}

// An InstallRequest is about a skill in an agent's workspace, or with Global in the state folder.
type InstallRequest struct {
	install.Request
	Agent  string // empty: the one whose workspace holds Dir, else the default
	Global bool
}

// An UpdateReport is what became of each skill.
type UpdateReport struct {
	Skills []install.Report `json:"skills"`
}

func (g *Gateway) installOperations(mux *http.ServeMux) {
	SearchSkills.Handle(mux, func(ctx context.Context, req SearchRequest) (SearchReport, error) {
		results, err := g.installer("").Registry.Search(ctx, req.Query, cmp.Or(req.Limit, 20))
		return SearchReport{results}, err
	})
	InstallSkill.Handle(mux, func(ctx context.Context, req InstallRequest) (install.Report, error) {
		return installing(g, req, func(in *install.Installer) (install.Report, error) { return in.Install(ctx, req.Request) })
	})
	VerifySkill.Handle(mux, func(ctx context.Context, req InstallRequest) (install.Verdict, error) {
		return installing(g, req, func(in *install.Installer) (install.Verdict, error) { return in.Verify(ctx, req.Request) })
	})
	UpdateSkills.Handle(mux, func(ctx context.Context, req InstallRequest) (UpdateReport, error) {
		reports, err := installing(g, req, func(in *install.Installer) ([]install.Report, error) { return in.Update(ctx, req.Request) })
		return UpdateReport{reports}, err
	})
	RemoveSkill.Handle(mux, func(_ context.Context, req InstallRequest) (install.Report, error) {
		return installing(g, req, func(in *install.Installer) (install.Report, error) { return in.Remove(req.Request) })
	})
}

// installing runs an action in the folder that a request names.
func installing[Out any](g *Gateway, req InstallRequest, act func(*install.Installer) (Out, error)) (out Out, err error) {
	if req.Global {
		return act(g.installer(string(g.state)))
	}
	live := g.live.Load()
	a, err := live.Agent(cmp.Or(req.Agent, live.agentIn(req.Dir)))
	if err != nil {
		return out, err
	}
	if _, err := a.Files.Files(); err != nil { // makes the workspace
		return out, err
	}
	out, err = act(g.installer(a.Files.Dir))
	if errors.Is(err, install.ErrNotInstalled) {
		err = fmt.Errorf("%w; if it was installed with --global, add that", err)
	}
	return out, err
}

func (g *Gateway) installer(home string) *install.Installer {
	s := g.live.Load().settings
	env := s.doc.Env.Get
	base := func(addresses ...string) string { return strings.TrimRight(cmp.Or(addresses...), "/") }
	registry := base(string(s.Services.ClawHub.BaseURL), env("OPENCLAW_CLAWHUB_URL"), env("CLAWHUB_URL"), "https://clawhub.ai")
	return &install.Installer{
		Home: home, Trust: &g.trust, Getenv: env, AsOwner: g.workshop.AsOwner, GitHub: base(string(s.Services.GitHub.BaseURL), "https://github.com"),
		Registry: install.Registry{URL: strings.TrimSuffix(registry, "/api/v1"), Token: env("CLAWHUB_TOKEN"), Client: g.client,
			Elsewhere: fetch.NewClient(s.Tools.Web.Fetch.Policy), Codeload: base(string(s.Services.Codeload.BaseURL), "https://codeload.github.com")},
	}
}

// changedSkills returns how installed skills differ from their digests, by folder.
func (g *Gateway) changedSkills() (map[string][]string, error) {
	homes := []string{string(g.state)}
	for _, as := range g.live.Load().settings.agents {
		homes = append(homes, as.Workspace)
	}
	all := map[string][]string{}
	var errs []error
	for _, home := range homes {
		changed, err := g.installer(home).Changed()
		for key, edits := range changed {
			all[home+"/skills/"+key] = edits
		}
		errs = append(errs, err)
	}
	return all, errors.Join(errs...)
}
