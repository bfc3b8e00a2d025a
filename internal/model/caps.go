package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pinza/internal/lang"
)

// A Cap is an agent's `budget` block. What is nil has no limit.
type Cap struct {
	DailyUSD    *float64 `key:"dailyUsd" min:"0" json:"dailyUsd"`
	DailyTokens *int     `key:"dailyTokens" min:"0" json:"dailyTokens"`
}

// BudgetConfig is the `budget` block.
type BudgetConfig struct {
	Cap
	// Fallback answers once a cap is reached. Empty: a free local model, if any is configured.
	Fallback string `key:"fallback"`
	// Assumed is what a hosted model of unknown price counts as. nil: a dear one.
	Assumed *Price `key:"assumedCost"`
}

// AssumedPrice returns what counts against dollar caps for a model of unknown price.
func (c BudgetConfig) AssumedPrice() Price { return *cmp.Or(c.Assumed, &Price{Input: 5, Output: 25}) }

// Limits are the caps of one version of the configuration.
type Limits struct {
	BudgetConfig
	Agents   map[string]Cap
	Zone     *time.Location // in which a day begins; nil: the host's
	Language lang.Code
}

// Today returns when the present day began.
func (l Limits) Today() time.Time {
	now := time.Now().In(cmp.Or(l.Zone, time.Local))
	start := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	if start.Day() != now.Day() { // the clocks skipped midnight
		start = start.Add(time.Hour)
	}
	return start
}

// An Amount is spending, or a limit on it.
type Amount struct {
	USD    float64 `json:"usd"`
	Tokens float64 `json:"tokens"`
}

var unlimited = Amount{math.Inf(1), math.Inf(1)}

func (a Amount) plus(b Amount) Amount  { return Amount{a.USD + b.USD, a.Tokens + b.Tokens} }
func (a Amount) minus(b Amount) Amount { return Amount{a.USD - b.USD, a.Tokens - b.Tokens} }

// within lets what is free pass a dollar cap that is used up.
func (a Amount) within(b Amount) bool { return a.USD <= max(b.USD, 0) && a.Tokens <= b.Tokens }

func (c Cap) limit() Amount {
	limit := unlimited
	if c.DailyUSD != nil {
		limit.USD = *c.DailyUSD
	}
	if c.DailyTokens != nil {
		limit.Tokens = float64(*c.DailyTokens)
	}
	return limit
}

// A Purse is one caller's own cap, such as a council's. It is not daily, it
// outlasts restarts, and the daily caps hold beside it.
type Purse struct {
	Name   string  // unique to the caller
	USD    float64 // 0: no limit
	Tokens int     // 0: no limit
}

type pursesKey struct{}

// WithPurse charges the calls made under a context to a purse, as well as to
// those that it had. A purse within another is named "outer/inner".
func WithPurse(ctx context.Context, p Purse) context.Context {
	outer := purses(ctx)
	if len(outer) > 0 {
		p.Name = outer[len(outer)-1].Name + "/" + p.Name
	}
	return context.WithValue(ctx, pursesKey{}, append(slices.Clip(outer), p))
}

func purses(ctx context.Context) []Purse {
	all, _ := ctx.Value(pursesKey{}).([]Purse)
	return all
}

// A scope is what one cap counts: a day, an agent's day, or a purse.
type scope struct {
	day          int64 // in Unix milliseconds
	agent, purse string
}

// A ceiling is a scope with its limit.
type ceiling struct {
	scope
	limit Amount
}

// ceilings returns those that a call is under, with a limit or not.
func (l Limits) ceilings(ctx context.Context, agent string) []ceiling {
	day := l.Today().UnixMilli()
	all := []ceiling{{scope{day: day}, l.limit()}}
	if agent != "" {
		all = append(all, ceiling{scope{day: day, agent: agent}, l.Agents[agent].limit()})
	}
	for _, p := range purses(ctx) {
		all = append(all, ceiling{scope{purse: p.Name}, Amount{cmp.Or(p.USD, unlimited.USD), cmp.Or(float64(p.Tokens), unlimited.Tokens)}})
	}
	return all
}

// String spells the limit, and whose it is.
func (c ceiling) String() string {
	var limits []string
	if c.limit.USD != unlimited.USD {
		limits = append(limits, fmt.Sprintf("$%g", c.limit.USD))
	}
	if c.limit.Tokens != unlimited.Tokens {
		limits = append(limits, fmt.Sprintf("%.0f tokens", c.limit.Tokens))
	}
	return strings.TrimPrefix(c.agent+": "+strings.Join(limits, ", "), ": ")
}

// A CapError refuses a call, before it is sent, that could pass a cap.
type CapError struct{ ceiling }

// Daily reports whether the cap is a day's, and not a purse.
func (e *CapError) Daily() bool { return e.purse == "" }

func (e *CapError) Error() string { return e.Explain(lang.English) }

// Explain implements lang.Error.
func (e *CapError) Explain(c lang.Code) string {
	if e.Daily() {
		return capReached.In(c, e.ceiling)
	}
	return purseEmpty.In(c, e.ceiling)
}

var (
	capReached = lang.Phrase{
		EN: "Today's budget (%s) has no room for another model call. Commands and scripts still work. It renews at midnight; `pinza usage` shows where it went.",
		ES: "El presupuesto de hoy (%s) no alcanza para otra llamada al modelo. Los comandos y scripts siguen funcionando. Se renueva a medianoche; `pinza usage` muestra en qué se fue.",
		ZH: "今日预算（%s）已不足以再调用模型。命令和脚本仍可使用。预算在午夜重置；`pinza usage` 可查看明细。",
	}
	capStoodIn = lang.Phrase{
		EN: "Today's budget (%s) is used up, so %s answers until midnight.",
		ES: "El presupuesto de hoy (%s) se agotó, así que %s responde hasta medianoche.",
		ZH: "今日预算（%s）已用完，午夜前改由 %s 回答。",
	}
	capNear = lang.Phrase{
		EN: "Over 80%% of today's budget (%s) is spent. `pinza usage` shows on what.",
		ES: "Ya se gastó más del 80%% del presupuesto de hoy (%s). `pinza usage` muestra en qué.",
		ZH: "今日预算（%s）已使用超过 80%%。`pinza usage` 可查看明细。",
	}
	purseEmpty = lang.Phrase{EN: "This task has used up its budget (%s).", ES: "Esta tarea agotó su presupuesto (%s).", ZH: "此任务的预算（%s）已用完。"}
)
