// Package control gives a state folder one owner, and lets every other process
// ask that owner. The owner is the gateway if one runs, and otherwise the first
// command that needs one; so each operation has a single implementation.
package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// maxSocketPath is what the shortest sockaddr_un, macOS's, holds.
const maxSocketPath = 103

// An Owner describes the process that holds a state folder. It is the content
// of the lock file, which only the folder's user can read.
type Owner struct {
	PID     int    `json:"pid"`
	Gateway bool   `json:"gateway"` // false: a command, which gives way to a gateway
	Socket  string `json:"socket"`
	Secret  string `json:"secret"`
}

// TokenOps starts the names of operations that check a token of their own, for
// callers that must not know the secret.
const TokenOps = "run."

// ErrHeld means that another process owns the folder.
var ErrHeld = errors.New("the state folder is in use")

func lockPath(dir string) string { return filepath.Join(dir, "pinza.lock") }

// A Host is this process's hold on a state folder.
type Host struct {
	dir     string
	lock    *os.File
	tempDir string
	socket  atomic.Pointer[string]
	server  *http.Server
}

// Acquire takes the folder. The kernel frees it however the process ends.
func Acquire(dir string) (*Host, error) {
	lock, err := os.OpenFile(lockPath(dir), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = ErrHeld
	} else if err == nil {
		err = lock.Truncate(0) // what an owner that was killed left
	}
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	return &Host{dir: dir, lock: lock}, nil
}

// Serve answers other processes with ops until Shutdown.
func (h *Host) Serve(ops http.Handler, gateway bool) (err error) {
	owner := Owner{PID: os.Getpid(), Gateway: gateway, Socket: filepath.Join(h.dir, "pinza.sock"), Secret: rand.Text()}
	if len(owner.Socket) > maxSocketPath {
		if h.tempDir, err = os.MkdirTemp("/tmp", "pinza-"); err != nil {
			return err
		}
		owner.Socket = filepath.Join(h.tempDir, "pinza.sock")
	}
	h.socket.Store(&owner.Socket)
	_ = os.Remove(owner.Socket)
	listener, err := net.Listen("unix", owner.Socket)
	if err != nil {
		return fmt.Errorf("open the control socket: %w", err)
	}
	h.server = &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hasSecret := subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+owner.Secret)) == 1
		if !hasSecret && !strings.HasPrefix(r.URL.Path, "/"+TokenOps) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		ops.ServeHTTP(w, r)
	})}
	go func() { _ = h.server.Serve(listener) }()
	return json.NewEncoder(h.lock).Encode(owner)
}

// Socket returns where the host serves, or "" before it does.
func (h *Host) Socket() string { return *cmp.Or(h.socket.Load(), new("")) }

// Shutdown waits until ctx ends for calls under way, and takes no more.
func (h *Host) Shutdown(ctx context.Context) {
	if h.server != nil && h.server.Shutdown(ctx) != nil {
		_ = h.server.Close()
	}
}

// Release gives the folder up.
func (h *Host) Release() error {
	if h.tempDir != "" {
		_ = os.RemoveAll(h.tempDir)
	}
	return errors.Join(h.lock.Truncate(0), h.lock.Close())
}

// Find returns the folder's owner, or ErrGone if none is serving.
func Find(dir string) (Owner, error) {
	var owner Owner
	if data, err := os.ReadFile(lockPath(dir)); err != nil || json.Unmarshal(data, &owner) != nil {
		return owner, ErrGone
	}
	return owner, nil
}
