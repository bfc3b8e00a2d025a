package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// elsewhere is another machine, in the same test.
func (h *home) elsewhere() *home {
	dir, err := filepath.EvalSymlinks(h.TempDir())
	must(h.T, err)
	return &home{T: h.T, dir: dir, model: h.model, env: append(slices.Clone(h.env), "HOME="+dir)}
}

func TestBackupUnderLoadRestoresElsewhere(t *testing.T) {
	h, outside := bareHome(t), t.TempDir()
	h.configure(fmt.Sprintf(`agents: {entries: {main: {default: true}, near: {workspace: %q}, far: {workspace: %q}}}`, h.path("clawd"), outside))
	must(t, os.WriteFile(outside+"/AGENTS.md", []byte("far away"), 0o644))
	h.write("clawd/AGENTS.md", "near by")
	h.write("clawd/scripts/año 1.sh", "echo hi")
	h.lite("clawd/shop.db", `PRAGMA journal_mode=wal`, `CREATE TABLE items (n)`, `INSERT INTO items VALUES (7)`)
	h.skill("dev", "linked", "description: A linked skill", "")
	h.skill(".pinza/skills", "plain", "description: A plain skill", "")
	must(t, os.Symlink(h.path("dev/linked"), h.path(".pinza/skills/linked")))
	g := h.gateway()
	fact := h.remember("The fig tree was planted in May")
	g.post(from("painter", []object{{"type": "image_url", "image_url": object{"url": "data:image/png;base64," + base64.StdEncoding.EncodeToString([]byte(png))}}}))

	var answered atomic.Int32
	var done atomic.Bool
	var load sync.WaitGroup
	for user := range 4 {
		load.Go(func() {
			for !done.Load() && g.post(from(fmt.Sprint("user", user), "hello there")).status == 200 {
				answered.Add(1)
			}
		})
	}
	h.eventually("there is load", func() bool { return answered.Load() > 20 })
	before := int(answered.Load())
	h.ok("backup", "create", "all.tgz")
	done.Store(true)
	load.Wait()
	info, err := os.Stat(h.path("all.tgz"))
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)
	has(t, h.fails(1, "backup", "restore", "all.tgz", "--force"), "stop the gateway")
	g.stop()

	n := h.elsewhere()
	n.ok("backup", "restore", h.path("all.tgz"))
	equal(t, n.lite(ownDB, `SELECT * FROM pragma_integrity_check`), "ok")
	ended := n.count(`SELECT count(*) FROM inbox WHERE outcome IS NOT NULL`)
	equal(t, ended > before, true)
	equal(t, n.count(`SELECT count(*) FROM transcript`), 2*ended) // each turn is whole, or absent
	equal(t, n.lite(ownDB, `ATTACH '`+h.path(ownDB)+`' AS old`, `SELECT count(*) FROM (SELECT session_id, seq, text FROM transcript EXCEPT SELECT session_id, seq, text FROM old.transcript)`), "0")
	equal(t, n.memory(fact).Text, "The fig tree was planted in May")
	equal(t, n.lite("clawd/shop.db", `SELECT n FROM items`), "7")
	for _, name := range []string{"clawd/scripts/año 1.sh", ".pinza/skills/plain/SKILL.md", ".pinza/skills/linked/SKILL.md", ".pinza/part0.json"} {
		equal(t, n.read(name), h.read(name))
	}
	script, _ := os.Stat(n.path("clawd/scripts/año 1.sh"))
	equal(t, script.Mode().Perm(), 0o755)

	must(t, errors.Join(os.RemoveAll(h.dir), os.RemoveAll(outside)))
	for agent, want := range map[string]string{"near": "near by", "far": "far away"} {
		n.say("hi", "--agent", agent)
		has(t, n.model.Latest().System(), want, "Workspace", n.dir, "<name>linked")
	}
	picture, err := os.ReadFile(n.lite(ownDB, `SELECT detail ->> '$.images[0].path' FROM transcript WHERE detail IS NOT NULL`))
	must(t, err)
	equal(t, string(picture), png)
}

func TestBackupRefusesWhatIsNotWhole(t *testing.T) {
	h := newHome(t)
	h.say("first")
	h.ok("backup", "create", "good.tgz")
	good := h.read("good.tgz")
	h.say("second")

	var crafted bytes.Buffer
	zipped := gzip.NewWriter(&crafted)
	archive := tar.NewWriter(zipped)
	for _, file := range [][2]string{{"manifest.json", `{"format":1,"roots":[{"name":"state","path":"/old"}]}`}, {"state/../escaped", "x"}} {
		must(t, archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		_, _ = archive.Write([]byte(file[1]))
	}
	must(t, errors.Join(archive.Close(), zipped.Close()))
	empty := h.elsewhere()
	for _, bad := range []string{"", "text", good[:len(good)/2], good[:len(good)-4], good[:len(good)/2] + "\x00\x01\x02" + good[len(good)/2+3:], crafted.String()} {
		h.write("bad.tgz", bad)
		has(t, h.fails(1, "backup", "restore", "bad.tgz", "--force"), "Nothing was changed")
		empty.fails(1, "backup", "restore", h.path("bad.tgz"))
	}
	equal(t, empty.exists(".pinza") || empty.exists("escaped"), false)
	has(t, h.fails(1, "backup", "restore", "good.tgz"), "--force")
	has(t, h.fails(1, "backup", "create", ".pinza/part0.json"), "not a backup")
	equal(t, h.count(`SELECT count(*) FROM inbox`), 2)

	has(t, h.ok("backup", "restore", "good.tgz", "--force"), "before-restore-")
	equal(t, h.count(`SELECT count(*) FROM inbox`), 1)
	aside, _ := filepath.Glob(h.path(".pinza/before-restore-*/pinza.db"))
	equal(t, h.lite(strings.TrimPrefix(aside[0], h.dir+"/"), `SELECT count(*) FROM inbox`), "2")
}

func TestScheduledBackupsKeepTheLastFew(t *testing.T) {
	h := newHome(t, `backup: {dir: "~/vault", keep: 2}`)
	h.write("vault/mine.tar.gz", "not Pinza's")
	for range 3 {
		h.ok("cron", "run", "backup")
	}
	kept, _ := filepath.Glob(h.path("vault/*"))
	equal(t, len(kept), 3)
	equal(t, h.read("vault/mine.tar.gz"), "not Pinza's")
	h.ok("backup", "verify", kept[2])

	h.configure(`backup: {dir: "~/vault/mine.tar.gz"}`)
	h.fails(1, "cron", "run", "backup")
	has(t, h.fails(1, "config", "set", "backup.cron", "nightly"), "backup.cron")
}
