// Package council puts one question to several models: each answers alone, each
// reviews the others without knowing who they are, and a chair sums up.
package council

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/store"
)

// Limits on a council.
const (
	MaxMembers       = 12
	MaxQuestionBytes = 64 << 10
)

// Config is the `council` block.
type Config struct {
	Members []string       `key:"members"`
	Chair   string         `key:"chair"`                  // empty: the first member
	Quorum  int            `key:"quorum" min:"1"`         // 0: more than half
	Timeout config.Seconds `key:"timeoutSeconds" min:"1"` // of each phase; 0: three minutes
}

// Validate implements config.Validator.
func (c Config) Validate() error {
	if len(c.Members) > MaxMembers {
		return fmt.Errorf("it may have %d members", MaxMembers)
	}
	if c.Quorum > len(c.Members) && c.Members != nil {
		return fmt.Errorf("a quorum of %d needs more than %d members", c.Quorum, len(c.Members))
	}
	return nil
}

// The modes.
const (
	Deliberate = "deliberate"
	Research   = "research"
	Brainstorm = "brainstorm"
)

// Modes lists them, the default first.
func Modes() []string { return []string{Deliberate, Research, Brainstorm} }

// The states of a council.
const (
	Running   = "running" // or interrupted; running it again goes on
	Waiting   = "waiting" // for answers to its questions
	Done      = "done"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// A Seat is one member's part.
type Seat struct {
	Model  string `json:"model"`
	Letter string `json:"letter"` // all that the others know it by
	Doubts string `json:"doubts,omitempty"`
	Answer string `json:"answer,omitempty"`
	Review string `json:"review,omitempty"`
	// Absent is why it dropped out. It is not waited for again.
	Absent string `json:"absent,omitempty"`
}

// A Record is all of one council.
type Record struct {
	ID       string    `json:"id"`
	Status   string    `json:"status"`
	Question string    `json:"question"`
	Mode     string    `json:"mode"`
	Agent    string    `json:"agent"`
	Created  time.Time `json:"createdAt"`
	// Spoken is the question's language, which a short answer such as "300" does not change.
	Spoken lang.Code `json:"language,omitempty"`

	NoQuestions bool     `json:"noQuestions,omitempty"`
	Questions   []string `json:"questions,omitempty"` // while it waits
	Asked       []string `json:"asked,omitempty"`     // those, once it has gone on
	Assumptions []string `json:"assumptions,omitempty"`
	Clarified   bool     `json:"clarified"` // Phase 0 is over
	Context     string   `json:"context,omitempty"`

	Seats     []Seat   `json:"members"`
	Chair     string   `json:"chair"` // who wrote the synthesis, once one has
	Synthesis string   `json:"synthesis,omitempty"`
	Absent    []string `json:"absent"`
	Sources   []string `json:"sources,omitempty"` // that were really opened
	Error     string   `json:"error,omitempty"`
	// StandIns are the free models that spoke at a daily cap, by the model whose place each took.
	StandIns map[string]string `json:"standIns,omitempty"`

	Calls   int        `json:"modelCalls"`
	Usage   chat.Usage `json:"usage"`
	CostUSD *float64   `json:"costUsd"` // nil: unknown

	Session string `json:"session,omitempty"` // whose next message answers its questions
	Turn    string `json:"-"`                 // the message that drives it
}

// A Hall keeps the councils of one state folder.
type Hall struct {
	DB      *store.DB
	sitting sync.Map // id → chan struct{}
}

// A Request convenes a council, or goes on with one.
type Request struct {
	// Turn makes the request safe to repeat.
	Turn, Session  string
	Question, Mode string
	NoQuestions    bool
	// ID names a council to go on with, and Answer replies to its questions.
	ID, Answer string
}

// A Sitting is what a council runs on.
type Sitting struct {
	Config
	Agent    *agent.Agent
	Caller   chat.Caller
	Language lang.Code
	Progress func(line string)
}

// ErrNoMembers means that no council is configured.
var ErrNoMembers = lang.Phrase{
	EN: "A council needs two models or more. Name them with: pinza config set council.members '[\"PROVIDER/MODEL\", \"PROVIDER/MODEL\"]'",
	ES: "Un consejo necesita dos modelos o más. Nómbralos con: pinza config set council.members '[\"PROVEEDOR/MODELO\", \"PROVEEDOR/MODELO\"]'",
	ZH: "议事会至少需要两个模型。请运行：pinza config set council.members '[\"提供方/模型\", \"提供方/模型\"]'",
}.Err()

// Run takes a council as far as it can go: to its questions, or to its end.
// Whatever a member has said is stored, and is not paid for again.
func (h *Hall) Run(ctx context.Context, s Sitting, req Request) (*Record, error) {
	r, err := h.open(ctx, s, req)
	if err != nil {
		return nil, err
	}
	leave, err := h.enter(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	defer leave()
	if r, err = h.Get(ctx, r.ID); err != nil || r.Status == Done || r.Status == Waiting && (req.ID == "" || r.Turn == req.Turn) {
		return r, err
	}
	if r.Status == Waiting {
		r.Context = strings.TrimSpace(req.Answer)
		r.closeQuestions()
	}
	if r.Status == Failed {
		for i := range r.Seats {
			r.Seats[i].Absent = "" // they get another chance
		}
	}
	r.Status, r.Turn, r.Error = Running, req.Turn, ""
	r.Spoken = cmp.Or(r.Spoken, s.Language)
	s.Language = r.Spoken
	m := &meeting{Sitting: s, hall: h, Record: r}
	if err = h.save(r); err == nil {
		err = m.hold(ctx)
	}
	if err != nil && ctx.Err() == nil {
		r.Status, r.Error = Failed, err.Error()
	}
	m.account(context.WithoutCancel(ctx))
	return r, cmp.Or(context.Cause(ctx), errors.Join(err, h.save(r)))
}

// enter waits until nobody else is running a council.
func (h *Hall) enter(ctx context.Context, id string) (leave func(), err error) {
	over := make(chan struct{})
	for {
		other, busy := h.sitting.LoadOrStore(id, over)
		if !busy {
			return func() {
				h.sitting.Delete(id)
				close(over)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// closeQuestions ends Phase 0.
func (r *Record) closeQuestions() {
	r.Clarified = true
	r.Asked, r.Questions = r.Questions, nil
}

// open finds the council that a request is about, or makes it.
func (h *Hall) open(ctx context.Context, s Sitting, req Request) (*Record, error) {
	if req.ID != "" {
		return h.Get(ctx, req.ID)
	}
	req.Question = strings.TrimSpace(req.Question)
	req.Mode = cmp.Or(strings.ToLower(req.Mode), Deliberate)
	switch {
	case len(s.Members) < 2:
		return nil, ErrNoMembers
	case req.Question == "" || len(req.Question) > MaxQuestionBytes:
		return nil, fmt.Errorf("give a question of at most %d bytes", MaxQuestionBytes)
	case !slices.Contains(Modes(), req.Mode):
		return nil, fmt.Errorf("the mode is one of %s", strings.Join(Modes(), ", "))
	}
	// The same question again picks up what was interrupted.
	found, err := h.read(ctx, `turn = ? OR status = 'running' AND session = ? AND created_at > ? AND record ->> 'question' = ? AND record ->> 'mode' = ? ORDER BY rowid DESC LIMIT 1`,
		req.Turn, req.Session, time.Now().Add(-24*time.Hour).UnixMilli(), req.Question, req.Mode)
	if err != nil {
		return nil, err
	}
	if len(found) > 0 {
		return found[0], nil
	}
	r := &Record{ID: strings.ToLower(rand.Text()[:6]), Status: Running, Question: req.Question, Mode: req.Mode, Agent: s.Agent.ID, Created: time.Now(),
		NoQuestions: req.NoQuestions, Chair: cmp.Or(s.Chair, s.Members[0]), Absent: []string{}, Session: req.Session, Turn: req.Turn}
	for i, place := range shuffled(len(s.Members)) {
		r.Seats = append(r.Seats, Seat{Model: s.Members[i], Letter: string(rune('A' + place))})
	}
	return r, h.save(r)
}

func (m *meeting) tag() model.Tag {
	return model.Tag{Agent: m.Sitting.Agent.ID, Session: "council:" + m.ID, Purpose: "council"}
}

// account reads from the ledger what the council has cost so far.
func (m *meeting) account(ctx context.Context) {
	totals, err := model.Ledger{DB: m.hall.DB}.Totals(ctx, m.Created.Add(-time.Second), m.tag().Session)
	if err != nil {
		return
	}
	m.Calls, m.Usage, m.CostUSD = 0, chat.Usage{}, new(0.0)
	for _, t := range totals {
		m.Calls += t.Calls
		m.Usage.Add(t.Usage)
		if t.CostUSD == nil && t.Input+t.Output > 0 {
			m.CostUSD = nil
		} else if t.CostUSD != nil && m.CostUSD != nil {
			*m.CostUSD += *t.CostUSD
		}
	}
}
