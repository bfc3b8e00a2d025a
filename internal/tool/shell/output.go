package shell

import (
	"fmt"
	"sync"
)

// A command's output is kept whole up to maxOutputBytes; past that, only its
// latest tailBytes are kept beside that start.
const (
	maxOutputBytes = 8 << 20
	tailBytes      = 64 << 10
)

// An output collects what a process prints.
type output struct {
	mu         sync.Mutex
	head, tail []byte
	total      int
	reported   int // bytes that news has returned
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += len(p)
	room := min(len(p), maxOutputBytes-len(o.head))
	o.head = append(o.head, p[:room]...)
	if o.tail = append(o.tail, p[room:]...); len(o.tail) > 2*tailBytes {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-tailBytes:]...)
	}
	return len(p), nil
}

func (o *output) all() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.from(0)
}

// news returns what was printed since it was last called.
func (o *output) news() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	s := o.from(o.reported)
	o.reported = o.total
	return s
}

func (o *output) from(start int) string {
	tailStart := o.total - len(o.tail)
	s := string(o.head[min(start, len(o.head)):])
	if dropped := tailStart - max(start, len(o.head)); dropped > 0 {
		s += fmt.Sprintf("\n[%d bytes of output were dropped]\n", dropped)
	}
	return s + string(o.tail[max(start-tailStart, 0):])
}
