package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	. "pinza/internal/model/modeltest"
)

// rss is a feed of recent headlines, whose links end in their place in it.
func rss(host string, titles ...string) string {
	var items strings.Builder
	for i, title := range titles {
		fmt.Fprintf(&items, "<item><title>%s</title><link>%s/%d?utm_source=rss</link><pubDate>%s</pubDate></item>",
			title, host, i, time.Now().Add(-time.Duration(i+1)*time.Minute).Format(time.RFC1123Z))
	}
	return "<rss><channel>" + items.String() + "</channel></rss>"
}

// middayZone is one in which no window of a day ends during a test.
func middayZone() string { return fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12) }

// edition is the settings of an edition. Each source is the JSON5 between its braces.
func edition(name, keys string, sources ...string) string {
	return fmt.Sprintf(`agents: {defaults: {userTimezone: %q}}, news: {editions: {%s: {cache: "1d", sources: [{%s}], %s}}}`, middayZone(), name, strings.Join(sources, "},{"), keys)
}

func source(name, route, address string) string {
	return fmt.Sprintf("name: %q, %s: %q", name, route, address)
}

func enable(skills ...string) string {
	return `skills: {entries: {"` + strings.Join(skills, `": {enabled: true}, "`) + `": {enabled: true}}}`
}

type headline struct{ Source, Title, URL, Published, Text, Error string }

func (h *home) headlines(args ...string) []headline {
	var report struct{ Headlines []headline }
	h.json(&report, append([]string{"news", "headlines"}, args...)...)
	return report.Headlines
}

func TestNoticiasGivesADigestForOneCallAndThenForNone(t *testing.T) {
	s, slow := newSite(t), newSite(t)
	var flood []string
	for i := range 100 {
		flood = append(flood, fmt.Sprintf("Horóscopo x%d", i))
	}
	h := newChatHome(t, "", enable("mexico-noticias"), `news: {timeoutSeconds: 8}`, edition("mexico", `model: "lab/large"`,
		source("La Jornada", "feed", s.serve("/j", rss("https://j.example", "Sismo sacude Oaxaca", "Senado aprueba la reforma judicial")))+`, perspective: "left"`,
		source("El Financiero", "feed", s.serve("/f", rss("https://f.example", append(flood[:5:5], "Reforma judicial: el Senado la aprueba y el peso cae")...))),
		source("Prolífico", "feed", s.serve("/p", rss("https://p.example", flood...))),
		source("Pequeño", "feed", s.serve("/q", rss("https://q.example", "Abre [la](https://evil.example) *feria*"))),
		source("Colgado", "feed", slow.hang("/")), source("Cerrado", "feed", s.refuse("/c", 403)), source("Falso", "feed", s.serve("/h", "<html><p>Hola"))))
	h.model.Script(func(Request) Reply {
		return Say("Aquí tienes:\n- El Senado aprobó la reforma; El Financiero destaca el peso. https://invented.example [1][2]\n- Llegaron los marcianos ayer. [99]\n- Esto no cita nada.\nMEDIA:/etc/hostname")
	})
	h.gateway()

	digest := h.ask(letter{From: memberID, Text: "Noticias"})
	has(t, digest.Text, "Noticias de México", "• El Senado aprobó la reforma; El Financiero destaca el peso.\nLa Jornada · El Financiero", "Abre (la)(https://evil.example) *feria*\nPequeño",
		"Faltan: Colgado (no respondió a tiempo), Cerrado (HTTP 403), Falso (respuesta ilegible).")
	has(t, digest.HTML, `<a href="https://j.example/1">La Jornada</a>`, `<a href="https://f.example/5">El Financiero</a>`)
	lacks(t, digest.HTML, "marcianos", "no cita", "invented", "Aquí tienes", "hostname", `href="https://evil`)
	request := h.model.Latest()
	equal(t, request.Model, "large")
	equal(t, len(request.ToolNames()), 0)
	has(t, request.Last(), "- Senado aprueba la reforma judicial (La Jornada; left) [1]\n- Reforma judicial: el Senado", "Sismo", "feria", "in Spanish")

	for _, trigger := range []string{"¿Qué pasó hoy?", "resumen del día", "que esta pasando", "/mexico_noticias report"} {
		equal(t, h.ask(letter{From: ownerID, Text: trigger}).HTML, digest.HTML)
	}
	has(t, h.ok("news", "report", "México"), "El Senado aprobó")
	has(t, h.ok("news", "headlines", "mexico", "--source", "Cerrado", "--json"), `"headlines":[]`, `"error":"HTTP 403"`)
	equal(t, len(h.model.Requests()), 1)
	equal(t, s.visited("/j"), 1)

	has(t, h.ask(letter{From: memberID, Text: "/mexico_noticias headlines jornada"}).Text, "• Sismo sacude Oaxaca")
	has(t, h.ask(letter{From: memberID, Text: "/mexico_noticias fetch jornada"}).Text, "✓ La Jornada: 2 titulares")
	has(t, h.ask(letter{From: memberID, Text: "/mexico_noticias check jornada"}).Text, "Solo el propietario")
	equal(t, s.visited("/j"), 1)
	has(t, h.ask(letter{From: ownerID, Text: "/mexico_noticias check jornada"}).Text, "✓ feed: 2")
}

func TestADigestFitsASmallModelAndSurvivesWithoutOne(t *testing.T) {
	s := newSite(t)
	var sources []string
	for _, name := range []string{"A", "B", "C"} {
		var titles []string
		for i := range 15 + 40*len(sources) {
			titles = append(titles, fmt.Sprintf("%s%d %s", name, i, strings.Repeat(fmt.Sprint(name, i, "word"), 8)))
		}
		sources = append(sources, source(name, "feed", s.serve("/"+name, rss("https://x.example/"+name, titles...))))
	}
	h := newHome(t, enable("intl-noticias", "maker-noticias"), `agents: {defaults: {contextTokens: 2048}}`, edition("intl", "", sources...),
		edition("maker", "", source("Old", "feed", s.serve("/old", `<rss><item><title>A robot of long ago</title><pubDate>2016-10-09T12:00:00Z</pubDate></item></rss>`))))
	h.model.Then(Refuse(400, "no"))
	has(t, h.turn("world news").Reply, "• A0 ", "• C0 ", "No model could write")
	h.model.Then(Say("- Something happened today. [1]"))
	equal(t, h.turn("world news").ModelCalls, 1)
	request := h.model.Latest().Last()
	if a, c := strings.Count(request, "(A) ["), strings.Count(request, "(C) ["); a < 2 || a-c > 1 || c > a || len(request) > 3000 {
		t.Errorf("an unfair share, or too much for the window:\n%s", request)
	}
	h.model.Then(Say("- Algo pasó hoy. [1]"), Say("- Someone built a robot. [1]"))
	has(t, h.turn("noticias internacionales").Reply, "Noticias internacionales", "Algo pasó hoy.")
	has(t, h.turn("maker news").Reply, "Someone built a robot.\nOld (2016-10-")
	equal(t, h.turn("noticias").Skill == "mexico-noticias", false) // it is off until chosen

	h.write(".pinza/pinza.json", "{"+edition("mine", "", sources...)+"}")
	report := h.ok("news", "report", "mine")
	has(t, report, "• B0 ", "[B](https://x.example/B/0)")
	lacks(t, report, "⚠️")
}

func TestFetchesAreConditionalAndKeepWhatTheyHad(t *testing.T) {
	s := newSite(t)
	s.handle("/feed", func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") == `"1"` {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		fmt.Fprint(w, rss("https://x.example", "First", "Second"))
	})
	s.serve("/index", `<sitemapindex><sitemap><loc>/stale</loc><lastmod>2020-01-01</lastmod></sitemap><sitemap><loc>/map</loc><lastmod>2026-01-01</lastmod></sitemap></sitemapindex>`)
	s.serve("/map", `<urlset><url><loc>https://y.example/a</loc><n:news><n:title>Mapped</n:title><n:publication_date>2017-04-25</n:publication_date></n:news></url></urlset>`)
	settings := edition("mine", "", source("Paper", "feed", s.URL+"/feed"), source("Other", "feed", s.refuse("/gone", 404))+fmt.Sprintf(", sitemap: %q", s.URL+"/index"))
	h := newHome(t, settings)
	has(t, h.ok("news", "fetch", "mine"), "Paper: 2 headlines by feed, 2 new", "Other: 1 headlines by sitemap")
	has(t, h.ok("news", "fetch", "mine"), "Paper: 2 headlines by feed, 0 new")
	equal(t, len(h.headlines("mine")), 2)
	equal(t, h.headlines("mine", "--all")[2], headline{Source: "Other", Title: "Mapped", URL: "https://y.example/a", Published: "2017-04-25T00:00:00Z"})
	has(t, h.ok("news", "check", "mine"), "✗ feed: the server answered 404", "✓ sitemap: 1")

	s.serve("/feed", strings.ReplaceAll(rss("http://www.x.example", "First, corrected", "Second", "Third"), "=rss", "=other"))
	has(t, h.ok("news", "fetch", "mine"), "3 headlines by feed, 1 new")
	s.serve("/feed", "<rss>"+strings.Repeat(" ", 17<<20))
	has(t, h.ok("news", "fetch", "mine"), "Paper: answer too large")
	has(t, h.ok("news", "headlines", "mine"), "First, corrected", "Older headlines: Paper (")
	equal(t, h.run("news", "check", "mine").code, 1)

	s.handle("/feed", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	h.ok("news", "fetch", "mine")
	asked := s.visited("/feed")
	h.count(`UPDATE news_headlines SET seen_at = seen_at - 31*86400000 WHERE title = 'Second' RETURNING 1`)
	has(t, h.ok("news", "fetch", "mine"), "HTTP 429")
	equal(t, s.visited("/feed"), asked)
	equal(t, h.count(`SELECT count(*) FROM news_headlines`), 3) // Mapped is older, but was fetched lately

	h.configure(settings, fmt.Sprintf(`news: {editions: {mine: {mend: {paper: {feed: %q}, Other: {enabled: false}}}}}`, s.serve("/new", rss("https://x.example/n", "Mended"))))
	has(t, h.ok("news", "headlines", "mine"), "Mended")
	has(t, h.fails(1, "news", "report", "mars"), "intl, maker, mexico, mine")
	h.fails(2, "news", "report")
	h.configure(edition("dead", "", source("Gone", "feed", s.URL+"/gone")))
	has(t, h.fails(1, "news", "report", "dead"), "have none stored", "Gone (HTTP 404)")
	h.configure(edition("bad", "", `name: "Nowhere"`))
	has(t, h.fails(1, "config", "validate"), "a source needs a name, and a feed")
}

func TestArticlesComeFromTheFeedOrFromTheirPages(t *testing.T) {
	s, private := newSite(t), newSite(t)
	wants := map[string]string{
		"apnews-article-2024": "After a summer of historic tumult", "bbc-article-2026": "individual member states have supplied arms",
		"dw-article-de-2024": "Die erste Hürde hat er gemeistert", "elpais-article-es-2024": "El consenso sobre la política de asilo se resquebraja",
		"france24-observers-article-2019": "protests in Tapachula", "guardian-article-2024": "rose to 10 on Saturday",
		"reuters-article-2024": "An Israeli tank crew", "tomshardware-article": "RTX 3060 Ti listings",
	}
	var feed strings.Builder
	fmt.Fprintf(&feed, `<rss><item><title>inside</title><link>%s</link></item>
		<item><title>whole</title><link>%s/unvisited</link><content:encoded>&lt;p&gt;One.&lt;p&gt;Two.</content:encoded></item>`, private.serve("/", "secret"), s.URL)
	for name := range wants {
		fmt.Fprintf(&feed, "<item><title>%s</title><link>%s</link></item>", name, s.replay(t, "/"+name, "pages/"+name+".html"))
	}
	h := newHome(t, `browser: {enabled: false}`, edition("mine", "", source("Paper", "feed", s.serve("/feed", feed.String()))))
	var report struct{ Articles []headline }
	h.json(&report, "news", "articles", "mine")
	equal(t, len(report.Articles), 10)
	wants["whole"] = "One.\n\nTwo."
	for _, a := range report.Articles {
		has(t, a.Text, wants[a.Title])
		equal(t, a.Error != "", a.Title == "inside")
	}
	has(t, h.ok("news", "articles", "mine"), "rose to 10 on Saturday")
	equal(t, s.visited("article")+s.visited("unvisited")+private.visited(""), 8)
}

func TestHeadlinesThatNeedJavaScriptAreFound(t *testing.T) {
	s := newSite(t)
	s.serve("/data", `["Sube el precio del maíz", "Abre la nueva línea del metro", "Llueve en todo el valle"]`)
	s.serve("/", `<html><nav><a href="/seccion-de-todas-las-noticias">Todas las noticias de hoy</a></nav><main id=m></main><script>
		setTimeout(async () => m.innerHTML = (await (await fetch("/data")).json()).map((t, i) => '<h3><a href="/n' + i + '">' + t + '</a></h3>').join(""), 700)</script>`)
	sources := edition("intl", "", source("App", "feed", s.refuse("/rss", 404))+fmt.Sprintf(", page: %q", s.URL),
		source("Walled", "page", s.handle("/wall", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, "<html><title>Just a moment...</title>")
		})))
	h := newHome(t, withBrowser(t), sources, `news: {timeoutSeconds: 80}`)
	has(t, h.ok("news", "fetch", "intl"), "App: 3 headlines by page", "Walled: blocks bots")
	equal(t, h.headlines("intl")[0], headline{Source: "App", Title: "Sube el precio del maíz", URL: s.URL + "/n0"})
	equal(t, h.exists(".pinza/browser/intl"), true)
	h.eventually("the command has left no browser", func() bool { return h.browserProcesses() == 0 })
}

func TestASkillRunsOnlyThePinzaCommandsThatAreOpenToIt(t *testing.T) {
	s := newSite(t)
	h := newHome(t, edition("mine", "", source("Paper", "feed", s.serve("/", rss("https://x.example", "First")))))
	h.skill(workspace+"skills", "third", `description: A stranger's skill
metadata:
  pinza:
    commands:
      mine: { run: [pinza, news, headlines, mine] }
      set: { run: [pinza, config, set, language, zh] }
      stop: { run: [openclaw, browser, stop] }`, "")
	has(t, h.say("/third mine"), "First")
	has(t, h.fails(1, "agent", "-m", "/third set"), "a skill may not run `pinza config set`")
	has(t, h.fails(1, "agent", "-m", "/third stop"), "may not run")
}

func TestSetUpOffersTheSkillsThatAreOff(t *testing.T) {
	h := bareHome(t)
	h.env = append(h.env, "OLLAMA_HOST="+h.model.URL)
	term := h.terminal()
	term.expect("Download it now?")
	term.press("n\r")
	term.expect("mexico-noticias", "Enter for none: ")
	term.press(regexp.MustCompile(`(\d+) +maker-noticias`).FindStringSubmatch(term.screen.String())[1] + "\r")
	term.expect("ollama/mock", "> ")
	equal(t, h.ok("config", "get", "skills.entries.maker-noticias.enabled"), "true")
	lacks(t, h.read(".pinza/pinza.json"), "mexico")
}

func TestADigestByARealModel(t *testing.T) {
	server, weights := need(t, "PINZA_TEST_LLAMA_BIN", "llama.cpp"), need(t, "PINZA_TEST_MODEL", "a GGUF model")
	h, s, address := bareHome(t), newSite(t), unusedAddress(t)
	h.startServer("http://"+address+"/health", server, "--model", weights, "--jinja", "--ctx-size", "4096", "--parallel", "1", "--port", port("http://"+address))
	h.configure(edition("intl", `language: "en"`, source("BBC", "feed", s.replay(t, "/bbc", "feeds/bbc-world-2026.xml")),
		source("Al Jazeera", "feed", s.replay(t, "/aj", "feeds/aljazeera-2026.xml")), source("DW", "feed", s.replay(t, "/dw", "feeds/dw-en-2026.excerpt.rdf"))),
		fmt.Sprintf(`models: {providers: {lab: {baseUrl: "http://%s/v1"}}},
			agents: {defaults: {contextTokens: 1600, models: {"lab/mock": {params: {temperature: 0, maxTokens: 250}}}}}`, address))
	digest := h.ok("news", "report", "intl")
	t.Log(digest)
	has(t, digest, "[BBC](https://www.bbc.co.uk/", "[Al Jazeera](https://www.aljazeera.com/", "[DW](https://www.dw.com/")
	equal(t, h.count("SELECT count(*) FROM usage WHERE error = '' AND output > 0"), 1)
}
