package main

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	_ "github.com/ncruces/go-sqlite3/driver"
)

// audit holds the database to what the senders saw.
func (s *soak) audit() error {
	db, err := sql.Open("sqlite3", "file:"+filepath.Join(s.home, "pinza.db")+"?mode=ro")
	if err != nil {
		return err
	}
	defer db.Close()
	for name, query := range map[string]string{
		"compactions": `SELECT count(*) FROM usage WHERE purpose = 'compaction' AND error = ''`,
		"job runs":    `SELECT count(*) FROM job_runs WHERE status = 'ok'`,
	} {
		var n int
		err = errors.Join(err, db.QueryRow(query).Scan(&n))
		s.events.addN(name, n)
	}
	const turns = `FROM inbox WHERE message GLOB '* turn[1-9]*'`
	return errors.Join(err,
		await(db, "turns on record", s.lastTurn.Load(), `SELECT count(*) `+turns),
		await(db, "messages with no outcome", 0, `SELECT count(*) FROM inbox WHERE outcome IS NULL`),
		await(db, "replies not sent", 0, `SELECT count(*) FROM outbox WHERE state != 'sent' AND channel = 'telegram'`),
		await(db, "runs under way", 0, `SELECT count(*) FROM job_runs WHERE status = 'running'`),
		await(db, "faults in the database", 0, `SELECT count(*) FROM pragma_integrity_check WHERE integrity_check != 'ok'`),
		s.auditReports(db))
}

// await waits until a count is as wanted, since jobs go on firing.
func await(db *sql.DB, what string, want int64, query string) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		var n int64
		if err := db.QueryRow(query).Scan(&n); err != nil || n == want {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s: %d, want %d", what, n, want)
		}
	}
}

// auditReports checks that what a job printed reached its chat.
func (s *soak) auditReports(db *sql.DB) error {
	rows, err := db.Query(`SELECT trim(output, char(10)) FROM job_runs WHERE name = 'command' AND status = 'ok' AND delivery != 'pending'`)
	if err != nil {
		return err
	}
	defer rows.Close()
	s.services.mu.Lock()
	defer s.services.mu.Unlock()
	for rows.Next() {
		var report string
		if err := rows.Scan(&report); err != nil || !s.services.reports[report] {
			return errors.Join(err, fmt.Errorf("a job's %q never arrived", report))
		}
		s.events.add("job reports delivered")
	}
	return rows.Err()
}
