package mailbox

import "pinza/internal/export"

// Exported returns the outbox, as it goes to Postgres.
func Exported() []export.Table {
	return []export.Table{{Name: "deliveries", From: "outbox", Columns: []export.Column{
		{Name: "id", Type: export.Integer, Key: true},
		{Name: "created_at", Type: export.Time},
		{Name: "settled_at", Type: export.Time},
		{Name: "channel", Type: export.Text},
		{Name: "account", Type: export.Text},
		{Name: "chat", Type: export.Text, From: "iif(channel = 'webhook', '', chat)"}, // such a URL is often a secret
		{Name: "thread", Type: export.Text},
		{Name: "state", Type: export.Text},
		{Name: "reason", Type: export.Text},
		{Name: "job_run", Type: export.Integer, From: "iif(key GLOB 'job:*', CAST(substr(key, 5) AS INTEGER), NULL)"},
		{Name: "characters", Type: export.Integer, From: "length(text)"},
		{Name: "text", Type: export.Text, Needs: export.Messages},
	}}}
}
