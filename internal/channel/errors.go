package channel

import (
	"errors"
	"time"
)

// ErrTooBig refuses a download that is over its limit.
var ErrTooBig = errors.New("the file is too big")

// An Error is a failure that says whether and when to try again. Any other
// error is tried again with backoff.
type Error struct {
	Err        error
	Permanent  bool
	RetryAfter time.Duration // as the service asked
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Permanent marks err as one that no retry will mend.
func Permanent(err error) error { return &Error{Err: err, Permanent: true} }

// IsPermanent reports whether no retry will mend err.
func IsPermanent(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Permanent
}

// RetryAfter returns the wait that the service asked for with err, or 0.
func RetryAfter(err error) time.Duration {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.RetryAfter
	}
	return 0
}
