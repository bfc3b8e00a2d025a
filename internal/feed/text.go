package feed

import (
	"mime"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"

	"pinza/internal/text"
)

// How many characters are kept.
const (
	maxTitle   = 300
	maxSummary = 500
	MaxContent = 50_000
)

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	declaration = pattern(`<\?xml[^>]*?\?>`)
	declared    = pattern(`<\?xml[^>]*encoding=["']([\w-]+)`)
	entity      = pattern(`&#?\w+;`)
	styling     = pattern(`(?i)</?(b|i|u|em|strong|span|p|br|div|sup|sub|font|a)( [^<>]*)?/?>`)
)

// decode trusts the bytes before their label: text that is valid UTF-8 is not
// so by accident, and many feeds name the wrong encoding or none.
func decode(data []byte, contentType string) string {
	s, _ := text.Decode(data)
	if head := data[:min(len(data), 200)]; !utf8.Valid(data) && !strings.ContainsRune(string(head), 0) {
		_, params, _ := mime.ParseMediaType(contentType)
		if m := declared().FindSubmatch(head); m != nil && !strings.EqualFold(string(m[1]), "utf-8") {
			params = map[string]string{"charset": string(m[1])}
		}
		if encoding, name := charset.Lookup(params["charset"]); encoding != nil && !strings.HasPrefix(name, "utf") {
			s, _ = encoding.NewDecoder().String(string(data))
		}
	}
	if at := declaration().FindStringIndex(s[:min(len(s), 1000)]); at != nil {
		s = s[at[1]:] // with the warnings that PHP printed before it
	}
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' && r != '\r' || r == 0xfffe || r == 0xffff {
			return -1 // XML forbids these
		}
		if 0x80 <= r && r <= 0x9f {
			return charmap.Windows1252.DecodeByte(byte(r)) // quotes that were once taken for Latin-1
		}
		return r
	}, s)
}

func line(s string, n int) string { return text.Compose(text.Line(text.Printable(s), n)) }

// titleText drops only the tags of styling, as a title may be about <canvas>.
func titleText(s string) string {
	if strings.Contains(s, "<") {
		s = styling().ReplaceAllString(s, "")
	}
	return line(html.UnescapeString(s), maxTitle)
}

// Text returns a piece of HTML as plain paragraphs.
func Text(markup string) string {
	if markup == "" {
		return ""
	}
	var paragraphs []string
	var open strings.Builder
	hidden := false
	for tokens := html.NewTokenizer(strings.NewReader(markup)); ; {
		kind := tokens.Next()
		if kind == html.TextToken {
			if !hidden {
				open.Write(tokens.Text())
			}
			continue
		}
		name, _ := tokens.TagName()
		hidden = kind == html.StartTagToken && among("script style iframe noscript", string(name))
		if kind == html.ErrorToken || among("p div br li tr td h1 h2 h3 h4 h5 h6 blockquote pre figure figcaption", string(name)) {
			if paragraph := line(open.String(), MaxContent); paragraph != "" {
				paragraphs = append(paragraphs, paragraph)
			}
			open.Reset()
		}
		if kind == html.ErrorToken {
			return text.Head(strings.Join(paragraphs, "\n\n"), MaxContent)
		}
	}
}

func among(list, word string) bool { return word != "" && strings.Contains(" "+list+" ", " "+word+" ") }

// slugTitle reads a title from an address, or gives "" if it has under four words.
func slugTitle(address string) (title string) {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	for part := range strings.SplitSeq(strings.TrimSuffix(u.Path, path.Ext(u.Path)), "/") {
		if words := strings.FieldsFunc(part, func(r rune) bool { return r == '-' || r == '_' }); len(words) >= 4 {
			title = line(strings.Join(words, " "), maxTitle)
		}
	}
	if first, size := utf8.DecodeRuneInString(title); title != "" {
		return string(unicode.ToUpper(first)) + title[size:]
	}
	return ""
}
