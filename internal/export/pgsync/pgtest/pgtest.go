// Package pgtest runs a PostgreSQL cluster for a test or a benchmark.
package pgtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// nobody runs the server if we are root, as which it refuses to.
const nobody = 65534

// A Cluster is a server on a loopback port, with its files in a temporary folder.
type Cluster struct {
	URL            string
	bin, dir, port string
}

// New makes a cluster with the programs in bin, and starts it.
func New(bin string) (c *Cluster, err error) {
	c = &Cluster{bin: bin}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer free.Close()
	_, c.port, _ = net.SplitHostPort(free.Addr().String())
	c.URL = "postgres://pinza:test-password@127.0.0.1:" + c.port + "/postgres?sslmode=disable"
	if c.dir, err = os.MkdirTemp("/tmp", "pinza-pg"); err == nil && os.Getuid() == 0 {
		err = os.Chown(c.dir, nobody, nobody)
	}
	if err == nil {
		err = c.run("initdb", "--no-sync", "--auth=trust", "--username=pinza", "--encoding=UTF8", "--locale=C")
	}
	if err = errors.Join(err, free.Close()); err == nil {
		err = c.Start()
	}
	return c, err
}

func (c *Cluster) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(c.bin, program), args...)
	cmd.Dir, cmd.Env = c.dir, []string{"PGDATA=" + filepath.Join(c.dir, "data")}
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

// Start starts the server, and waits for it.
func (c *Cluster) Start() error {
	return c.run("pg_ctl", "start", "--log=log", "--options=-h 127.0.0.1 -k '' -p "+c.port)
}

// Stop ends the server and its connections.
func (c *Cluster) Stop() error { return c.run("pg_ctl", "stop", "--mode=fast") }

// Close stops the server and removes its files.
func (c *Cluster) Close() {
	_ = c.run("pg_ctl", "stop", "--mode=immediate")
	_ = os.RemoveAll(c.dir)
}

// SQL runs commands in psql, and returns their rows with | between columns.
func (c *Cluster) SQL(commands ...string) (string, error) {
	args := []string{"-XAtq", "-v", "ON_ERROR_STOP=1", c.URL}
	for _, command := range commands {
		args = append(args, "-c", command)
	}
	cmd := exec.Command(filepath.Join(c.bin, "psql"), args...)
	cmd.Env = []string{"PGTZ=UTC", "PGCLIENTENCODING=UTF8"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("psql: %w\n%s", err, out)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}
