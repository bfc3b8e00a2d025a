package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"codeberg.org/readeck/go-readability/v2"
	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// MaxPageBytes is how much of a page is read; the rest is left out.
const MaxPageBytes = 5 << 20

// A Page is a text resource, decoded.
type Page struct {
	URL  *url.URL // after redirects
	HTML bool
	Body string
	Cut  bool // it was longer than MaxPageBytes
}

// A StatusError is an answer other than success.
type StatusError struct{ Status int }

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.Status, http.StatusText(e.Status))
}

// WithScheme puts https:// before an address that was typed without a scheme.
func WithScheme(address string) string {
	address = strings.TrimSpace(address)
	scheme, rest, found := strings.Cut(address, ":")
	isPort := rest != "" && unicode.IsDigit(rune(rest[0]))
	if address == "" || found && !isPort && !strings.ContainsAny(scheme, "./?#[") {
		return address
	}
	return "https://" + address
}

// Get downloads a page. The header may be nil.
func Get(ctx context.Context, client *http.Client, address string, header http.Header) (*Page, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, errors.New("this is not an http or https address")
	}
	if header != nil {
		req.Header = header
	}
	req.Header.Set("User-Agent", UserAgent)
	resp, err := client.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, wrapped.Err // the caller knows the address, and it may hold a key
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, &StatusError{resp.StatusCode}
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, MaxPageBytes+1))
	if err != nil {
		return nil, err
	}
	page := &Page{URL: resp.Request.URL, Cut: len(data) > MaxPageBytes}
	return page, page.decode(data, cmp.Or(resp.Header.Get("Content-Type"), http.DetectContentType(data)))
}

func (p *Page) decode(data []byte, contentType string) error {
	kind, _, _ := mime.ParseMediaType(contentType)
	if !strings.HasPrefix(kind, "text/") && !strings.HasPrefix(http.DetectContentType(data), "text/") {
		return fmt.Errorf("it is %s, not text", kind)
	}
	p.HTML = strings.Contains(kind, "html")
	// The guess looks at the first kilobyte only, which is often plain ASCII.
	if encoding, _, certain := charset.DetermineEncoding(data, contentType); certain || !p.Cut && !utf8.Valid(data) {
		data, _ = encoding.NewDecoder().Bytes(data)
	}
	p.Body = string(bytes.ToValidUTF8(data, []byte("\ufffd")))
	return nil
}

// Readable returns the page's title and its main content, without menus and
// scripts: as Markdown, or else as plain text.
func (p *Page) Readable(markdown bool) (title, content string, err error) {
	if !p.HTML {
		return "", p.Body, nil
	}
	doc, err := html.Parse(strings.NewReader(p.Body))
	if err != nil {
		return "", "", err
	}
	article, err := readability.FromDocument(doc, p.URL)
	if err == nil && article.Node != nil {
		doc = article.Node
		if !markdown {
			var plain strings.Builder
			err = article.RenderText(&plain)
			return article.Title(), plain.String(), err
		}
	}
	dropImages(doc)
	converted, err := htmltomarkdown.ConvertNode(doc, converter.WithDomain(p.URL.String()))
	return article.Title(), string(converted), err
}

// dropImages saves the tokens of addresses that a model cannot look at.
func dropImages(doc *html.Node) {
	var images []*html.Node
	for n := range doc.Descendants() {
		if n.Type == html.ElementNode && n.Data == "img" {
			images = append(images, n)
		}
	}
	for _, n := range images {
		n.Parent.RemoveChild(n)
	}
}
