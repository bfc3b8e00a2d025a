package logs

import (
	"sync"

	"pinza/internal/text"
)

const tailChars = 400

// A Tail keeps the end of what another program complains of. Its zero value is empty.
type Tail struct {
	mu   sync.Mutex
	kept string
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = text.Tail(t.kept+string(p), tailChars)
	return len(p), nil
}

// String returns it as one line.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return text.Line(t.kept, tailChars)
}
