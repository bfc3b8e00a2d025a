// Package export lets a feature say which of its tables are worth analysing
// elsewhere. Package pgsync, below it, copies them to Postgres.
package export

// A Type is a column's type in Postgres, spelt as Postgres does.
type Type string

// The types of a column.
const (
	Integer Type = "bigint"
	Real    Type = "double precision"
	Numeric Type = "numeric"
	Text    Type = "text"
	Bool    Type = "boolean"
	Time    Type = "timestamp with time zone" // from Unix milliseconds, or ISO 8601 text
	Date    Type = "date"                     // from YYYY-MM-DD
	JSON    Type = "jsonb"
	Bytes   Type = "bytea"
)

// A Consent is a word that `postgres.include` must hold for something to go.
type Consent string

// What goes only if the owner asks for it.
const (
	Messages Consent = "messages"
	Memories Consent = "memories"
)

// A Table is one of a feature's tables, as others may see it. A column that it
// does not list never leaves.
type Table struct {
	Name    string
	From    string // the SQLite table; empty: Name
	Columns []Column
	Needs   Consent // empty: it always goes
}

// A Column is one of a Table's.
type Column struct {
	Name string
	Type Type
	From string // an SQL expression over its own row; empty: Name
	// Key marks the columns that identify a row. They are plain columns, never
	// NULL or BLOB, with a unique index.
	Key   bool
	Needs Consent // without it, the column is NULL
}
