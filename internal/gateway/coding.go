package gateway

import (
	"cmp"
	"context"

	"pinza/internal/acp"
	"pinza/internal/approval"
	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/dispatch"
	"pinza/internal/lang"
	"pinza/internal/tool"
)

var (
	codingAsks   = lang.Phrase{EN: "the coding agent %s asks to do it", ES: "el agente de código %s pide hacerlo", ZH: "编程智能体 %s 请求执行此操作"}
	codingUnsafe = lang.Phrase{
		EN: "it starts a coding agent, which is not sandboxed, after reading text from outside",
		ES: "inicia un agente de código, que no tiene sandbox, tras leer texto externo",
		ZH: "读取外部内容后要启动不受沙箱限制的编程智能体",
	}
)

// runCodingAgent hands a task to a coding agent on the host. What that asks
// permission for is put to the owner in the given chat, or else in their own.
func (g *Gateway) runCodingAgent(ctx context.Context, task acp.Task, agentID string, in chat.Address) (string, error) {
	live := g.live.Load()
	name, err := live.settings.ACP.Pick(task.Agent)
	if err != nil {
		return "", err
	}
	task.Env = live.settings.doc.Env.ForCommands()
	task.Permit = func(ctx context.Context, action string) bool {
		desk, rule := &g.dispatcher.Desk, "command "+name+": "+action
		if desk.Allows(ctx, agentID, rule) {
			return true
		}
		r, err := desk.Put(approval.Request{Agent: agentID, From: name, Shown: action, Reason: codingAsks.In(live.Language, name), Always: []string{rule}},
			cmp.Or(live.settings.Tools.Exec.ApprovalTimeout, 1800).Duration())
		switch {
		case err != nil:
		case in.Channel == chat.Terminal && task.Emit != nil:
			words, _ := r.Question(live.Language, r.Expires.Format("15:04"), false)
			task.Emit(chat.Event{Kind: chat.ApprovalEvent, Tool: r.ID, Text: words})
		case in.Remote():
			err = g.dispatcher.PutToOwner(r, in)
		default:
			err = g.dispatcher.PutToOwner(r, g.ownerAddress())
		}
		if err != nil {
			g.log.Error("the owner could not be asked", "error", err)
			return false
		}
		return desk.Await(ctx, r)
	}
	return live.settings.ACP.Run(ctx, task)
}

func (g *Gateway) codingTool(s *settings, as agentSettings) *tool.Tool {
	return &tool.Tool{
		Name: dispatch.CodingTool, Group: "runtime", Follows: "exec", Rare: true,
		Description: "Hand a programming task to a coding agent on this machine, such as Claude Code, Codex or Gemini CLI, over ACP.",
		Schema:      `{"type":"object","properties":{"task":{"type":"string"},"agent":{"type":"string"},"cwd":{"type":"string"}},"required":["task"]}`,
		Run: tool.Typed(func(ctx context.Context, scope *tool.Scope, a struct{ Task, Agent, Cwd string }) tool.Result {
			name, err := s.ACP.Pick(a.Agent)
			if err != nil {
				return tool.Errorf("%v.", err)
			}
			if as.Tools.Exec.Mode == "deny" {
				return tool.Errorf("it is not allowed: tools.exec.mode is deny.")
			}
			dir := disk.Abs(scope.Workspace, cmp.Or(a.Cwd, s.ACP.Agents[name].Dir))
			need := &tool.Need{Shown: name + " in " + dir + ":\n" + a.Task, Why: codingUnsafe}
			elsewhere := a.Cwd != "" && !disk.Within(disk.Real(scope.Workspace), disk.Real(dir))
			if elsewhere {
				need.Why = codingElsewhere
			}
			if (scope.Stance().Wary || elsewhere) && !scope.Approves(need) {
				return need.Result()
			}
			task := acp.Task{Agent: name, Prompt: a.Task, Dir: dir, Emit: scope.Turn.Emit}
			answer, err := g.runCodingAgent(ctx, task, as.id, askIn(scope.Turn.Asked()))
			if err != nil {
				return tool.Errorf("%v.", err)
			}
			return tool.Result{Text: cmp.Or(answer, "(It said nothing.)"), Reply: true}
		}),
	}
}

var codingElsewhere = lang.Phrase{
	EN: "it starts a coding agent outside the workspace", ES: "inicia un agente de código fuera del espacio de trabajo", ZH: "要在工作区之外启动编程智能体",
}

// askIn returns the chat in which the owner sees a turn's questions. For
// anyone else's turn that is none.
func askIn(m chat.Message) chat.Address {
	if !m.Sender.Owner {
		return chat.Address{Channel: chat.Cron}
	}
	if to := m.Chat(); to.Remote() {
		return to
	}
	return m.From
}
