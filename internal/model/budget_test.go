package model

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/store"
)

// A shop is hosts that each serve one call a second, and bill as much as they may.
type shop struct {
	*Pool
	t *testing.T

	mu      sync.Mutex
	billed  Amount
	served  map[string][]config.URL // by session
	dead    config.URL
	notices []string
}

type counter struct {
	*shop
	url  config.URL
	seat chan struct{}
}

func (c counter) Chat(_ context.Context, req Request, onText func(string)) (Response, error) {
	c.seat <- struct{}{}
	time.Sleep(time.Second)
	<-c.seat
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.url == c.dead {
		return Response{}, &Error{Kind: Unreachable}
	}
	u := chat.Usage{Input: req.Tokens() * 6 / 5, Output: max(req.Model.MaxTokens, 1)}
	c.billed = c.billed.plus(Amount{c.chargeable(req.Model).of(u), float64(u.Input + u.Output)})
	c.served[req.Session] = append(c.served[req.Session], c.url)
	onText("ok")
	return Response{Text: "ok", Usage: u}, nil
}

func inShop(t *testing.T, limits Limits, hosts []config.URL, test func(*shop)) {
	synctest.Test(t, func(t *testing.T) {
		log := slog.New(slog.DiscardHandler)
		db, err := store.Open(context.Background(), filepath.Join(t.TempDir(), "db"), log)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		s := &shop{t: t, served: map[string][]config.URL{}}
		limits.Zone = time.UTC
		s.Pool = NewPool(Options{Log: log, Limits: limits,
			Config: Config{Mode: "replace", Providers: map[string]ProviderConfig{"p": {Hosts: hosts, Models: []Listed{{ID: "m", MaxTokens: 1000, Cost: &Price{Input: 3, Output: 15}}}}}},
			Budget: &Budget{Ledger: Ledger{db}, Tell: func(text string) {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.notices = append(s.notices, text)
			}},
			Protocols: map[string]func(Endpoint) Provider{"openai-completions": func(e Endpoint) Provider { return counter{s, e.Config.BaseURL, make(chan struct{}, 1)} }},
		})
		test(s)
	})
}

func (s *shop) call(ctx context.Context, name string, caller, words int) error {
	_, err := s.Chat(ctx, Call{Choice: Choice{Primary: name}, Tag: Tag{Agent: fmt.Sprint("a", caller%2), Session: fmt.Sprint(caller)},
		Request: Request{Entries: []chat.Entry{{Role: chat.User, Text: strings.Repeat("word ", words)}}}})
	return err
}

// crowd has callers each make calls until they are refused or have made enough.
func (s *shop) crowd(ctx context.Context, name string, callers, calls int) {
	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() {
			random := rand.New(rand.NewPCG(uint64(caller), 0))
			for range calls {
				if err := s.call(ctx, name, caller, 1+random.IntN(2000)); errors.As(err, new(*CapError)) {
					return
				} else if err != nil {
					s.t.Error(err)
				}
			}
		})
	}
	all.Wait()
}

var oneHost = []config.URL{"https://a.example"}

func TestFiftyCallersNeverPassACap(t *testing.T) {
	for _, c := range []struct {
		model string
		cap   Cap
	}{{"p/m", Cap{DailyUSD: new(2.0)}}, {"p/m", Cap{DailyTokens: new(200_000)}}, {"p/unpriced", Cap{DailyUSD: new(10.0)}}} {
		inShop(t, Limits{BudgetConfig: BudgetConfig{Cap: c.cap}}, oneHost, func(s *shop) {
			s.crowd(context.Background(), c.model, 50, 1000)
			limit := c.cap.limit()
			if used := max(s.billed.USD/limit.USD, s.billed.Tokens/limit.Tokens); used > 1 || used < 0.97 {
				t.Errorf("%s: billed %+v of %+v", c.model, s.billed, limit)
			}
			s.Budget = &Budget{Ledger: s.Budget.Ledger, Tell: s.Budget.Tell} // a restart
			if err := s.call(context.Background(), c.model, 0, 5000); !errors.As(err, new(*CapError)) || len(s.notices) != 2 {
				t.Errorf("after a restart: %v; the notices are %q", err, s.notices)
			}
			if time.Sleep(24 * time.Hour); s.call(context.Background(), c.model, 0, 5000) != nil {
				t.Error("the next day is refused too")
			}
		})
	}
}

func TestAgentsAndPursesHaveTheirOwnCaps(t *testing.T) {
	inShop(t, Limits{Agents: map[string]Cap{"a1": {DailyUSD: new(0.0)}}}, oneHost, func(s *shop) {
		ctx := context.Background()
		if s.call(ctx, "p/m", 0, 1) != nil || s.call(ctx, "p/m", 1, 1) == nil {
			t.Error("only a1 has a cap")
		}
		council := WithPurse(ctx, Purse{Name: "council", USD: 0.5})
		s.crowd(WithPurse(council, Purse{Name: "member", Tokens: 10_000}), "p/m", 10, 1000)
		s.crowd(council, "p/m", 10, 1000)
		s.crowd(WithPurse(ctx, Purse{Name: "council-2"}), "p/m", 1, 3)
		member, _ := s.Budget.Spent(ctx, "council/member")
		whole, _ := s.Budget.Spent(ctx, "council")
		other, err := s.Budget.Spent(ctx, "council-2")
		if tokens := member.Input + member.Output; err != nil || tokens > 10_000 || tokens < 7000 || *whole.CostUSD > 0.5 || *whole.CostUSD < 0.45 || other.Calls != 3 {
			t.Errorf("member %+v, council $%f, other %+v, %v", member, *whole.CostUSD, other, err)
		}
	})
}

func TestThreeHostsShareTheLoad(t *testing.T) {
	hosts, took := []config.URL{"http://a", "http://b", "http://c"}, map[int]time.Duration{}
	for _, n := range []int{1, 3} {
		inShop(t, Limits{}, hosts[:n], func(s *shop) {
			start := time.Now()
			s.crowd(context.Background(), "p/m", 20, 6)
			took[n] = time.Since(start)
			moves := 0
			for _, served := range s.served {
				for i := range served[1:] {
					if served[i] != served[i+1] {
						moves++
					}
				}
			}
			if moves > 4 { // as the last calls drain, a host falls idle
				t.Errorf("sessions changed hosts %d times in 120 calls", moves)
			}
		})
	}
	if rate := took[1].Seconds() / took[3].Seconds(); rate < 2.7 {
		t.Errorf("three hosts give %.2f times the rate of one", rate)
	} else {
		t.Logf("three hosts give %.2f times the rate of one", rate)
	}
}

func TestADeadHostIsSteppedAroundUntilItIsBack(t *testing.T) {
	inShop(t, Limits{}, []config.URL{"http://a", "http://b"}, func(s *shop) {
		s.dead = "http://a"
		start := time.Now()
		for caller := range 3 {
			if err := s.call(context.Background(), "p/m", caller, 1); err != nil {
				t.Error(err)
			}
		}
		took := time.Since(start)
		s.dead = ""
		time.Sleep(hostRest)
		s.crowd(context.Background(), "p/m", 4, 1)
		if got := fmt.Sprint(took, s.served); got != "4s map[0:[http://b http://b] 1:[http://b http://b] 2:[http://b http://b] 3:[http://a]]" {
			t.Error(got)
		}
	})
}
