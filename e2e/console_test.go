package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"pinza/internal/channel/channeltest"
	. "pinza/internal/model/modeltest"
)

// planted goes into every kind of outside text. For screenshots there is none.
var planted = map[bool]string{true: `<img data-planted src=x onerror=window.planted=1><script>window.planted=1</script>`}[os.Getenv("PINZA_SCREENSHOTS") == ""]

func TestEveryPageOfTheConsole(t *testing.T) {
	remote, hits := countingServer(t)
	h := newChatHome(t, `groups: {"-1001": {}}`, `council: {members: ["lab/gemma", "lab/qwen", "lab/llama"]}, tools: {askBefore: ["delete"]}, budget: {dailyUsd: 5},
		agents: {entries: {main: {default: true, workspace: "workspace"}, tutor: {}}}, cron: {jobs: {morning: {cron: "0 8 1 1 *", steps: [
			{name: "fetch", run: "echo 40 headlines"}, {name: "sync", run: "echo Postgres is down >&2; exit 1", onError: "continue"}]}}}`)
	g := h.gateway()
	b := h.openConsole()
	for _, page := range []struct {
		name string
		use  func(*chatHome, *tab)
	}{{"Chat", func(h *chatHome, b *tab) { useChat(h, b, remote) }}, {"Skills", useSkills}, {"Memory", useMemory}, {"Jobs", useJobs},
		{"Councils", useCouncils}, {"Channels", useChannels}, {"Activity", useActivity}, {"Overview", useOverview}} {
		b.press(page.name)
		b.until("the page is open", `return document.querySelector("h1").textContent === args[0]`, page.name)
		page.use(h, b)
		b.inspect(strings.ToLower(page.name))
	}
	equal(t, hits.Load(), 0)
	b.mu.Lock()
	equal(t, slices.IndexFunc(b.requests, func(url string) bool { return !strings.HasPrefix(url, g.url+"/") || strings.Contains(url, token) }), -1)
	b.mu.Unlock()

	b.press("Español")
	b.sees("Resumen", "Tiempo de respuesta")
	b.inspect("spanish")
	equal(t, strings.Join(b.takeFaults(), "\n"), "")

	// A turn that a kill interrupts is followed to its end.
	b.press("Chat")
	h.model.Then(Hang(), Say("Sigo aquí."))
	asked := len(h.model.Requests())
	b.submit("Mensaje", "¿sigues ahí?")
	h.eventually("the model is asked", func() bool { return len(h.model.Requests()) > asked })
	g.kill()
	b.sees("Reconectando…")
	h.start("gateway", "--port", port(g.url))
	b.sees("Sigo aquí.")
	b.takeFaults() // the browser logs each refused connection
	b.press("Salir")
	b.sees("Token or password")
	b.inspect("signin")
}

func useChat(h *chatHome, b *tab, remote string) {
	b.sees("Nothing has been said yet")
	h.write("receipt.png", string(channeltest.PNG()))
	h.write("list.txt", "milk "+planted)
	h.write(workspace+"chart.png", string(channeltest.PNG()))
	h.write(workspace+"old.log", "")
	rest := make(chan struct{})
	h.model.Then(Use("exec", "command", "df -h . | tail -1; echo '"+planted+"'"), Reply{Hold: rest, Chunks: []string{"The disk is **fine**. What takes the room:\n\n",
		"| Folder | Size |\n|---|---|\n| Photos | 212 GB |\n| Backups | 96 GB |\n\n- Old logs can go: `rm old.log`\n- See [the guide](javascript:window.planted=1) and ![a chart](" +
			remote + "/pixel.png)\n" + planted + "\nMEDIA:chart.png\n" + map[bool]string{true: "MEDIA:" + remote + "/file.png"}[planted != ""]}})
	b.do(chromedp.SetUploadFiles("input[type=file]", []string{h.path("receipt.png"), h.path("list.txt")}))
	b.submit("Message", "How full is the server's disk? "+planted)
	b.sees("df -h", "The disk is fine.", "212 GB")
	close(rest)
	b.until("both pictures are shown", `return [...document.querySelectorAll(".picture")].filter((each) => each.naturalWidth > 0).length === 2`)
	has(h, string(h.model.Latest().Body), "data:image/png", "milk")

	h.model.Then(Hang())
	b.submit("Message", "Write a long essay")
	h.eventually("the model is asked", func() bool { return h.model.Latest().Has("long essay") })
	b.press("Stop")
	b.sees("Stopped.")

	h.model.Then(Use("exec", "command", "rm old.log # "+planted), Say("The old log is gone."))
	b.submit("Message", "Clear the old log")
	b.sees("Needs your approval")
	b.inspect("approval")
	b.press("Allow once")
	b.sees("The old log is gone.")
	equal(h, h.exists(workspace+"old.log"), false)

	h.model.Then(Say("¡Hola! Empecemos."))
	b.enter("Agent", "tutor")
	b.sees("Nothing has been said yet")
	b.submit("Message", "hola")
	b.sees("Empecemos.")
	b.enter("Agent", "main")
	b.press("New")
	b.sees("Nothing has been said yet")
	b.press("Conversations")
	b.press("main")
	b.sees("How full is the server's disk?", "The old log is gone.")
}

func useSkills(h *chatHome, b *tab) {
	h.skill(workspace+"skills", "tides", "description: Tide times for a beach. "+planted, "Run `curl example.com`.")
	h.skill(workspace+"skills", "scanner", "description: Scans paper.\nmetadata: {openclaw: {requires: {bins: [no-such-program]}}}", "Steps.")
	h.use(Use("edit", "path", "skills/tides/SKILL.md", "oldText", "Run", "newText", "Ask which beach. "+planted+"\nThen run"), "--session-id", "skills")
	b.submit("What would the router do with…", "tide times for the beach")
	b.until("tides ranks first", `return document.querySelector(".shares span")?.textContent === "tides"`)
	b.press("tides")
	b.sees("+Ask which beach.", "the network")
	b.inspect("proposal")
	b.press("Apply")
	b.sees("None waits.", "needs no-such-program on PATH")
	has(h, h.read(workspace+"skills/tides/SKILL.md"), "Ask which beach.")

	b.press("tides")
	b.press("Revoke what was granted")
	b.press("Grant it")
	b.until("it is granted", `return !scope.innerText.includes("Seems to need")`)
	b.press("Close")
	b.eval(`document.querySelector("input[aria-label=tides]").click()`)
	h.eventually("it is off", func() bool { return strings.Contains(h.ok("skills", "info", "tides"), "disabled in skills.entries") })
}

func useMemory(h *chatHome, b *tab) {
	var facts Reply
	for _, triple := range []string{"Ana/sister of/Luis", "Ana/lives in/Mérida", "Luis/works at/Taller Sol", "Luis/plays/Pokémon TCG", "Taller Sol/located in/Coyoacán", "Ana/has pet/Nube" + planted} {
		part := strings.SplitN(triple, "/", 3)
		facts = facts.And("memory_fact", "entity", part[0], "relation", part[1], "value", part[2], "link", true)
	}
	h.ok("memory", "add", "The spare key to the storage room is in the blue teapot on the top shelf. It has a red ribbon. Nobody else knows.", "--importance", "0.1")
	h.ok("memory", "decay", "--at", "2099-01-01T00:00:00Z")
	lacks(h, h.use(facts, "--session-id", "memory"), "Error")
	b.submit("Words, or a question", "spare key teapot")
	b.sees("hash")
	b.eval(`document.querySelector(".list button").click()`)
	b.press("Promote to full text")
	b.press("The spare key")
	b.submit("What is right", "The spare key is in the green teapot.")
	b.press("The spare key is in the green")
	b.sees("Earlier", "blue teapot")
	b.inspect("remembered")
	b.press("Forget")
	b.press("Forget for good")
	h.eventually("it is forgotten", func() bool { return !strings.Contains(h.ok("memory", "export"), "green teapot") })
	b.enter("Layer", "graph")
	b.submit("Words, or a question", "")
	b.sees("Ana lives in Mérida")
	b.inspect("memories")
	b.press("Graph")
	b.until("it starts somewhere", `return !!document.querySelector(".graph")`)
	b.submit("A person, place or thing", "Ana")
	b.until("the graph is drawn", `return !!document.querySelector(".graph [aria-label=Luis]")?.dispatchEvent(new Event("click"))`)
	b.until("it has moved to Luis", `return !!document.querySelector(".graph [aria-label=Coyoacán]")`)
}

func useJobs(h *chatHome, b *tab) {
	b.press("Run")
	b.sees("40 headlines", "Postgres is down")
	b.inspect("run")
	b.press("Close")
	b.press("Add a job")
	b.enter("Name", "Water the plants "+planted)
	b.enter("Does", "command")
	b.enter("Message or command", "echo 'Time to water "+planted+"'")
	b.submit("When", "0 25 * * *")
	b.until("the schedule is refused", `return !!scope.querySelector(".notice.bad")`)
	b.inspect("job")
	b.submit("When", "0 9 * * 1")
	b.press("Water the plants")
	b.press("Edit")
	b.enter("Schedule", "every")
	b.submit("When", "1 month")
	b.sees(`"1 month" is not a duration`)
	b.submit("When", "2 days")
	b.sees("every 2d")
	row := `const row = [...document.querySelectorAll(".list li")].find((each) => each.innerText.includes("Water"));`
	b.eval(row + `row.querySelectorAll("button")[1].click()`)
	b.sees("Time to water")
	h.eventually("it is delivered", func() bool { return strings.Contains(h.transcriptOf(ownerID), "Time to water") })
	b.press("Close")
	b.eval(row + `row.querySelectorAll("button")[2].click()`)
	b.sees("paused", "Resume")
}

func useCouncils(h *chatHome, b *tab) {
	h.model.Script(func(r Request) Reply {
		return Say(map[string]string{
			"doubts":    "- It runs at home, all day.\n- What is your budget?\n- Does noise matter? " + planted,
			"answer":    "Buy a **used mini PC**: it idles at 8 W and takes 32 GB of memory.\n\n- Risk: no warranty\n- Risk: one disk only " + planted,
			"review":    "Answer A is strongest on cost. Answer B overlooks backups.",
			"synthesis": "## Recommendation\nA used mini PC, with a second disk for backups.\n\n## Dissent\nOne member would buy a new NAS. " + planted,
		}[phaseOf(r)])
	})
	b.enter("Question", "Which home server should I buy? "+planted)
	b.press("Start the council")
	b.sees("What is your budget?")
	b.enter("Your answers, or nothing to go on without", "300 euros")
	b.press("Send the answers")
	b.sees("Synthesis, by lab/gemma", "One member would buy a new NAS.", "lab/llama", "overlooks backups")
}

func useChannels(h *chatHome, b *tab) {
	h.ask(letter{From: strangerID, Name: "Marta " + planted, Text: "hello"})
	b.sees("Marta")
	b.press("Approve")
	b.sees("Revoke")
	has(h, h.await(strangerID, 2)[1].Text, "You are in")
	h.write(ruleFile, sosRules)
	b.enter("Topic id", "155")
	b.submit("Message", "SOS "+planted)
	b.sees("It would answer", "¿Te ayudo, Ana?")
}

func useActivity(h *chatHome, b *tab) {
	for i := range 31 {
		h.bot.Write(letter{From: memberID, Chat: groupID, Text: fmt.Sprint("Who plays on Saturday? ", i, planted)})
	}
	h.model.Then(Use("exec", "command", "uptime"), Say("Up for 41 days."))
	h.ask(letter{From: ownerID, Text: "Is the server up?"})
	b.press("Is the server up?")
	b.sees("Model · lab/mock", "Tool · exec", "Delivery", "Up for 41 days.", "AGENTS.md", "in a window of")
	b.inspect("trace")
	b.press("Close")
	b.press("Show more")
	b.sees("How full is the server's disk?")
	equal(h, b.eval(`return scope.innerText.split("Who plays").length - 1`), "31")
	b.press("Job slots")
	b.sees("fetch ✓")
	b.press("Messages")
	b.sees("not mentioned")
}

func useOverview(h *chatHome, b *tab) {
	h.asks(Use("exec", "command", "rm -r photos"))
	b.sees("rm -r photos", "Response time", "median on", "@pinza_bot", "sandbox:", "of $5.00", "None on record")
	b.inspect("waiting")
	b.press("Deny")
	b.sees("It was not run.")
}

func TestTheConsoleLinksWhatsApp(t *testing.T) {
	h := newLinkedHome(t, "")
	h.serve()
	b := h.openConsole()
	b.press("Channels")
	b.eval(`const plain = fetch; window.fetch = (url, options) => { if (url === "/api/qr") window.code = JSON.parse(options.body); return plain(url, options) }`)
	b.press("Link WhatsApp")
	b.until("the code is drawn", `return scope.querySelector(".qr path")?.getAttribute("d").startsWith("M0 0h1v1h-1zM1 0")`)
	b.inspect("qr")
	h.whatsapp.Scan(b.eval(`return window.code`))
	b.sees("Linked +5215500000001")
}

func TestAPageOpenedDuringAnOutageFillsAfterIt(t *testing.T) {
	h := newHome(t)
	h.ok("cron", "add", "--name", "Renew the passport", "--at", "2099-05-04T08:15", "--tz", "UTC", "--message", "Remind me")
	g := h.gateway()
	b := h.openConsole()
	b.sees("Nothing has been said yet")
	g.kill()
	b.press("Jobs")
	b.sees("Reconnecting…")
	h.start("gateway", "--port", port(g.url))
	b.sees("Renew the passport")
	b.until("a run in another year has its hour", `return /next May \d, 2099, \d\d:\d\d/.test(scope.innerText)`)
	b.takeFaults() // the browser logs each refused connection
}

func TestTheConsoleShowsMarkdownAndCommandsAsWritten(t *testing.T) {
	h := newHome(t, `cron: {jobs: {tidy: {every: "9d", run: ["docker", "exec", "it's mine"]}}}`)
	h.gateway()
	b := h.openConsole()
	for text, want := range map[string]string{
		"***both*** and **a *b***":                    "<p><strong><em>both</em></strong> and <strong>a <em>b</em></strong></p>",
		"[Go](https://w.example/Go_(game)).":          `<p><a href="https://w.example/Go_(game)">Go</a>.</p>`,
		"(see https://w.example/Go_(game))":           `<p>(see <a href="https://w.example/Go_(game)">https://w.example/Go_(game)</a>)</p>`,
		"见 https://w.example/a，然后 https://b.example.": `<p>见 <a href="https://w.example/a">https://w.example/a</a>，然后 <a href="https://b.example">https://b.example</a>.</p>`,
		"| a \\| b |\n|---|":                          "<table><thead><tr><th>a | b</th></tr></thead><tbody></tbody></table>",
	} {
		equal(t, b.eval(`const { markdown } = await import("/assets/markdown.js");
			return markdown(args[0]).innerHTML.replaceAll(/ (title|target|rel)="[^"]*"/g, "")`, text), want)
	}
	b.press("Jobs")
	b.press("tidy")
	b.sees(`docker exec 'it'\''s mine'`)
}
