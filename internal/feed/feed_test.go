package feed

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pinza/internal/fetch"
	"pinza/internal/text"
)

var base = &url.URL{Scheme: "https", Host: "paper.example", Path: "/rss/all.xml"}

func sample(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join("../../../shared/data/services", name))
	if err != nil {
		t.Skipf("this test needs the outside data: %v", err)
	}
	return data
}

func TestRealFeeds(t *testing.T) {
	for name, want := range map[string]struct {
		items       int
		title, date string // of the first
	}{
		"aljazeera-2026.xml":             {25, "Bangladesh humble Australia with worst tot", "2026-08-13 08:51:16"},
		"bbc-world-2026.xml":             {32, "Putin can no longer claim victory in Ukrai", "2026-08-13 04:55:58"},
		"cerclepsy-undeclared-2018.xml":  {9, "Perturbateurs endocriniens : quels effets ", "2018-10-17 10:30:00"},
		"clarin-2016.xml":                {10, "Menem y Kirchner, mejor que De la Rúa y Cr", "2016-10-09 23:01:45"},
		"dw-en-2026.excerpt.rdf":         {3, "Eurovision bars countries at war from host", "2026-08-12 18:53:00"},
		"elpais-brasil-2020.xml":         {76, "Alvo de investigação, Ricardo Salles tem a", "2020-10-27 17:39:27"},
		"elpais-portada-2014.xml":        {26, "Al menos seis muertos en un ataque a una s", "2014-11-18 06:27:00"},
		"elpais-ultimas-2013.xml":        {25, "Una hermosa amistad", "2013-12-20 11:37:52"},
		"golem-latin1-2018.xml":          {40, "Red Dead Redemption 2: Hinweise auf PC-Ums", "2018-10-28 12:48:00"},
		"google-news-2022.xml":           {38, "In a major boost to Democrats, Manchin and", "2022-07-28 02:43:00"},
		"guardian-2018.xml":              {55, "Trump State of the Union address promised ", "2018-01-31 07:26:05"},
		"hackaday-2026.excerpt.xml":      {1, "You’ve All Seen A Hackintosh, But Have You", "2026-04-09 05:00:02"},
		"heise-2016.atom":                {15, "Java-Anwendungsserver: Red Hat gibt WildFl", "2016-02-01 16:22:00"},
		"ign-sismologia-2024.xml":        {24, "-Info.terremoto: 05/03/2024 6:02:50", "0001-01-01 00:00:00"},
		"jn-latin1-2018.xml":             {40, "Mãe de utente é a nova presidente da Rarís", "2018-01-03 13:47:00"},
		"news-sitemap.xml":               {3, "Job Opening: Reischauer Policy Research Fe", "2017-04-25 10:00:36"},
		"pcmag-nested-2018.xml":          {10, "My Professional Armchair Analysis of CES", "2018-01-17 20:50:00"},
		"slashdot-2023.rdf":              {3, "SpaceX Working With Cloudflare To Speed Up", "2023-08-24 07:00:00"},
		"telam-2016.xml":                 {20, "Milagro Sala envió una carta al congreso d", "2016-10-09 20:34:00"},
		"telam-latin1.DERIVED.xml":       {20, "Milagro Sala envió una carta al congreso d", "2016-10-09 20:34:00"},
		"universfreebox-latin1-2013.xml": {30, "Retour de Xavier Niel sur Twitter, « sans ", "2013-03-25 19:43:20"},
		"uol-undeclared-latin1-2018.xml": {15, "Ibope: Bolsonaro perde de Haddad, Ciro e A", "2018-09-24 22:42:40"},
		"wordpress-html-entities.xml":    {10, "Lahden seudun jätetaksan maksujen tarkistu", "2025-10-22 05:00:54"},
	} {
		feed, err := Parse(sample(t, "feeds/"+name), base, "text/xml")
		if err != nil || len(feed.Items) != want.items {
			t.Fatalf("%s: %d items, want %d: %v", name, len(feed.Items), want.items, err)
		}
		if first := feed.Items[0]; !strings.HasPrefix(first.Title, want.title) || first.Published.Format(time.DateTime) != want.date {
			t.Errorf("%s: %q at %v, want %q at %s", name, first.Title, first.Published, want.title, want.date)
		}
		for _, item := range feed.Items {
			if item.URL == "" || item.Published.IsZero() != feed.Items[0].Published.IsZero() {
				t.Errorf("%s: %q has the link %q and the date %v", name, item.Title, item.URL, item.Published)
			}
			for _, residue := range []string{"\ufffd", "&amp;", "&#", "uml;", "quo;", "<p>", "<img", "CDATA", "Ã©"} {
				if strings.Contains(item.Title+item.Summary+item.Content, residue) {
					t.Errorf("%s: %q holds %q", name, item.Title, residue)
				}
			}
		}
	}
}

var oddFeeds = map[string]string{
	"<rss><item><title>\u0093Sí\u0094</title></item></rss>": "“Sí” ",
	`<rdf:RDF xmlns="http://my.netscape.com/rdf/simple/0.9/"><channel><title>C</title></channel><item><title>Old</title><link>/a</link></item></rdf:RDF>`:                               "Old https://paper.example/a",
	`<rss version="0.92"><channel><item><description>Only &lt;b&gt;this&lt;/b&gt;</description></item></channel></rss>`:                                                                 "Only this ",
	`<rss><item><title>a < b</title></item><item><title>Q&A: <canvas>` + "\x0b" + `</title><link>http://x.example/?a=1&copy=2</link></item></rss>`:                                      "a |Q&A: <canvas> http://x.example/?a=1&copy=2",
	`<rss><item><title>Cut</title><guid>http://x.example/g</guid><description>half`:                                                                                                     "Cut http://x.example/g",
	`<rss><item><media:title>Photo</media:title><title>Caf&amp;eacute;</title><link>javascript:go()</link></item></rss>`:                                                                "Café ",
	"<b>Warning</b>: deprecated\n<?xml version=\"1.1\" encoding=\"ISO-8859-1\"?><rss><item><title>Año</title></item></rss>":                                                             "Año ",
	"<?xml version='1.0' encoding='windows-1251'?><rss><item><title>\xcc\xe8\xf0</title></item></rss>":                                                                                  "Мир ",
	`<feed xml:base="/blog/"><entry><title type="xhtml"><div>1 &lt; <b>2</b></div></title><link rel="edit" href="e"/><link href="p"/><source><title>No</title></source></entry></feed>`: "1 < 2 https://paper.example/blog/p",
	`<urlset><url><loc>https://x.example/politica/el-senado-aprueba-la-reforma</loc></url><url><loc>https://x.example/politica</loc></url></urlset>`:                                    "El senado aprueba la reforma https://x.example/politica/el-senado-aprueba-la-reforma",
}

func summary(items []Item) string {
	var parts []string
	for _, item := range items {
		parts = append(parts, item.Title+" "+item.URL)
	}
	return strings.Join(parts, "|")
}

func TestOddFeeds(t *testing.T) {
	_, utf16 := text.Decode([]byte("\xff\xfe"))
	for source, want := range oddFeeds {
		forms := [][]byte{[]byte(source)}
		if utf8.ValidString(source) {
			forms = append(forms, []byte("\ufeff\r\n"+source), utf16.Encode(source))
		}
		for _, form := range forms {
			if feed, err := Parse(form, base, ""); err != nil || summary(feed.Items) != want {
				t.Errorf("%q gave %q, %v; want %q", form, summary(feed.Items), err, want)
			}
		}
	}
	for _, source := range []string{"", "{}", "<!doctype html><html><item><title>x</title></item></html>"} {
		if _, err := Parse([]byte(source), base, "application/rss+xml"); err == nil {
			t.Errorf("%q passed for a feed", source)
		}
	}
}

func TestDates(t *testing.T) {
	for _, s := range []string{
		"Tue, 03 Nov 2026 18:30:00 GMT", "mar, 3 nov 2026 12:30:00 -0600", "Tue, 03 Nov 26 13:30 EST", "2026-11-03T18:30:00.123Z", "2026-11-03T19:30+01:00",
		"2026-11-04T00:00:00+05:30", "2026-11-03 18:30:00", "November 3rd, 2026 6:30 PM", "3 de noviembre de 2026, 12:30 p. m. CST", "03/11/2026 18:30",
		"Tue Nov 03 2026 12:30:00 GMT-0600 (CST)", "Tue Nov 3 18:30:00 UTC 2026", "Di, 03 Nov 2026 19:30:00 +01", "2026年11月4日 02:30 +0800", "1793730600",
	} {
		if got := ParseDate(s).Format(time.DateTime); got != "2026-11-03 18:30:00" {
			t.Errorf("%q gave %s", s, got)
		}
	}
	for _, s := range []string{"", "yesterday", "31 Feb 2026", "0000-00-00 00:00:00", "Thu, 01 Jan 1970 00:00:00 GMT"} {
		if got := ParseDate(s); !got.IsZero() {
			t.Errorf("%q gave %v", s, got)
		}
	}
}

func TestFrontPagesNeedNoOneSelector(t *testing.T) {
	for name, want := range map[string]struct {
		host, title string
		least       int
	}{
		"apnews-home-2025-03.html":   {"apnews.com", "erratic trade policies are baffling businesses", 80},
		"reuters-world-2026-03.html": {"www.reuters.com", "Paraguay supports Taiwan. China wants to change that https://www.reuters.com/world/china/how", 20},
	} {
		body := string(sample(t, "pages/"+name))
		redesigned := strings.NewReplacer("class=", "c=", "data-testid=", "d=", "<h3", "<div", "</h3", "</div", "<h2", "<div", "</h2", "</div", "ld+json", "").Replace(body)
		for _, body := range []string{body, redesigned} {
			items := Headlines(&fetch.Page{URL: &url.URL{Scheme: "https", Host: want.host, Path: "/"}, Body: body}, "")
			all := summary(items)
			if len(items) < want.least || !strings.Contains(all, want.title) || strings.Contains(all, "Privacy") {
				t.Errorf("%s: %d headlines:\n%s", name, len(items), strings.ReplaceAll(all, "|", "\n"))
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for source := range oddFeeds {
		f.Add([]byte(source))
	}
	f.Add([]byte(`<rss><item><title>t</title><pubDate>Tue, 03 Nov 2026 6:30:00 pm -0600</pubDate><content:encoded><![CDATA[<p>x]]></content:encoded></item></rss>`))
	f.Fuzz(func(t *testing.T, data []byte) {
		feed, _ := Parse(data, base, "")
		for _, item := range feed.Items {
			_, err := item.Published.MarshalJSON()
			if err != nil || item.Title == "" || strings.Contains(item.Title, "\n") || !utf8.ValidString(item.Title+item.Summary+item.Content) ||
				item.URL != "" && !strings.HasPrefix(item.URL, "http") {
				t.Fatalf("%+v", item)
			}
		}
	})
}
