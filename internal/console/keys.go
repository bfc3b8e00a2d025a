package console

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"pinza/internal/store"
)

// A keyKind is what a random text that a browser holds is for: a ticket in a link, or a visit in a cookie.
type keyKind struct {
	name string
	life time.Duration
}

var (
	ticket = keyKind{"ticket", 10 * time.Minute}
	visit  = keyKind{"visit", 30 * 24 * time.Hour}
)

// stored is what the database has of a key. A new gateway token makes every key void.
func (c *Console) stored(kind keyKind, key string) string {
	_, secret, _ := c.Settings()
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(kind.name + " " + key))
	return hex.EncodeToString(mac.Sum(nil))
}

func (c *Console) issue(kind keyKind) (string, error) {
	key, now := rand.Text(), time.Now()
	return key, c.DB.Write(func(tx *store.Tx) error {
		return errors.Join(tx.Exec(`DELETE FROM console_keys WHERE expires_at < ?`, now.UnixMilli()),
			tx.Exec(`INSERT INTO console_keys (hash, expires_at) VALUES (?, ?)`, c.stored(kind, key), now.Add(kind.life).UnixMilli()))
	})
}

func (c *Console) holds(ctx context.Context, q store.Querier, kind keyKind, key string) bool {
	found, _ := store.Get(ctx, q, []any{new(int)}, `SELECT 1 FROM console_keys WHERE hash = ? AND expires_at > ?`, c.stored(kind, key), time.Now().UnixMilli())
	return found
}

// spend reports whether a key was good, and makes it void.
func (c *Console) spend(ctx context.Context, kind keyKind, key string) (good bool) {
	if !c.holds(ctx, c.DB, kind, key) { // so that a guess costs no commit
		return false
	}
	err := c.DB.Write(func(tx *store.Tx) error {
		good = c.holds(ctx, tx, kind, key)
		return tx.Exec(`DELETE FROM console_keys WHERE hash = ?`, c.stored(kind, key))
	})
	return good && err == nil
}

// Link returns the path that signs one browser in, once, within ten minutes.
func (c *Console) Link() (string, error) {
	key, err := c.issue(ticket)
	return "/signin?ticket=" + key, err
}
