package access

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/store"
	"pinza/internal/text"
)

const (
	codeLife   = time.Hour
	maxPending = 3 // for each account
	// codeLetters has none that is mistaken for another.
	codeLetters = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
)

// Why a stranger gets no code.
var (
	ErrAsked   = errors.New("their pairing request waits in `pinza pairing list`")
	ErrTooMany = fmt.Errorf("%d pairing requests are waiting already", maxPending)
)

// A Request is a stranger's wish to write in private.
type Request struct {
	From     chat.Address `json:"from"`
	Sender   string       `json:"id"`
	Name     string       `json:"name,omitempty"`
	Code     string       `json:"code"`
	Message  string       `json:"message"` // the id of the one that asked
	Time     time.Time    `json:"createdAt"`
	Approved bool         `json:"approved"`
}

func (r Request) at(a chat.Address) bool {
	return r.From.Channel == a.Channel && r.From.Account == a.Account
}

func (r Request) expired() bool { return !r.Approved && time.Since(r.Time) > codeLife }

// Pairings are the requests, read from the database once when first needed.
type Pairings struct {
	DB *store.DB

	mu  sync.Mutex
	all []Request
}

// with runs f on the requests that have not expired.
func (p *Pairings) with(f func() error) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.all == nil {
		all, err := store.All(context.Background(), p.DB, func(row store.Row, r *Request) error {
			return row.Scan(store.JSON{V: r})
		}, `SELECT request FROM pairings`)
		if err != nil {
			return err
		}
		p.all = all
	}
	for i, r := range slices.Backward(p.all) {
		if r.expired() {
			if err := p.remove(i); err != nil {
				return err
			}
		}
	}
	return f()
}

func (p *Pairings) remove(i int) error {
	r := p.all[i]
	err := p.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`DELETE FROM pairings WHERE channel = ? AND account = ? AND sender = ?`, r.From.Channel, r.From.Account, r.Sender)
	})
	if err == nil {
		p.all = slices.Delete(p.all, i, i+1)
	}
	return err
}

func (p *Pairings) save(r Request) error {
	return p.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`INSERT OR REPLACE INTO pairings VALUES (?, ?, ?, ?)`, r.From.Channel, r.From.Account, r.Sender, store.JSON{V: r})
	})
}

// Approved reports whether the owner has let a sender in at an account.
func (p *Pairings) Approved(at chat.Address, sender channel.Sender) (ok bool, err error) {
	err = p.with(func() error {
		ok = slices.ContainsFunc(p.all, func(r Request) bool {
			return r.Approved && r.at(at) && (r.Sender == sender.ID || slices.Contains(sender.Aliases, r.Sender))
		})
		return nil
	})
	return ok, err
}

// Ask returns the code to send in answer to a stranger's message. Only their
// first gets one, so that nobody can make the account chatter.
func (p *Pairings) Ask(m chat.Message) (code string, err error) {
	err = p.with(func() error {
		pending := 0
		for _, r := range p.all {
			switch {
			case r.Approved || !r.at(m.From):
			case r.Sender == m.Sender.ID && r.Message == m.ID: // delivered again
				code = r.Code
				return nil
			case r.Sender == m.Sender.ID:
				return ErrAsked
			default:
				pending++
			}
		}
		if pending >= maxPending {
			return ErrTooMany
		}
		r := Request{From: m.From, Sender: m.Sender.ID, Name: m.Sender.Name, Code: newCode(), Message: m.ID, Time: time.Now()}
		if err := p.save(r); err != nil {
			return err
		}
		p.all, code = append(p.all, r), r.Code
		return nil
	})
	return code, err
}

func newCode() string {
	code := make([]byte, 8)
	_, _ = rand.Read(code) // it never fails
	for i, b := range code {
		code[i] = codeLetters[int(b)%len(codeLetters)]
	}
	return string(code)
}

// A Filter picks requests by channel and account. What is empty picks any.
type Filter struct{ Channel, Account string }

func (f Filter) has(r Request) bool {
	return (f.Channel == "" || strings.EqualFold(f.Channel, r.From.Channel)) && (f.Account == "" || strings.EqualFold(f.Account, r.From.Account))
}

// List returns the requests that wait, and those that were approved.
func (p *Pairings) List(f Filter) (waiting, approved []Request, err error) {
	waiting, approved = []Request{}, []Request{}
	err = p.with(func() error {
		for _, r := range p.all {
			if f.has(r) && r.Approved {
				approved = append(approved, r)
			} else if f.has(r) {
				waiting = append(waiting, r)
			}
		}
		return nil
	})
	return waiting, approved, err
}

// Approve lets in whoever was given a code.
func (p *Pairings) Approve(f Filter, code string) (r Request, err error) {
	typed := strings.NewReplacer(" ", "", "-", "").Replace(text.Fold(code))
	err = p.with(func() error {
		i := slices.IndexFunc(p.all, func(r Request) bool { return f.has(r) && strings.EqualFold(r.Code, typed) })
		if i < 0 {
			return fmt.Errorf("no pairing request has the code %s; a code lasts an hour, and `pinza pairing list` shows those that wait", code)
		}
		r = p.all[i]
		r.Approved = true
		if err := p.save(r); err != nil {
			return err
		}
		p.all[i] = r
		return nil
	})
	return r, err
}

// Revoke forgets a sender's requests, approved or not, and returns how many.
func (p *Pairings) Revoke(f Filter, sender string) (n int, err error) {
	err = p.with(func() error {
		for i, r := range slices.Backward(p.all) {
			if f.has(r) && (People{sender}).names(r.From.Channel, []string{r.Sender}) {
				if err := p.remove(i); err != nil {
					return err
				}
				n++
			}
		}
		return nil
	})
	return n, err
}

// Add lets in a sender whom the owner has approved elsewhere.
func (p *Pairings) Add(at chat.Address, sender string) error {
	return p.with(func() error {
		r := Request{From: at, Sender: sender, Code: newCode(), Time: time.Now(), Approved: true}
		if err := p.save(r); err != nil {
			return err
		}
		p.all = append(slices.DeleteFunc(p.all, func(old Request) bool { return old.at(at) && old.Sender == sender }), r)
		return nil
	})
}
