package model

import "pinza/internal/export"

// Exported returns the ledger, as it goes to Postgres.
func Exported() []export.Table {
	return []export.Table{{Name: "usage", Columns: []export.Column{
		{Name: "id", Type: export.Integer, Key: true},
		{Name: "time", Type: export.Time},
		{Name: "agent", Type: export.Text},
		{Name: "session", Type: export.Text},
		{Name: "purpose", Type: export.Text},
		{Name: "skill", Type: export.Text},
		{Name: "job", Type: export.Text},
		{Name: "model", Type: export.Text},
		{Name: "input", Type: export.Integer},
		{Name: "output", Type: export.Integer},
		{Name: "cached", Type: export.Integer},
		{Name: "estimated", Type: export.Bool},
		{Name: "cost_usd", Type: export.Real},
		{Name: "saved_usd", Type: export.Real},
		{Name: "duration_ms", Type: export.Integer},
		{Name: "error", Type: export.Text},
	}}}
}
