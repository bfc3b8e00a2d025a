package approval

import (
	"context"

	"pinza/internal/store"
)

// A Rule is something that the owner has allowed an agent for good.
type Rule struct {
	ID    int64  `json:"id"`
	Agent string `json:"agent"`
	Rule  string `json:"rule"`
}

// Allows reports whether there is such a rule. If that cannot be told, there is not.
func (d *Desk) Allows(ctx context.Context, agent, rule string) bool {
	var id int64
	found, _ := store.Get(ctx, d.DB, []any{&id}, `SELECT id FROM approval_rules WHERE agent = ? AND rule = ?`, agent, rule)
	return found
}

// Rules returns all rules, the oldest first.
func (d *Desk) Rules(ctx context.Context) ([]Rule, error) {
	return store.All(ctx, d.DB, func(row store.Row, r *Rule) error { return row.Scan(&r.ID, &r.Agent, &r.Rule) },
		`SELECT id, agent, rule FROM approval_rules ORDER BY id`)
}

// Revoke removes a rule, and reports whether there was one.
func (d *Desk) Revoke(ctx context.Context, id int64) (found bool, err error) {
	err = d.DB.Write(func(tx *store.Tx) (err error) {
		found, err = store.Get(ctx, tx, []any{&id}, `DELETE FROM approval_rules WHERE id = ? RETURNING id`, id)
		return err
	})
	return found, err
}
