package memory

import "pinza/internal/export"

// Exported describes an agent's memories for the export to Postgres.
func Exported(agent string) export.Table {
	columns := []export.Column{{Name: "id", Type: export.Text, Key: true}, {Name: "time", Type: export.Time}, {Name: "used_at", Type: export.Time},
		{Name: "importance", Type: export.Real}, {Name: "confidence", Type: export.Real}, {Name: "uses", Type: export.Integer}, {Name: "detail", Type: export.JSON}}
	for _, name := range []string{"layer", "scope", "source", "speaker", "text", "fidelity", "superseded_by"} {
		columns = append(columns, export.Column{Name: name, Type: export.Text})
	}
	return export.Table{Name: "memories_" + agent, From: "memories", Columns: columns, Needs: export.Memories}
}
