package fetch

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// ErrWall means that a site wants proof of a human. Pinza does not fight that.
var ErrWall = errors.New("the site shows a bot wall or a CAPTCHA")

// Ordinary pages load the same scripts, so these count only on one that says little else.
const wallMarks = "pardon our interruption|_incapsula_resource|captcha-delivery.com|cf-chl|_cf_chl|cf-turnstile|px-captcha|" +
	`class="g-recaptcha|class="h-captcha|<title>just a moment|verify you are human|are you a robot`

// Walled reports whether the page is a bot wall or a CAPTCHA.
func (p *Page) Walled() bool {
	body := strings.ToLower(p.Body)
	return p.HTML && slices.ContainsFunc(strings.Split(wallMarks, "|"), func(mark string) bool { return strings.Contains(body, mark) }) &&
		shownBytes(p.Body) < 1200
}

// NeedsScript reports whether the page is a shell that its scripts would fill.
func (p *Page) NeedsScript() bool {
	return p.HTML && strings.Contains(strings.ToLower(p.Body), "<script") && shownBytes(p.Body) < 200
}

// shownBytes measures the text that a reader would see.
func shownBytes(page string) (n int) {
	hidden := false
	for tokens := html.NewTokenizer(strings.NewReader(page)); ; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return n
		case html.TextToken:
			if !hidden {
				n += len(strings.Join(strings.Fields(string(tokens.Text())), " "))
			}
		default:
			name, _ := tokens.TagName()
			hidden = kind == html.StartTagToken && slices.Contains(unshown, string(name))
		}
	}
}
