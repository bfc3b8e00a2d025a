package fetch

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var (
	// unshown are the elements whose text a reader does not see in the page.
	unshown = []string{"script", "style", "noscript", "title"}
	// apart are those whose text does not run on from what is before it.
	apart = []string{"p", "div", "br", "h1", "h2", "h3", "h4", "time"}
)

// Attr returns an element's attribute, or "" if it has none of that name.
func Attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// TextOf returns what an element shows, as one line.
func TextOf(n *html.Node) string {
	var b strings.Builder
	for each := range n.Descendants() {
		switch {
		case each.Type == html.TextNode && !slices.Contains(unshown, each.Parent.Data):
			b.WriteString(each.Data)
		case each.Type == html.ElementNode && slices.Contains(apart, each.Data):
			b.WriteByte(' ')
		}
	}
	return strings.Join(strings.Fields(b.String()), " ")
}
