package browser

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
)

// A domSnapshot is a page's nodes as parallel arrays. Its texts are indexes into Strings.
type domSnapshot struct {
	Strings   []string `json:"strings"`
	Documents []struct {
		Nodes struct {
			Parents   []int               `json:"parentIndex"`
			Names     []int               `json:"nodeName"`
			IDs       []cdp.BackendNodeID `json:"backendNodeId"`
			Listening struct {
				Index []int `json:"index"`
			} `json:"isClickable"`
		} `json:"nodes"`
		Layout struct {
			Nodes  []int   `json:"nodeIndex"`
			Styles [][]int `json:"styles"`
		} `json:"layout"`
	} `json:"documents"`
}

// clickableTexts finds the words that act as buttons without being any, such as
// a <div onclick>: those under a hand cursor, or whose element listens for clicks.
func clickableTexts(ctx context.Context) map[cdp.BackendNodeID]bool {
	var page domSnapshot
	params := map[string][]string{"computedStyles": {"cursor"}}
	if chromedp.FromContext(ctx).Target.Call(ctx, "DOMSnapshot.captureSnapshot", params, &page) != nil {
		return nil // the real controls are still there
	}
	found := map[cdp.BackendNodeID]bool{}
	for _, d := range page.Documents {
		listening := map[int]bool{}
		for _, i := range d.Nodes.Listening.Index {
			listening[i] = true
		}
		for k, i := range d.Layout.Nodes {
			parent := d.Nodes.Parents[i]
			if page.text(d.Nodes.Names[i]) != "#text" || parent < 0 || among(" BODY LABEL ", page.text(d.Nodes.Names[parent])) {
				continue
			}
			style := d.Layout.Styles[k]
			if listening[parent] || len(style) > 0 && page.text(style[0]) == "pointer" {
				found[d.Nodes.IDs[i]] = true
			}
		}
	}
	return found
}

func (s domSnapshot) text(index int) string {
	if index < 0 {
		return ""
	}
	return s.Strings[index]
}
