package schedule

// A lock is a mutex that may be held while the database is used. SQLite can sleep
// then, and a fake clock stands still while anyone waits for a sync.Mutex.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

func (l lock) Lock()   { l <- struct{}{} }
func (l lock) Unlock() { <-l }
