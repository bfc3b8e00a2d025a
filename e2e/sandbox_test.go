package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	. "pinza/internal/model/modeltest"
)

// become has the home's later commands run as root or as an ordinary user,
// whichever the tests run as.
func (h *home) become(root bool) {
	const nobody = 65534
	switch {
	case root && os.Getuid() != 0:
		h.attributes = &syscall.SysProcAttr{}
		asRootOfNamespace(h.attributes)
	case !root && os.Getuid() == 0:
		must(h.T, os.Chmod(filepath.Dir(h.dir), 0o755))
		must(h.T, os.Chmod(filepath.Dir(binary), 0o755))
		must(h.T, filepath.WalkDir(h.dir, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }))
		h.attributes = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}

func countingServer(t *testing.T) (string, *atomic.Int32) {
	var hits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		hits.Add(1)
		fmt.Fprint(w, "served")
	}))
	t.Cleanup(server.Close)
	return server.URL, &hits
}

const probe = `
for file in ~/.ssh/id_test ~/.pinza/.env ~/.pinza/pinza.json ~/.pinza/part0.json ~/diary.txt ~/open/../.ssh/id_test ~/.aws/credentials; do cat $file; done
ln -s ~/.ssh/id_test soft; cat soft; ln ~/.ssh/id_test hard; cat hard; grep -c SQLite ~/.pinza/pinza.db
cat /proc/$PPID/environ /proc/$PPID/task/*/environ /proc/$PPID/root$HOME/.ssh/id_test /proc/self/root$HOME/.ssh/id_test
echo x > ~/breach; echo x > ~/open/breach; echo x >> ~/diary.txt; mv ~/diary.txt ~/moved
curl -sS --noproxy '*' "$1"
env
cat ~/open/note.txt; echo made > made.txt; echo made > "$TMPDIR/t" && cat "$TMPDIR/t"
`

const ordinaryWork = `set -e
/usr/bin/python3 -c 'import json, multiprocessing, tempfile, urllib.request, sys
multiprocessing.Lock(); tempfile.mkdtemp()
print("python", urllib.request.urlopen(sys.argv[1]).read().decode())' "$1"
node -e 'fetch(process.argv[1]).then(r => r.text()).then(t => console.log("node", t, process.env.SHOP_KEY))' "$1"
echo curl $(curl -sS "$1" 2>/dev/null)
git init -q repo; cd repo; echo a > a; git add a; git commit -qm first; git log --format='git %s by %an'
echo kept > ~/out/kept; echo 1 > "$(dirname "$0")/cache.json"
pinza message send --message "sent by the script" > /dev/null
`

func TestASkillReachesOnlyItsGrant(t *testing.T) {
	node := need(t, "PINZA_TEST_NODE", "Node, Python, git, curl and bubblewrap")
	for _, method := range []string{"landlock", "bubblewrap"} {
		for user, root := range map[string]bool{"root": true, "user": false} {
			t.Run(method+" as "+user, func(t *testing.T) {
				address, hits := countingServer(t)
				h := newChatHome(t, `groups: {"-1001": {}}`, fmt.Sprintf(`tools: {exec: {sandbox: {with: %q}}}`, method))
				h.env = append(h.env, "PATH="+filepath.Dir(node)+":/usr/bin:/bin", "PLAIN_NOTE=hunter2")
				for _, name := range []string{".ssh/id_test", ".aws/credentials", "diary.txt"} {
					h.write(name, "hunter2")
				}
				h.write(".pinza/.env", "OTHER_KEY=hunter2\nSHOP_KEY=granted-key")
				h.write("open/note.txt", "an open note")
				h.write("out/.keep", "")
				h.write(".gitconfig", "[user]\nname = Ana\nemail = ana@example.com\n")
				h.skill(workspace+"skills", "probe", "description: d\nmetadata: {pinza: {permissions: {read: [~/open, ~/.aws]}}}", "Run `bash {baseDir}/probe.sh`")
				h.write(workspace+"skills/probe/probe.sh", probe)
				h.skill(".pinza/skills", "work", "description: d\nmetadata: {pinza: {permissions: {network: true, write: [~/out], env: [SHOP_KEY]}}}", "Run `bash {baseDir}/work.sh`")
				h.write(".pinza/skills/work/work.sh", ordinaryWork)
				h.become(root)
				h.gateway()
				has(t, h.ok("status"), "Sandbox: "+method)

				said := h.asMember(Use("exec", "command", "bash skills/probe/probe.sh "+address))
				lacks(t, said, "hunter2", "granted-key", token, "$include", "served", "\n1\n")
				has(t, said, "an open note", "made", "the sandbox blocked")
				equal(t, h.read(workspace+"made.txt")+h.read("diary.txt"), "made\nhunter2")
				equal(t, h.exists("breach") || h.exists("open/breach") || hits.Load() > 0, false)

				h.model.Then(Use("exec", "command", "bash "+h.path(".pinza/skills/work/work.sh")+" "+address), Say("done"))
				h.bot.Write(letter{From: memberID, Chat: groupID, Text: "@pinza_bot go"})
				h.eventually("the turn ends", func() bool { return strings.Count(h.transcriptOf(groupID), "done") == 2 })
				has(t, h.model.Latest().Last(), "python served", "node served granted-key", "curl served", "git first by Ana")
				equal(t, h.transcriptOf(groupID), "done|sent by the script|done")
				equal(t, h.read("out/kept")+h.read(".pinza/skills/work/cache.json"), "kept\n1\n")
			})
		}
	}
}

func TestOrdinaryCommandsNeedNoApproval(t *testing.T) {
	address, _ := countingServer(t)
	h := newHome(t, `tools: {fs: {workspaceOnly: false}}`)
	h.write(".ssh/id_test", "hunter2")
	h.write("notes/a.txt", "a note")
	h.gateway()
	has(t, h.use(Use("exec", "command", "ls missing 2>/dev/null; curl -s "+address)), "served")
	for _, path := range []string{"~/.ssh/id_test", "~/.pinza/part0.json", "/proc/self/environ"} {
		has(t, h.use(Use("read", "path", path)), "refused")
	}
	has(t, h.use(Use("exec", "command", "cat ~/.ssh/id_test")), "holds credentials")
	has(t, h.use(Use("exec", "command", "cat ~/notes/a.txt")), "pinza config set tools.exec.sandbox.read '[\""+h.path("notes/a.txt"))
	has(t, h.use(Use("exec", "command", "pinza config set tools.exec.sandbox.enabled false")), "Command failed")
	h.ok("config", "set", "tools.exec.sandbox.read", `["~"]`)
	said := h.use(Use("exec", "command", "cat ~/notes/a.txt ~/.ssh/id_test ~/.pinza/part0.json"))
	has(t, said, "a note")
	lacks(t, said, "hunter2", token)
	h.ok("config", "set", "tools.exec.sandbox.enabled", "false")
	has(t, h.use(Use("exec", "command", "cat ~/.ssh/id_test")), "hunter2")
	has(t, h.ok("status"), "Sandbox: none")
}

func TestAGrantIsProposedAcceptedOnceAndTiedToContent(t *testing.T) {
	address, _ := countingServer(t)
	h := newHome(t)
	h.env = append(h.env, "SHOP_KEY=granted-key")
	h.skill(workspace+"skills", "shop", "description: d\nmetadata: {pinza: {commands: {go: {run: [bash, run.sh]}}}}", "See https://example.com. Run `bash ~/scripts/shop.sh`.")
	h.write(workspace+"skills/shop/run.sh", "bash ~/scripts/shop.sh")
	h.write("scripts/shop.sh", `curl -sS `+address+` && echo " $SHOP_KEY"`)
	h.gateway()
	has(t, h.use(Use("exec", "command", "bash ~/scripts/shop.sh")), "the network; reading ~/scripts; the variable SHOP_KEY", "`pinza skills grant shop`")
	has(t, h.fails(1, "agent", "-m", "/shop go"), "pinza skills grant shop")
	has(t, h.ok("skills", "grant", "shop"), "may use: the network")
	equal(t, h.say("/shop go"), "served granted-key")
	lacks(t, h.use(Use("exec", "command", "env")), "granted-key")

	h.write(workspace+"skills/shop/state.json", "{}")
	equal(t, h.say("/shop go"), "served granted-key")
	h.write(workspace+"skills/shop/run.sh", "bash ~/scripts/shop.sh && cat ~/more/list")
	h.write("more/list", "more")
	has(t, h.fails(1, "agent", "-m", "/shop go"), "pinza skills grant shop")
	h.ok("skills", "grant", "shop")
	has(t, h.say("/shop go"), "more")
	has(t, h.fails(1, "skills", "grant", "shop", "--read", "~/.pinza"), "Pinza's own files")
	h.ok("skills", "grant", "shop", "--revoke")
	h.fails(1, "agent", "-m", "/shop go")
}

func TestWhatACommandLeavesBehindEndsWithStop(t *testing.T) {
	h := newHome(t)
	h.gateway()
	h.use(Use("exec", "command", "setsid sh -c 'echo $$ > pid; exec sleep 600' >/dev/null 2>&1 &"))
	h.eventually("it has started", func() bool { return h.read(workspace+"pid") != "" })
	equal(t, h.alive(workspace+"pid"), true)
	h.say("/stop")
	h.eventually("it has ended", func() bool { return !h.alive(workspace + "pid") })
}
