package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pinza/internal/channel/channeltest"
	"pinza/internal/channel/whatsapp/whatsapptest"
	"pinza/internal/model/modeltest"
)

func buildVariant(name string, args ...string) (string, error) {
	build := exec.Command("go", slices.Concat([]string{"build", "-o", binary + "-" + name}, args)...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return binary + "-" + name, nil
}

var trustingBinary = sync.OnceValues(func() (string, error) { return buildVariant("trusting", "./testdata/trusting") })

// A linkedHome has a WhatsApp server of its own, on which Ana has a phone.
type linkedHome struct {
	*home
	whatsapp *whatsapptest.Server
	ana      *whatsapptest.Person
}

func newLinkedHome(t *testing.T, settings string) *linkedHome {
	h := &linkedHome{home: bareHome(t), whatsapp: whatsapptest.NewServer(t, "5215500000001")}
	h.ana = h.whatsapp.AddPerson("5215512345678", "Ana")
	h.configure(fmt.Sprintf(`channels: {whatsapp: {apiRoot: %q, rateLimit: false, %s}}`, h.whatsapp.URL, settings))
	return h
}

func (h *linkedHome) startTrusting(args ...string) *process {
	path, err := trustingBinary()
	must(h.T, err)
	p := h.command(args...)
	p.Path = path
	must(h.T, p.Start())
	return p
}

func (h *linkedHome) serve() *gateway {
	g := &gateway{process: h.startTrusting("gateway", "--port", "0")}
	h.eventually("the gateway is ready", func() bool { return readyLine.MatchString(g.stderr.String()) })
	return g
}

// link runs the login, and has the phone use the first code that it prints.
func (h *linkedHome) link(use func(code string), flags ...string) string {
	h.Helper()
	p := h.startTrusting(append([]string{"channels", "login", "whatsapp"}, flags...)...)
	code := regexp.MustCompile(`(https://wa\.me/\S+|[0-9A-Z]{4}-[0-9A-Z]{4})\n`)
	h.eventually("a code is shown", func() bool { return code.MatchString(p.stderr.String()) })
	use(code.FindStringSubmatch(p.stderr.String())[1])
	r := p.wait()
	equal(h.T, r.code, 0)
	return r.stdout + r.stderr
}

func (h *linkedHome) sent(n int) whatsapptest.Sent {
	h.Helper()
	h.eventually(fmt.Sprint("message ", n, " is sent"), func() bool { return len(h.whatsapp.Sent()) >= n })
	return h.whatsapp.Sent()[n-1]
}

func TestWhatsAppOnAPersonalNumber(t *testing.T) {
	h := newLinkedHome(t, "")
	has(t, h.link(h.whatsapp.Scan), "▀", "Linked +5215500000001", "`pinza gateway` starts")
	h.serve()
	h.model.Then(modeltest.Say("**Hola**, mira:\nMEDIA:foto.png"))
	h.write(workspace+"foto.png", string(channeltest.PNG()))

	h.ana.Write(whatsapptest.Text("a friend's secret"))
	h.whatsapp.Owner.WriteTo(h.ana, whatsapptest.Text("the owner's secret"))
	h.whatsapp.Owner.Write(h.whatsapp.File("", "¿qué es?", channeltest.PNG()))
	reply := h.sent(1)
	equal(t, reply.To, h.whatsapp.Owner.LID)
	equal(t, reply.Text(), "*Hola*, mira:")
	h.eventually("the photo is sent", func() bool {
		return slices.ContainsFunc(h.whatsapp.Sent(), func(s whatsapptest.Sent) bool { return slices.Equal(h.whatsapp.FileOf(s.Message), channeltest.PNG()) })
	})
	has(t, h.model.Latest().Last(), "¿qué es?", "data:image/png")
	equal(t, len(h.model.Requests()), 1)
	equal(t, h.count(`SELECT count(*) FROM outbox WHERE chat != '+5215500000001'`), 0)
	equal(t, h.count(`SELECT count(*) FROM inbox WHERE message LIKE '%secret%'`), 0)
	has(t, h.ok("why"), "+5215512345678 is not in channels.whatsapp.allowFrom", "wrote it to someone else")

	h.whatsapp.Unlink()
	h.eventually("status asks for a new link", func() bool { return strings.Contains(h.ok("status"), "pinza channels login whatsapp") })
}

func TestWhatsAppLinksBesideAGatewayAndSurvivesACrashInMidSend(t *testing.T) {
	h := newLinkedHome(t, `selfChatMode: false, allowFrom: ["+52 55 1234 5678"], groups: {"`+whatsapptest.Group+`": {}}`)
	h.write(ruleFile, `{topics: {sos: {chat_ids: ["`+whatsapptest.Group+`"], keywords: ["sos"], responseTemplate: "¿Te ayudo, {sender}?"}}}`)
	g := h.serve()
	h.eventually("status says that it is not linked", func() bool { return strings.Contains(h.ok("status"), "not linked") })
	has(t, h.fails(1, "channels", "login", "whatsapp", "--phone", "555"), "country code")
	h.link(h.whatsapp.TypeCode, "--phone", "+52 1 55 0000 0001")

	h.whatsapp.Silence(true)
	h.ana.Write(whatsapptest.Text("hola"))
	first := h.sent(1)
	g.kill()
	h.whatsapp.Silence(false)
	h.serve()
	again := h.sent(2)
	equal(t, again.ID+again.Text(), first.ID+"ok")
	equal(t, again.To, h.ana.LID)

	h.eventually("its acknowledgement has arrived", func() bool { return h.count(`SELECT count(*) FROM outbox WHERE state = 'sent'`) == 1 })
	h.whatsapp.Drop()
	asked := h.ana.WriteInGroup(whatsapptest.Text("¡SOS!"))
	rule := h.sent(3)
	equal(t, rule.To.String()+" "+rule.Text(), whatsapptest.Group+" ¿Te ayudo, Ana?")
	equal(t, rule.Message.GetExtendedTextMessage().GetContextInfo().GetStanzaID(), asked)
	h.whatsapp.AddPerson("34600111222", "Stranger").Write(whatsapptest.Text("hello there"))
	has(t, h.sent(4).Text(), "pairing code")
	equal(t, len(h.model.Requests()), 1)

	h.ok("channels", "logout", "whatsapp")
	has(t, fmt.Sprint(h.whatsapp.Signals()), "unlinked")
}

func TestWhatsAppHasSeveralAccountsAndSendsWithoutAGateway(t *testing.T) {
	h := newLinkedHome(t, "")
	h.link(h.whatsapp.Scan, "--account", "Shop")
	r := h.startTrusting("message", "send", "--channel", "whatsapp", "--account", "shop", "--target", "+52 1 55 1234 5678", "--message", "_pedido_ listo").wait()
	equal(t, r.code, 0)
	equal(t, h.sent(1).Text(), "_pedido_ listo")
	equal(t, h.exists(".pinza/whatsapp/shop.db"), true)
	equal(t, h.exists(".pinza/whatsapp/default.db"), false)
	has(t, h.ok("status"), "whatsapp/shop")
	has(t, h.ok("config", "get", "channels.whatsapp.accounts"), "default", "shop")
}

func TestTheRealBinaryTrustsOnlyWhatsApp(t *testing.T) {
	h := newLinkedHome(t, "")
	has(t, h.fails(1, "channels", "login", "whatsapp"), "failed to verify server cert")
	h.fails(2, "channels", "login", "telegram")
}

func TestABuildWithoutWhatsAppSaysSo(t *testing.T) {
	h := newLinkedHome(t, "")
	path, err := buildVariant("nowhatsapp", "-tags", "nowhatsapp", "../cmd/pinza")
	must(t, err)
	modules, err := exec.Command("go", "version", "-m", path).Output()
	must(t, err)
	lacks(t, string(modules), "go.mau.fi")
	p := h.command("channels", "login", "whatsapp")
	p.Path = path
	r := h.piped(p, "")
	equal(t, r.code, 1)
	has(t, r.stderr, "channels.whatsapp has no effect", "pinza: this Pinza was built without WhatsApp")
}
