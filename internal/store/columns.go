package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

// JSON stores the value that V points to in a text column, and scans it back.
// NULL leaves the value as it is.
type JSON struct{ V any }

// Value implements driver.Valuer.
func (j JSON) Value() (driver.Value, error) {
	data, err := json.Marshal(j.V)
	return string(data), err
}

// Scan implements sql.Scanner.
func (j JSON) Scan(src any) error {
	switch src := src.(type) {
	case nil:
		return nil
	case string:
		return json.Unmarshal([]byte(src), j.V)
	}
	return fmt.Errorf("column holds %T, not JSON text", src)
}

// Millis scans a column of Unix milliseconds, as all times are stored, into T.
// NULL leaves it as it is.
type Millis struct{ T *time.Time }

// Scan implements sql.Scanner.
func (m Millis) Scan(src any) error {
	switch src := src.(type) {
	case nil:
		return nil
	case int64:
		*m.T = time.UnixMilli(src)
		return nil
	}
	return fmt.Errorf("column holds %T, not a time", src)
}
