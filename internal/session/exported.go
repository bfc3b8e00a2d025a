package session

import "pinza/internal/export"

// Exported returns the conversations, as they go to Postgres if the owner asks.
// What a tool printed stays behind, since it may be any file or variable.
func Exported() []export.Table {
	return []export.Table{{Name: "sessions", Needs: export.Messages, Columns: []export.Column{
		{Name: "id", Type: export.Integer, Key: true},
		{Name: "key", Type: export.Text},
		{Name: "agent", Type: export.Text, From: "state ->> 'agent'"},
		{Name: "created_at", Type: export.Time},
		{Name: "updated_at", Type: export.Time},
	}}, {Name: "messages", From: "transcript", Needs: export.Messages, Columns: []export.Column{
		{Name: "session_id", Type: export.Integer, Key: true},
		{Name: "seq", Type: export.Integer, Key: true},
		{Name: "created_at", Type: export.Time},
		{Name: "role", Type: export.Text},
		{Name: "tool", Type: export.Text, From: "detail ->> 'toolName'"},
		{Name: "text", Type: export.Text, From: "iif(role = 'tool', NULL, text)"},
	}}}
}
