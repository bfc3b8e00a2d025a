package store

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	quiet   = slog.New(slog.DiscardHandler)
	version = []string{"CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)", "UPDATE t SET n = n + 10"}
)

func mustOpen(t *testing.T, path string, steps []string) *DB {
	t.Helper()
	db, err := open(t.Context(), path, quiet, steps)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func sum(t *testing.T, db *DB) (n int) {
	t.Helper()
	if _, err := Get(t.Context(), db, []any{&n}, "SELECT sum(n) FROM t"); err != nil {
		t.Fatal(err)
	}
	return n
}

func TestAWriteThatPanicsFailsAlone(t *testing.T) {
	db := mustOpen(t, filepath.Join(t.TempDir(), "db"), version[:1])
	insert := func(tx *Tx) error { return tx.Exec("INSERT INTO t VALUES (10)") }
	db.Later(insert)
	if err := db.Write(func(tx *Tx) error { panic(fmt.Sprint("a bug, after ", insert(tx))) }); err == nil {
		t.Error("the write did not fail")
	}
	if err := db.Write(insert); err != nil || sum(t, db) != 21 {
		t.Errorf("the sum is %d, and the next write gave %v", sum(t, db), err)
	}
}

func TestWritesThatShareACommitFailAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db := mustOpen(t, path, version[:1])
	refused := errors.New("refused")
	var writers sync.WaitGroup
	for i := range 200 {
		writers.Go(func() {
			var want error
			if i%2 == 1 {
				want = refused
			}
			err := db.Write(func(tx *Tx) error { return errors.Join(tx.Exec("INSERT INTO t VALUES (1)"), want) })
			if !errors.Is(err, want) {
				t.Errorf("write %d: %v", i, err)
			}
		})
	}
	writers.Wait()
	db.Later(func(tx *Tx) error { return tx.Exec("INSERT INTO t VALUES (1000)") })
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	if err := db.Write(func(*Tx) error { return nil }); !errors.Is(err, ErrClosed) {
		t.Errorf("a write after Close gave %v", err)
	}
	if got := sum(t, mustOpen(t, path, version[:1])); got != 1101 {
		t.Errorf("the sum is %d", got)
	}
}

func TestAMigrationKilledMidwayIsSafeToRunAgain(t *testing.T) {
	if path := os.Getenv("MIGRATE_FOR_EVER"); path != "" {
		const endless = "INSERT INTO t WITH RECURSIVE r(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM r) SELECT n FROM r"
		mustOpen(t, path, append(version, endless))
	}
	path := filepath.Join(t.TempDir(), "db")
	_ = mustOpen(t, path, version[:1]).Close()

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), "MIGRATE_FOR_EVER="+path)
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	for { // until uncommitted pages have reached the disk
		if info, err := os.Stat(path + "-wal"); err == nil && info.Size() > 100_000 {
			break
		}
		time.Sleep(time.Millisecond)
	}
	_ = child.Process.Kill()
	_ = child.Wait()

	if got := sum(t, mustOpen(t, path+".v1.backup", version[:1])); got != 1 {
		t.Errorf("the backup holds %d", got)
	}
	db := mustOpen(t, path, version)
	if got := sum(t, db); got != 11 {
		t.Errorf("after the second run the sum is %d", got)
	}
	_ = db.Close()
	if _, err := open(t.Context(), path, quiet, version[:1]); !errors.As(err, new(*NewerError)) {
		t.Errorf("an older program got %v", err)
	}
}

// A database knows only how many migrations it has had, so one added in a gap would never run.
func TestMigrationsAreNumberedWithoutGaps(t *testing.T) {
	files, _ := migrationFiles.ReadDir("migrations")
	for i, file := range files {
		if !strings.HasPrefix(file.Name(), fmt.Sprintf("%03d_", i+1)) {
			t.Errorf("%s is migration %d", file.Name(), i+1)
		}
	}
}
