package council

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/tool"
)

// researchSteps is how often a member may turn to the web.
const researchSteps = 6

var link = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[[^\]\n]*\]\(https?://[^\s)]+\)|https?://[^\s<>"'\]，。）]+`)
})

// equip gives a member the agent's web tools, under its policy, and notes the pages that it opens.
func (m *meeting) equip(e *agent.Errand) {
	a, caller := m.Sitting.Agent, m.Caller
	var web []string
	for _, spec := range a.Tools.Offered(caller) {
		if spec.Name == "web_search" || spec.Name == "web_fetch" {
			web = append(web, spec.Name)
		}
	}
	caller.Tools = strings.Join(web, ",")
	if web == nil {
		return
	}
	scope := &tool.Scope{Session: m.tag().Session, Caller: caller, Workspace: a.Files.Dir, Skills: a.Skills.Catalog().Only([]string{})}
	e.Request.Tools, e.Steps = a.Tools.Offered(caller), researchSteps
	e.Use = func(ctx context.Context, call chat.Call) string {
		result := a.Tools.Run(ctx, scope, call)
		if result.Need != nil {
			return "Error: " + result.Need.Error()
		}
		var args struct{ URL string }
		if call.Name == "web_fetch" && !result.IsError && tool.Decode([]byte(call.Args), &args) == nil {
			m.mu.Lock()
			defer m.mu.Unlock()
			for _, address := range []string{args.URL, link().FindString(result.Text)} { // the second is where it led
				if !slices.ContainsFunc(m.Sources, samePage(address)) {
					m.Sources = append(m.Sources, address)
				}
			}
		}
		return result.Text
	}
}

func samePage(a string) func(string) bool {
	bare := func(address string) string {
		address, _, _ = strings.Cut(address, "#")
		return strings.TrimRight(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://"), "/.,;:)*_`")
	}
	return func(b string) bool { return bare(a) == bare(b) }
}

// onlyOpened takes out of research the links that no member has opened.
func (m *meeting) onlyOpened(said string) string {
	if m.Mode != Research {
		return said
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return link().ReplaceAllStringFunc(said, func(cited string) string {
		label, address, marked := strings.Cut(cited, "](")
		if !marked {
			label, address = "", cited
		}
		if slices.ContainsFunc(m.Sources, samePage(address)) {
			return cited
		}
		if strings.Contains(label, "://") {
			label = ""
		}
		return strings.TrimSpace(strings.TrimPrefix(label, "[") + " " + unverified.In(m.Language) + cited[len(strings.TrimRight(cited, ".,;:")):])
	})
}
