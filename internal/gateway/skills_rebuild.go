package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"pinza/internal/acp"
	"pinza/internal/approval"
	"pinza/internal/chat"
	"pinza/internal/control"
	"pinza/internal/filetree"
	"pinza/internal/lang"
	"pinza/internal/scan"
	"pinza/internal/skill"
	"pinza/internal/skill/install"
	"pinza/internal/tool"
)

// RebuildSkill reads a stranger's skill for its idea, which then waits for approval.
const RebuildSkill control.Op[RebuildRequest, RebuildReport] = "skills.rebuild"

// A RebuildRequest names a skill anywhere, or gives an idea that is already in words.
type RebuildRequest struct {
	install.Request
	Agent, Idea string
	Builder     string // a coding agent, or "own"
}

// A RebuildReport is an idea, and the approval that builds it.
type RebuildReport struct {
	Name     string `json:"name"`
	Idea     string `json:"idea"`
	Approval string `json:"approval"`
}

const (
	buildToolName = "skill_build"
	ideaLife      = 7 * 24 * time.Hour // how long one waits for approval
)

type buildArgs struct{ Name, Idea, Builder string }

var buildsSkill = lang.Phrase{
	EN: "a new skill will be built from this idea alone", ES: "se creará una skill nueva solo a partir de esta idea", ZH: "将仅根据此构想从零构建新技能",
}

func (a buildArgs) need() *tool.Need {
	return &tool.Need{Shown: a.Name + ": " + a.Idea, Why: buildsSkill,
		Call: chat.NewCall(buildToolName, map[string]string{"name": a.Name, "idea": a.Idea, "builder": a.Builder})}
}

func (g *Gateway) rebuildSkill(ctx context.Context, req RebuildRequest) (r RebuildReport, err error) {
	a, err := g.live.Load().Agent(req.Agent)
	if err != nil {
		return r, err
	}
	if req.Builder != "" && req.Builder != "own" { // before an idea is paid for and approved
		if _, err := g.live.Load().settings.ACP.Pick(req.Builder); err != nil {
			return r, err
		}
	}
	r.Name, r.Idea = req.As, req.Idea
	if r.Idea == "" {
		var files filetree.Tree // which never reach the disk
		if r.Name, files, err = g.installer("").Read(ctx, req.Request); err == nil {
			r.Idea, err = a.IdeaOf(ctx, files)
		}
	} else if !install.ValidName(r.Name) {
		err = errors.New("name the skill with --as")
	}
	if err != nil {
		return r, err
	}
	need := buildArgs{r.Name, r.Idea, req.Builder}.need()
	build := &chat.Message{
		From: chat.Address{Channel: chat.Terminal, Chat: "rebuild"}, Sender: chat.Caller{ID: "owner", Owner: true},
		Agent: a.ID, Session: "rebuild", Text: "Build " + r.Name + ".",
		Approved: &chat.Approved{Call: need.Call, Keys: []string{need.Key()}, Direct: true},
	}
	reason := buildsSkill.In(g.live.Load().Language)
	asked, err := g.dispatcher.Desk.Put(approval.Request{Agent: a.ID, From: "skills rebuild", Shown: need.Shown, Reason: reason, Then: build}, ideaLife)
	r.Approval = asked.ID
	return r, err
}

func (g *Gateway) buildTool(as agentSettings) *tool.Tool {
	return &tool.Tool{
		Name: buildToolName, Group: "fs", Follows: "write", Rare: true,
		Description: "Have a new skill built from scratch out of an idea in plain words. It becomes a proposal.",
		Schema:      `{"type":"object","properties":{"name":{"type":"string"},"idea":{"type":"string"}},"required":["name","idea"]}`,
		Run: tool.Typed(func(ctx context.Context, scope *tool.Scope, a buildArgs) tool.Result {
			if !install.ValidName(a.Name) {
				return tool.Errorf("the name has only letters, digits and hyphens.")
			}
			if need := a.need(); !scope.Approves(need) {
				return need.Result()
			}
			files, err := g.build(ctx, as.id, scope, a)
			if err == nil && skill.ManifestOf(a.Name, files).Fault != "" {
				err = errors.New("the builder wrote no SKILL.md")
			}
			if err = cmp.Or(err, files.CheckLinks()); err != nil {
				return tool.Errorf("%v.", err)
			}
			p, err := g.workshop.Submit(as.id, filepath.Join(scope.Workspace, "skills", a.Name), files)
			if err != nil {
				return tool.Errorf("%v.", err)
			}
			return tool.Result{Reply: true, Text: fmt.Sprintf("%s is built, as proposal %s. Scan: %s.\nReview it with `pinza skills workshop inspect %[2]s`.",
				a.Name, p.ID, cmp.Or(scan.Worst(scan.Tree(files)), "nothing critical"))}
		}),
	}
}

// build has a coding agent write a skill in an empty folder or, if none is set up, the agent's own model.
func (g *Gateway) build(ctx context.Context, agentID string, scope *tool.Scope, a buildArgs) (filetree.Tree, error) {
	live := g.live.Load()
	config := live.settings.ACP
	if a.Builder == "own" || a.Builder == "" && (config.Default == "" && len(config.Agents) == 0 || config.Backend == "acpx") {
		return live.Agents[agentID].Build(ctx, a.Name, a.Idea)
	}
	dir, err := os.MkdirTemp("", "pinza-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	task := acp.Task{Agent: a.Builder, Prompt: skill.BuildBrief(a.Name, a.Idea), Dir: dir, Scratch: true, Cautious: true, Emit: scope.Turn.Emit}
	if _, err := g.runCodingAgent(ctx, task, agentID, askIn(scope.Turn.Asked())); err != nil {
		return nil, err
	}
	return skill.Files(dir)
}
