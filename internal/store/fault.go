package store

import (
	"errors"

	"github.com/ncruces/go-sqlite3"
)

// IsFault reports whether an error is the database's own, such as a full disk,
// and not one that a write returned to refuse its input.
func IsFault(err error) bool {
	return errors.Is(err, ErrClosed) || errors.As(err, new(sqlite3.ErrorCode))
}
