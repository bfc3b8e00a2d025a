package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"pinza/internal/channel/webhook"
	"pinza/internal/chat"
	"pinza/internal/dispatch"
	"pinza/internal/mailbox"
	"pinza/internal/schedule"
)

func isChat(to chat.Address) bool { return to.Remote() && to.Channel != webhook.Name }

// addresses returns where a task's output goes, and why it cannot go elsewhere.
func (h jobHost) addresses(job *schedule.Job, t schedule.Task) (all []chat.Address, err error) {
	for _, target := range t.Delivery.Targets() {
		to, fault := h.address(job, target)
		if fault != nil {
			err = errors.Join(err, fault)
			continue
		}
		// With no chat to send it to, a script's output would only pile up.
		unread := to.Channel == chat.Terminal && (t.Payload.Kind == schedule.Command || t.Payload.Kind == schedule.Skill)
		if !unread && !slices.Contains(all, to) {
			all = append(all, to)
		}
	}
	return all, err
}

func (h jobHost) address(job *schedule.Job, t schedule.Target) (chat.Address, error) {
	if t.Channel == "last" {
		t.Channel = ""
	}
	switch {
	case t.IsURL():
		return chat.Address{Channel: webhook.Name, Chat: t.To}, nil
	case t.To != "":
		return h.dispatcher.Route(dispatch.Destination{Channel: t.Channel, Account: t.Account, Agent: job.Agent, Target: t.To, Thread: t.Thread})
	case t.Channel == "":
		return h.ownerAddress(), nil
	}
	for _, to := range h.ownerAddresses() {
		if to.Channel == t.Channel {
			return h.address(job, schedule.Target{Channel: to.Channel, Account: t.Account, To: to.Chat})
		}
	}
	return chat.Address{}, fmt.Errorf("commands.ownerAllowFrom names nobody on %s, so name the chat to send to", t.Channel)
}

// A hookBody is what a job posts to a URL.
type hookBody struct {
	JobID  string    `json:"jobId"`
	Name   string    `json:"name"`
	Step   string    `json:"step,omitempty"`
	RunID  int64     `json:"runId"`
	Status string    `json:"status"`
	Time   time.Time `json:"time"`
	Output string    `json:"output"`
}

func (h jobHost) Letters(w schedule.Work, r schedule.Result) (letters []mailbox.Letter, err error) {
	addresses, err := h.addresses(w.Job, w.Task)
	for _, to := range addresses {
		letter := mailbox.Letter{To: to, Text: r.Text, Files: r.Files, Plain: w.Delivery.Plain}
		if to.Channel == webhook.Name {
			body, _ := json.Marshal(hookBody{w.Job.ID, w.Job.Name, w.Name, w.Run, schedule.OK, time.Now(), r.Text})
			letter = mailbox.Letter{To: to, Text: string(body)}
		}
		letters = append(letters, letter)
	}
	return letters, err
}

// Posted has the chat's history take the letter before anyone can answer it.
func (h jobHost) Posted(w schedule.Work, r schedule.Result, letter mailbox.Letter) {
	if isChat(letter.To) {
		if err := h.dispatcher.Pushed(w.Key+" "+letter.Key, cmp.Or(w.Name, w.Job.Name), r.Text, r.Session, letter.To); err != nil {
			h.log.Warn("a job's output is not in its chat's history", "job", w.Job.ID, "error", err)
		}
	}
	h.Send(letter)
}

func (h jobHost) Alert(text string) mailbox.Letter {
	return mailbox.Letter{To: h.ownerAddress(), Text: text}
}

func (h jobHost) Send(letter mailbox.Letter) { h.courier.Send(letter) }
