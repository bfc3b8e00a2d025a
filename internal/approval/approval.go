// Package approval keeps what waits for the owner's yes or no, and what they
// have allowed for good.
package approval

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/store"
)

// The states of a request.
const (
	Pending  = "pending"
	Approved = "approved"
	Denied   = "denied"
	Expired  = "expired"
)

// decidedLife is how long a request is remembered.
const decidedLife = 30 * 24 * time.Hour

// A Request is one action that the owner is asked about.
type Request struct {
	ID      string    `json:"id"`
	Status  string    `json:"status"`
	Agent   string    `json:"agent"`
	Session string    `json:"session,omitempty"`
	From    string    `json:"from,omitempty"` // who asked, and where
	Shown   string    `json:"command"`
	Reason  string    `json:"reason"`
	Always  []string  `json:"always,omitempty"` // the rules that "always" adds
	Created time.Time `json:"createdAt"`
	Expires time.Time `json:"expiresAt"`
	// Then is the message that does the action. If it is nil, someone waits in Await.
	Then *chat.Message `json:"-"`
}

// A Desk holds the requests. Its zero value needs only DB.
type Desk struct {
	DB *store.DB

	waiting sync.Map // id → chan struct{}
}

// Put stores a request, which expires to a refusal after life.
func (d *Desk) Put(r Request, life time.Duration) (Request, error) {
	r.ID, r.Status, r.Created = strings.ToLower(rand.Text()[:6]), Pending, time.Now()
	r.Expires = r.Created.Add(life)
	if r.Then == nil {
		d.waiting.Store(r.ID, make(chan struct{}))
	}
	return r, d.DB.Write(func(tx *store.Tx) error {
		if err := tx.Exec(`DELETE FROM approvals WHERE expires_at < ?`, r.Created.Add(-decidedLife).UnixMilli()); err != nil {
			return err
		}
		return tx.Exec(`INSERT INTO approvals (id, status, request, message, expires_at) VALUES (?, ?, ?, ?, ?)`,
			r.ID, r.Status, store.JSON{V: r}, store.JSON{V: r.Then}, r.Expires.UnixMilli())
	})
}

func (d *Desk) read(ctx context.Context, q store.Querier, where string, args ...any) ([]Request, error) {
	return store.All(ctx, q, func(row store.Row, r *Request) error {
		err := row.Scan(store.JSON{V: r}, &r.Status, store.JSON{V: &r.Then})
		if _, awaited := d.waiting.Load(r.ID); r.Status == Pending && (time.Now().After(r.Expires) || r.Then == nil && !awaited) {
			r.Status = Expired
		}
		return err
	}, `SELECT request, status, message FROM approvals WHERE `+where, args...)
}

// List returns the latest requests, the newest first: those that wait, or all.
func (d *Desk) List(ctx context.Context, all bool) ([]Request, error) {
	found, err := d.read(ctx, d.DB, `? OR status = 'pending' AND expires_at > ? ORDER BY rowid DESC LIMIT 200`, all, time.Now().UnixMilli())
	listed := []Request{}
	for _, r := range found {
		if all || r.Status == Pending {
			listed = append(listed, r)
		}
	}
	return listed, err
}

// Await waits for the answer to a request that has no message to send.
func (d *Desk) Await(ctx context.Context, r Request) (approved bool) {
	decided, _ := d.waiting.Load(r.ID)
	defer d.waiting.Delete(r.ID)
	select {
	case <-decided.(chan struct{}):
	case <-time.After(time.Until(r.Expires)):
	case <-ctx.Done():
	}
	found, _ := d.read(ctx, d.DB, `id = ?`, r.ID)
	return len(found) == 1 && found[0].Status == Approved
}

var (
	unknown = lang.Phrase{EN: "There is no approval %s.", ES: "No existe la aprobación %s.", ZH: "没有编号为 %s 的审批。"}
	tooLate = map[string]lang.Phrase{
		Approved: {EN: "%s has already been approved.", ES: "%s ya se aprobó.", ZH: "%s 已被批准。"},
		Denied:   {EN: "%s has already been denied.", ES: "%s ya se rechazó.", ZH: "%s 已被拒绝。"},
		Expired:  {EN: "%s has expired, and was not run. Ask again.", ES: "%s caducó y no se ejecutó. Pídelo de nuevo.", ZH: "%s 已过期，未执行。请重新提出。"},
	}
)

// Decide records the owner's answer to a request that waits.
func (d *Desk) Decide(ctx context.Context, id string, decision Decision) (r Request, err error) {
	id = strings.ToLower(id)
	err = d.DB.Write(func(tx *store.Tx) error {
		found, err := d.read(ctx, tx, `id = ?`, id)
		switch {
		case err != nil:
			return err
		case len(found) == 0:
			return unknown.Err(id)
		case found[0].Status != Pending:
			return tooLate[found[0].Status].Err(id)
		}
		r = found[0]
		return r.settle(tx, decision)
	})
	if err != nil {
		return r, err
	}
	if decided, ok := d.waiting.Load(id); ok {
		close(decided.(chan struct{}))
	}
	return r, nil
}

func (r *Request) settle(tx *store.Tx, decision Decision) error {
	r.Status = Approved
	switch decision {
	case Deny:
		r.Status = Denied
	case Always:
		for _, rule := range r.Always {
			if err := tx.Exec(`INSERT OR IGNORE INTO approval_rules (agent, rule) VALUES (?, ?)`, r.Agent, rule); err != nil {
				return err
			}
		}
	}
	return tx.Exec(`UPDATE approvals SET status = ?, owed = ? WHERE id = ?`, r.Status, r.Status == Approved && r.Then != nil, r.ID)
}

// Owed returns the approved requests whose message has not been accepted, as after a crash.
func (d *Desk) Owed(ctx context.Context) ([]Request, error) { return d.read(ctx, d.DB, `owed`) }

// Paid records that a request's message is in the inbox.
func (d *Desk) Paid(id string) {
	d.DB.Later(func(tx *store.Tx) error { return tx.Exec(`UPDATE approvals SET owed = 0 WHERE id = ?`, id) })
}
