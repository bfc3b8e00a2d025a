package e2e

import (
	"os/exec"
	"runtime"
	"testing"

	. "pinza/internal/model/modeltest"
)

func TestAShortSoakLosesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the soak reads /proc")
	}
	t.Parallel()
	soak, err := buildVariant("soak", "../bench/soak")
	must(t, err)
	out, err := exec.Command(soak, "-pinza", binary, "-turns", "200", "-sessions", "20", "-kills", "2", "-faults", "0.05").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	has(t, string(out), " 2 kills", "turns answered", "turns failed, with the sender told", "model calls with recalled memories")
}

func TestAReplyWhoseHTTPClientLeftIsNoBacklogAndExpires(t *testing.T) {
	h := newHome(t)
	h.model.Then(Hang(), Say("too late"), Say("young"))
	g := h.gateway()
	go g.post(from("ana", "hi"))
	h.eventually("the model is called", func() bool { return len(h.model.Requests()) == 1 })
	g.kill()
	g = h.gateway()
	const late = `SELECT count(*) FROM outbox WHERE text = 'too late'`
	h.eventually("it is answered", func() bool { return h.count(late) == 1 })
	has(t, h.ok("status"), " 0 replies not delivered")
	g.post(from("ana", "again"))
	g.stop()

	h.count(`UPDATE outbox SET created_at = 0 WHERE text = 'too late' RETURNING 1`)
	h.say("hello")
	equal(t, h.count(late), 0)
}
