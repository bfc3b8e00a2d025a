// Package audit inspects the host and the installation for weaknesses. It reads
// local files and runs programs that only read: it changes and contacts nothing.
// Code makes every finding; a model at most explains them.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/lang"
	"pinza/internal/text"
)

// Config is the `audit` block.
type Config struct {
	Enabled *bool  `key:"enabled"` // the daily job; nil: true
	Cron    string `key:"cron"`
	Agent   string `key:"agent"` // empty: security, if there is one
}

// A Severity is how much a finding matters.
type Severity string

// The severities, the gravest first.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

var severities = []Severity{Critical, High, Medium, Low}

// A Finding is one weakness.
type Finding struct {
	ID       string   `json:"id"` // the same for as long as the weakness is
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Title    string   `json:"title"`
	Remedy   string   `json:"remedy"`
}

// An Unchecked is something that could not be looked at, and so has not passed.
type Unchecked struct {
	Check  string `json:"check"`
	Reason string `json:"reason"`
}

// A Report puts every check under one heading or more.
type Report struct {
	Findings  []Finding   `json:"findings"`
	Unchecked []Unchecked `json:"unchecked"`
	Passed    []string    `json:"passed"`
}

// A Host is the machine under inspection.
type Host struct {
	Root string // where its files are; "/" for this machine
	Home string
	// Run runs a program and returns what it printed. Its error is exec.ErrNotFound if there is none.
	Run func(ctx context.Context, argv ...string) (string, error)
}

// ThisHost returns this machine.
func ThisHost() Host {
	home, _ := os.UserHomeDir()
	return Host{Root: "/", Home: home, Run: run}
}

// Mounted returns a host whose files are under root. None of its programs is run.
func Mounted(root string) Host {
	return Host{Root: root, Home: "/root", Run: func(context.Context, ...string) (string, error) { return "", exec.ErrNotFound }}
}

func run(ctx context.Context, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	program, err := exec.LookPath(argv[0])
	if err != nil { // a user's PATH often lacks it
		if program, err = exec.LookPath(filepath.Join("/usr/sbin", argv[0])); err != nil {
			return "", exec.ErrNotFound
		}
	}
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	var complaint strings.Builder
	cmd.Env = []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	cmd.Stderr = &complaint
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", argv[0], err, text.Line(complaint.String(), 120))
	}
	return string(out), err
}

func (h Host) path(name string) string { return filepath.Join(h.Root, name) }

func (h Host) read(name string) (string, error) {
	data, err := disk.Read(h.path(name), 4<<20)
	return text.Clean(data), err
}

// An inspection is one audit under way.
type inspection struct {
	Host
	Report
	ctx      context.Context
	own      Installation
	now      time.Time
	language lang.Code
	check    string // the one that is running
}

// Inspect runs every check.
func Inspect(ctx context.Context, h Host, own Installation, now time.Time, language lang.Code) Report {
	in := &inspection{Host: h, ctx: ctx, own: own, now: now, language: language, Report: Report{[]Finding{}, []Unchecked{}, []string{}}}
	for _, c := range []struct {
		name string
		run  func() error
	}{{"ssh", in.ssh}, {"firewall", in.firewall}, {"ports", in.ports}, {"updates", in.updates}, {"backups", in.backups},
		{"permissions", in.permissions}, {"exposure", in.exposure}, {"skills", in.skills}} {
		in.check = c.name
		before := len(in.Findings)
		if err := c.run(); err != nil {
			in.Unchecked = append(in.Unchecked, Unchecked{c.name, text.Line(err.Error(), 300)})
		} else if len(in.Findings) == before {
			in.Passed = append(in.Passed, c.name)
		}
	}
	slices.SortStableFunc(in.Findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(severities, a.Severity), slices.Index(severities, b.Severity))
	})
	return in.Report
}

// A weakness is a kind of finding. Both of its phrases are given its subject.
type weakness struct {
	id            string
	severity      Severity
	title, remedy lang.Phrase
}

// found adds a finding. The subject tells it from others of its kind, and detail is what may change while it lasts.
func (in *inspection) found(w weakness, subject string, detail ...any) {
	id := strings.TrimSuffix(in.check+"."+w.id+":"+subject, ":")
	fill := strings.NewReplacer("{}", subject, "{n}", fmt.Sprint(detail...)).Replace
	if !slices.ContainsFunc(in.Findings, func(f Finding) bool { return f.ID == id }) {
		in.Findings = append(in.Findings, Finding{id, in.check, w.severity, fill(w.title.In(in.language)), fill(w.remedy.In(in.language))})
	}
}
