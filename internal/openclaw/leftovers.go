package openclaw

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pinza/internal/disk"
)

var (
	scriptPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(~|\$HOME|\$\{HOME\})?/[\pL\pN_./-]+\.(sh|py|[cm]?js|ts|rb|pl)\b`)
	})
	// pieced matches the source's name where a script builds the path from pieces.
	pieced = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)home.{0,24}["'/]\.(openclaw|clawdbot)["'/]`) })
)

// noteStrays points out what mending a file could not reach.
func (im *Import) noteStrays(rel, mended string) {
	isScript := strings.HasPrefix(mended, "#!") || scriptPath().MatchString("/"+filepath.Base(rel))
	if isScript && im.paths.mentions(mended) && pieced().MatchString(mended) {
		im.Report.Notef(ToDo, "Change it to "+im.State+".", "%s builds a path to OpenClaw's folder.", im.to(rel))
	}
	if filepath.Base(rel) == "SKILL.md" {
		im.noteOutsiders(mended)
	}
}

// noteOutsiders looks into the owner's scripts that a text names. They are not ours to change.
func (im *Import) noteOutsiders(text string) {
	for _, typed := range scriptPath().FindAllString(text, 100) {
		path := disk.Abs("/", strings.NewReplacer("${HOME}", "~", "$HOME", "~").Replace(typed))
		if disk.Within(im.State, path) {
			continue
		}
		if data, err := disk.Read(path, maxMendedBytes); err == nil && im.paths.mentions(string(data)) {
			im.Report.Notef(ToDo, "Change that to "+im.State+".", "%s names OpenClaw's folder, and lies outside it, so it was not mended.", path)
		}
	}
}

// noteLeftovers tells of all that has no counterpart, and of what the switch needs.
func (im *Import) noteLeftovers(ctx context.Context) {
	r, root := &im.Report, im.config.Root
	r.Notef(Warning, "Stop OpenClaw first: `openclaw gateway stop`, and `openclaw gateway uninstall` to keep it from starting again.",
		"Never run both gateways. On one bot token they take each other's messages, every job runs twice, and they want the same port.")
	if root.Get("channels", "whatsapp") != nil || root.Get("whatsapp") != nil || exists(im.from("credentials/whatsapp")) {
		r.Notef(ToDo, "Link it again: `pinza channels login whatsapp`.", "WhatsApp's link cannot be carried over.")
	}
	if root.Get("commands", "ownerAllowFrom") == nil && (len(root.Get("channels").Fields()) > 0 || root.Get("telegram") != nil) {
		r.Notef(ToDo, "Name yourself: `pinza config set commands.ownerAllowFrom telegram:YOUR_ID`.",
			"No owner is named, so on Telegram you would be a guest, with few tools and without the main conversation.")
	}
	if self, err := os.Executable(); err == nil {
		r.Notef(ToDo, "Put a link ahead of OpenClaw on their PATH: `ln -s "+self+" ~/.local/bin/openclaw`.",
			"`openclaw message send` works as it is in skills and jobs. Scripts that something else starts, such as crontab, still find OpenClaw.")
	}
	for _, t := range []struct{ table, query, what, do string }{
		{"skill_workshop_proposals", `SELECT count(*) FROM skill_workshop_proposals WHERE status = 'pending'`,
			"Skill proposals that wait", "Apply them in OpenClaw, and import again."},
		{"secret_store_entries", `SELECT count(*) FROM secret_store_entries WHERE deleted_at_ms IS NULL`,
			"Entries of the secret store", "Put them into " + im.to(".env") + ", and refer to them as ${NAME}."},
	} {
		if n, _ := im.shared.texts(ctx, t.table, t.query); len(n) == 1 && n[0] != "0" {
			r.Notef(Left, t.do, "%s: %s.", t.what, n[0])
		}
	}
	if rest := slices.DeleteFunc(im.list("."), func(name string) bool { return im.visited[name] || isMachinery(name) }); len(rest) > 0 {
		r.Notef(Left, "Copy what is yours. Pinza runs no plugins and no hook handlers.", "In OpenClaw's folder: %s.", strings.Join(rest, ", "))
	}
	r.Notef(Left, "", "OpenClaw's bundled skills and upkeep jobs, browser logins, paired devices, attachments, logs, records of runs and usage, "+
		"and the transcripts of jobs, sub-agents and archived sessions. Memory's index is made again from its files.")
}
