package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"pinza/internal/tool"
)

// StatusTool returns session_status, which is also the model's clock.
func StatusTool() *tool.Tool {
	type args struct{ SessionKey, Model string }
	return &tool.Tool{
		Name: "session_status", Group: "sessions", Public: true,
		Description: "The clock and the model. Only when asked for them.",
		Schema:      `{"type":"object","properties":{}}`,
		Run: tool.Typed(func(_ context.Context, scope *tool.Scope, a args) tool.Result {
			if a.SessionKey != "" && a.SessionKey != "current" && a.SessionKey != scope.Session {
				return tool.Errorf("only this session, %s, can be shown.", scope.Session)
			}
			if a.Model != "" {
				if err := scope.Turn.SetModel(a.Model); err != nil {
					return tool.Errorf("%v", err)
				}
			}
			return tool.Result{Text: scope.Turn.Status()}
		}),
	}
}

// Status implements tool.Turn.
func (r *run) Status() string {
	now := time.Now().In(r.Config.Timezone.Location())
	return fmt.Sprintf("Time: %s (%s)\nSession: %s\nModel: %s\nThinking: %s\nContext window: %d tokens",
		now.Format("Monday 2006-01-02 15:04 -07:00"), cmp.Or(r.Config.Timezone.Name(), now.Format("MST")),
		r.Session.Key, r.Choice(r.Turn).Primary, cmp.Or(r.Agent.Think(r.Turn), "default"), r.context.Model.Window)
}

// SetModel implements tool.Turn.
func (r *run) SetModel(name string) (err error) {
	var ref string
	if !r.Message.Sender.Owner {
		return errors.New("only the owner can change the model")
	}
	if name != "default" {
		ref, err = r.PickModel(name)
	}
	if err == nil {
		r.Session.Model = ref
	}
	return err
}
