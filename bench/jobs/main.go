// Command jobs measures the export to Postgres beside psql's \copy, and what
// idle jobs cost. It needs Linux.
package main

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	_ "github.com/ncruces/go-sqlite3/driver"

	"pinza/internal/export/pgsync/pgtest"
)

var (
	binary   = flag.String("pinza", "./pinza", "the program")
	postgres = flag.String("postgres", "/usr/lib/postgresql/15/bin", "where PostgreSQL's programs are")
	rows     = flag.Int("rows", 1_000_000, "how many rows to export; 0 skips that")
	idle     = flag.Duration("idle", 30*time.Second, "how long to watch an idle gateway; 0 skips that")
)

func main() {
	flag.Parse()
	dir, err := os.MkdirTemp("", "pinza-bench")
	if err == nil && *rows > 0 {
		err = export(state(filepath.Join(dir, "export")))
	}
	for _, jobs := range []int{1, 10_000} {
		if err == nil && *idle > 0 {
			err = idleCost(state(filepath.Join(dir, fmt.Sprint(jobs))), jobs)
		}
	}
	if err = errors.Join(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

// A state is a state folder.
type state string

func (s state) path(name string) string { return filepath.Join(string(s), name) }

func (s state) command(args ...string) *exec.Cmd {
	cmd := exec.Command(*binary, args...)
	cmd.Env = []string{"HOME=" + string(s), "PINZA_STATE_DIR=" + string(s)}
	return cmd
}

// run prints how long a command took and its peak memory, and returns the first.
func (s state) run(label string, args ...string) (time.Duration, error) {
	cmd, start := s.command(args...), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, out)
	}
	took := time.Since(start)
	if label != "" {
		fmt.Printf("%-36s %7.2f s %5d MiB\n", label, took.Seconds(), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
	}
	return took, nil
}

func (s state) sql(file, format string, args ...any) error {
	db, err := sql.Open("sqlite3", "file:"+s.path(file))
	if err != nil {
		return err
	}
	_, err = db.Exec(fmt.Sprintf(format, args...))
	return errors.Join(err, db.Close())
}

const series = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) `

func export(s state) error {
	pg, err := pgtest.New(*postgres)
	if err != nil {
		return err
	}
	defer pg.Close()
	if _, err = s.run("", "config", "set", "postgres.url", pg.URL); err == nil {
		_, err = s.run("", "cron", "list")
	}
	if err == nil {
		err = s.sql("pinza.db", series+`INSERT INTO usage (time, agent, session, purpose, model, input, output, cached, estimated, cost_usd, duration_ms, error)
			SELECT 1790000000000 + i * 9973, 'main', 'agent:main:telegram:group:-100' || i %% 50, 'chat', 'ollama/qwen3.5:9b', 2000 + i %% 977, i %% 311, i %% 1500, 0, i %% 89 / 1e4, i %% 9000, '' FROM n`, *rows)
	}
	if err != nil {
		return err
	}
	first, err := s.run(fmt.Sprint("first sync of ", *rows, " rows"), "sync", "postgres")
	if err != nil {
		return err
	}
	if err := baseline(pg, s.path("usage.tsv"), first); err != nil {
		return err
	}
	for _, changes := range []int{0, 100, 10_000, 100_000} {
		if err := s.sql("pinza.db", series+`UPDATE usage SET output = output + 1 WHERE %[1]d > 0 AND id IN (SELECT i * 7919 %% %d + 1 FROM n)`, changes, *rows); err != nil {
			return err
		}
		if _, err := s.run(fmt.Sprint("sync after ", changes, " changes"), "sync", "postgres"); err != nil {
			return err
		}
	}
	return nil
}

// baseline loads the same rows from a file, into a table with no key and into one with.
func baseline(pg *pgtest.Cluster, file string, sync time.Duration) error {
	count, err := pg.SQL(`\copy pinza.usage TO '`+file+`'`, `CREATE TABLE bare (LIKE pinza.usage)`, `CREATE TABLE keyed (LIKE pinza.usage INCLUDING ALL)`, `SELECT count(*) FROM pinza.usage`)
	if err != nil || count != strconv.Itoa(*rows) {
		return errors.Join(err, fmt.Errorf("Postgres has %s rows", count))
	}
	for _, table := range []string{"bare", "keyed"} {
		start := time.Now()
		if _, err := pg.SQL(`\copy ` + table + ` FROM '` + file + `'`); err != nil {
			return err
		}
		took := time.Since(start)
		fmt.Printf("%-36s %7.2f s; the sync takes %.1f times that\n", `\copy into a `+table+" table", took.Seconds(), sync.Seconds()/took.Seconds())
	}
	return nil
}

func idleCost(s state, jobs int) error {
	_, err := s.run("", "cron", "add", "--every", "30d", "--command", "true")
	if err == nil {
		err = s.sql("pinza.db", series+`INSERT INTO jobs SELECT i, name, origin, json_set(definition, '$.id', i || ''), source, next_at + i, zone, 0, NULL, NULL, 0
			FROM n, jobs WHERE origin = '' AND i > 1`, jobs)
	}
	gateway := s.command("gateway", "--port", "0")
	if err == nil {
		err = gateway.Start()
	}
	if err != nil {
		return err
	}
	time.Sleep(3 * time.Second)
	before := cpu(gateway.Process.Pid)
	time.Sleep(*idle)
	fmt.Printf("%-36s %7.1f ms of CPU in %s\n", fmt.Sprint("idle with ", jobs, " jobs"), (cpu(gateway.Process.Pid)-before).Seconds()*1000, *idle)
	return errors.Join(gateway.Process.Signal(syscall.SIGTERM), gateway.Wait())
}

func cpu(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread)
		field, _, _ := strings.Cut(string(stat), " ")
		ns, _ := strconv.ParseInt(field, 10, 64)
		total += time.Duration(ns)
	}
	return total
}
