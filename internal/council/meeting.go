package council

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/text"
)

// A meeting is a council while it runs.
type meeting struct {
	Sitting
	*Record
	hall *Hall
	mu   sync.Mutex // of Record, while members work
}

// A phase has every member write one part of their seat.
type phase struct {
	name   lang.Phrase
	part   func(*Seat) *string
	prompt func(seat Seat, room int) string
	tools  bool
}

var (
	clarifying = lang.Phrase{EN: "Phase 0, what is missing", ES: "Fase 0, qué falta", ZH: "第 0 阶段：缺少什么"}
	answering  = lang.Phrase{EN: "Answers", ES: "Respuestas", ZH: "作答"}
	reviewing  = lang.Phrase{EN: "Reviews", ES: "Revisiones", ZH: "互评"}
	summing    = lang.Phrase{EN: "Synthesis, by %s", ES: "Síntesis, por %s", ZH: "由 %s 总结"}
	tooLate    = lang.Phrase{EN: "no answer in %s", ES: "sin respuesta en %s", ZH: "%s 内未回答"}
	saidNone   = lang.Phrase{EN: "an empty answer", ES: "una respuesta vacía", ZH: "回答为空"}
	noQuorum   = lang.Phrase{
		EN: "The council has no quorum: %d of the %d needed took part. Absent: %s. `pinza council resume %s` tries again.",
		ES: "El consejo no tiene quórum: participaron %d de los %d necesarios. Ausentes: %s. `pinza council resume %s` lo reintenta.",
		ZH: "议事会未达到法定人数：%d 人参与，需要 %d 人。缺席：%s。可用 `pinza council resume %s` 重试。",
	}
)

func shuffled(n int) []int { return rand.Perm(n) }

func (m *meeting) hold(ctx context.Context) error {
	if !m.Clarified {
		if err := m.quorate(ctx, phase{clarifying, func(s *Seat) *string { return &s.Doubts }, m.doubtsPrompt, false}); err != nil {
			return err
		}
		m.Questions, m.Assumptions = mergeDoubts(m.Seats)
		if m.Questions != nil && !m.NoQuestions {
			m.Status = Waiting
			return nil
		}
		m.closeQuestions()
	}
	if err := m.quorate(ctx, phase{answering, func(s *Seat) *string { return &s.Answer }, m.answerPrompt, m.Mode == Research}); err != nil {
		return err
	}
	if len(m.answered()) > 1 {
		if _, err := m.poll(ctx, phase{reviewing, func(s *Seat) *string { return &s.Review }, m.reviewPrompt, false}); err != nil {
			return err
		}
	}
	return m.sumUp(ctx)
}

func (m *meeting) answered() []Seat {
	return slices.DeleteFunc(slices.Clone(m.Seats), func(s Seat) bool { return s.Answer == "" })
}

func (m *meeting) quorate(ctx context.Context, p phase) error {
	present, err := m.poll(ctx, p)
	if quorum := min(cmp.Or(m.Quorum, len(m.Seats)/2+1), len(m.Seats)); err == nil && present < quorum {
		return noQuorum.Err(present, quorum, m.absences(), m.ID)
	}
	return err
}

// poll asks all members at once, and returns how many have done their part.
func (m *meeting) poll(ctx context.Context, p phase) (present int, err error) {
	seats := slices.Clone(m.Seats)
	var members sync.WaitGroup
	for i, seat := range seats {
		if *p.part(&seat) != "" || seat.Absent != "" {
			continue
		}
		members.Go(func() {
			said, failure := m.ask(ctx, seat.Model, p.tools, func(room int) string {
				m.mu.Lock()
				defer m.mu.Unlock()
				return p.prompt(seat, room)
			})
			m.mu.Lock()
			defer m.mu.Unlock()
			*p.part(&m.Seats[i]) = said
			if failure != nil && ctx.Err() == nil {
				m.Seats[i].Absent = failure.Error()
			}
			err = errors.Join(err, m.hall.save(m.Record))
		})
	}
	members.Wait()
	m.Absent = []string{}
	for _, seat := range m.Seats {
		if *p.part(&seat) != "" {
			present++
		}
		if seat.Absent != "" {
			m.Absent = append(m.Absent, seat.Model)
		}
	}
	if ctx.Err() == nil {
		m.account(ctx)
		m.Progress(fmt.Sprintf("%s: %d/%d · %s", p.name.In(m.Language), present, len(m.Seats), m.Cost(m.Language)))
	}
	return present, cmp.Or(context.Cause(ctx), err)
}

// ask gets one model's text within the phase's deadline. prompt is told how
// many tokens it may fill.
func (m *meeting) ask(ctx context.Context, ref string, tools bool, prompt func(room int) string) (string, error) {
	limit := cmp.Or(m.Timeout, 180).Duration()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New(tooLate.In(m.Language, limit)))
	defer cancel()
	choice, models := model.Choice{Primary: ref}, m.Sitting.Agent.Models
	info, err := models.First(ctx, choice)
	var result model.Result
	if err == nil {
		errand := agent.Errand{Call: model.Call{Choice: choice, Tag: m.tag(), Request: model.Request{System: m.system(),
			Entries: []chat.Entry{{Role: chat.User, Text: prompt(info.Window * 2 / 3)}}}}}
		if tools && !info.NoTools {
			m.equip(&errand)
		}
		result, err = errand.Run(ctx, models)
	}
	result.Text = unmarked(result.Text)
	if e, ok := errors.AsType[*model.Error](err); ok {
		err = errors.New(string(e.Kind)) // its detail may quote the server
	} else if err == nil && strings.TrimSpace(result.Text) == "" {
		err = errors.New(saidNone.In(m.Language))
	}
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	if speaker := result.Model.Ref(); speaker != info.Ref() {
		m.noteStandIn(ref, speaker)
	}
	return m.onlyOpened(text.Head(strings.TrimSpace(result.Text), maxSaidChars)), nil
}

// noteStandIn keeps one model's words from passing for several opinions.
func (m *meeting) noteStandIn(member, speaker string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.StandIns == nil {
		m.StandIns = map[string]string{}
	}
	m.StandIns[member] = speaker
}

// maxSaidChars bounds one contribution.
const maxSaidChars = 40_000

// sumUp has the chair write the synthesis or, failing that, a member.
func (m *meeting) sumUp(ctx context.Context) (err error) {
	var chairs []string
	if !slices.Contains(m.Absent, m.Record.Chair) {
		chairs = append(chairs, m.Record.Chair)
	}
	for _, seat := range m.answered() {
		if seat.Absent == "" && !slices.Contains(chairs, seat.Model) {
			chairs = append(chairs, seat.Model)
		}
	}
	err = errors.New("nobody is left")
	for _, chair := range chairs {
		m.Progress(summing.In(m.Language, chair))
		if m.Synthesis, err = m.ask(ctx, chair, false, m.synthesisPrompt); err == nil {
			m.Status, m.Record.Chair = Done, chair
			return nil
		}
		if ctx.Err() != nil {
			break
		}
		m.Absent = append(m.Absent, chair)
	}
	return fmt.Errorf("no member could write the synthesis (%w); `pinza council resume %s` tries again", err, m.ID)
}
