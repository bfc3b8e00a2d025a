package browser

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/chromedp"

	"pinza/internal/text"
)

// references name the elements of one document. A number is never used twice,
// so one from an earlier page cannot act on this one.
type references struct {
	last    int
	nodes   map[int]cdp.BackendNodeID
	numbers map[cdp.BackendNodeID]int
}

func (r *references) forget() { *r = references{last: r.last} }

func (t *Tab) reference(node cdp.BackendNodeID) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &t.refs
	if r.nodes == nil {
		r.nodes, r.numbers = map[int]cdp.BackendNodeID{}, map[cdp.BackendNodeID]int{}
	}
	if r.numbers[node] == 0 {
		r.last++
		r.numbers[node], r.nodes[r.last] = r.last, node
	}
	return r.numbers[node]
}

func (t *Tab) element(ref string) (cdp.BackendNodeID, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	number, _ := strconv.Atoi(strings.Trim(ref, "[]ref=@ "))
	if node, ok := t.refs.nodes[number]; ok {
		return node, nil
	}
	return 0, fmt.Errorf("this page has no element %q: take a snapshot, and give a ref from it, such as e3", ref)
}

// An axNode is a node of the accessibility tree: the page as a screen reader
// gets it, with labels resolved, hidden parts left out and passwords masked.
type axNode struct {
	ID         string            `json:"nodeId"`
	Ignored    bool              `json:"ignored"`
	Role       axValue           `json:"role"`
	Name       axValue           `json:"name"`
	Value      axValue           `json:"value"`
	Children   []string          `json:"childIds"`
	Element    cdp.BackendNodeID `json:"backendDOMNodeId"`
	Properties []struct {
		Name  string  `json:"name"`
		Value axValue `json:"value"`
	} `json:"properties"`
}

type axValue struct {
	Value any `json:"value"`
}

func (v axValue) String() string {
	if v.Value == nil {
		return ""
	}
	return fmt.Sprint(v.Value)
}

const (
	controls = " button link textbox searchbox combobox checkbox radio switch slider spinbutton tab option treeitem " +
		"menuitem menuitemcheckbox menuitemradio DisclosureTriangle Date DateTime InputTime "
	inline     = " StaticText strong emphasis code mark time subscript superscript Abbr cell gridcell columnheader rowheader LayoutTableCell "
	maxOptions = 40
	maxFrames  = 10
)

func among(list, role string) bool { return strings.Contains(list, " "+role+" ") }

// An outline writes a tree as lines.
type outline struct {
	tab       *Tab
	lines     []string
	words     []string // of the line under way
	frames    int
	clickable map[cdp.BackendNodeID]bool
}

// Snapshot returns the page's text, with a reference such as [e3] before each
// thing that can be clicked or filled in.
func (t *Tab) Snapshot(ctx context.Context) (string, error) {
	o := &outline{tab: t}
	t.mu.Lock()
	if t.dialog != "" {
		o.lines, t.dialog = []string{"(A dialog was accepted: " + t.dialog + ")"}, ""
	}
	t.mu.Unlock()
	if status := t.status(); status >= 400 {
		o.lines = append(o.lines, fmt.Sprintf("(The server answered %d.)", status))
	}
	err := t.do(ctx, func(ctx context.Context) error {
		o.clickable = clickableTexts(ctx)
		return o.frame(ctx, "")
	})
	return strings.Join(o.lines, "\n"), err
}

func (o *outline) frame(ctx context.Context, id cdp.FrameID) error {
	var tree struct {
		Nodes []*axNode `json:"nodes"`
	}
	params := struct {
		Frame cdp.FrameID `json:"frameId,omitzero"`
	}{id}
	if err := chromedp.FromContext(ctx).Target.Call(ctx, "Accessibility.getFullAXTree", params, &tree); err != nil || len(tree.Nodes) == 0 {
		return err
	}
	nodes := map[string]*axNode{}
	for _, n := range tree.Nodes {
		nodes[n.ID] = n
	}
	o.walk(ctx, nodes, tree.Nodes[0])
	return nil
}

func (o *outline) walk(ctx context.Context, nodes map[string]*axNode, n *axNode) {
	if n == nil {
		return
	}
	role := n.Role.String()
	block := !n.Ignored && !among(inline, role)
	if block {
		o.endLine()
		defer o.endLine()
	}
	switch {
	case n.Ignored:
	case role == "StaticText" && o.clickable[n.Element] && strings.TrimSpace(n.Name.String()) != "":
		o.words = append(o.words, fmt.Sprintf("[e%d] clickable %q", o.tab.reference(n.Element), strings.TrimSpace(n.Name.String())))
		return
	case role == "StaticText":
		o.words = append(o.words, n.Name.String())
		return
	case among(controls, role), role == "generic" && n.has("focusable", "true") && n.has("editable", "richtext"):
		o.control(nodes, n)
		return
	case role == "Iframe":
		o.iframe(ctx, n)
	case role == "heading":
		o.words = append(o.words, "#")
	case among(" cell gridcell columnheader LayoutTableCell ", role):
		o.words = append(o.words, "|")
	}
	for _, id := range n.Children {
		o.walk(ctx, nodes, nodes[id])
	}
}

func (o *outline) endLine() {
	if line := text.Line(strings.Join(o.words, " "), 2000); strings.Trim(line, "#| ") != "" {
		o.lines = append(o.lines, line)
	}
	o.words = nil
}

func (n *axNode) has(property, value string) bool {
	for _, p := range n.Properties {
		if p.Name == property {
			return p.Value.String() == value
		}
	}
	return false
}

func (o *outline) control(nodes map[string]*axNode, n *axNode) {
	name := text.Line(n.Name.String(), 150)
	if last := len(o.lines) - 1; last >= 0 && o.lines[last] == name {
		o.lines = o.lines[:last] // its label
	}
	line := fmt.Sprintf("[e%d] %s %q", o.tab.reference(n.Element), n.Role, name)
	if value := text.Line(n.Value.String(), 200); value != "" {
		line += fmt.Sprintf(" = %q", value)
	}
	states := slices.DeleteFunc([]string{"checked", "selected", "expanded", "required", "disabled"}, func(state string) bool { return !n.has(state, "true") })
	line = strings.Join(append([]string{line}, states...), " ")
	if options := optionsOf(nodes, n); len(options) > maxOptions {
		line += fmt.Sprintf(" options: %s and %d more", strings.Join(options[:maxOptions], " | "), len(options)-maxOptions)
	} else if options != nil {
		line += " options: " + strings.Join(options, " | ")
	}
	o.lines = append(o.lines, line)
}

func optionsOf(nodes map[string]*axNode, parent *axNode) (names []string) {
	for _, id := range parent.Children {
		if n := nodes[id]; n != nil && slices.Contains([]string{"option", "MenuListOption"}, n.Role.String()) {
			names = append(names, text.Line(n.Name.String(), 60))
		} else if n != nil {
			names = append(names, optionsOf(nodes, n)...)
		}
	}
	return names
}

// iframe outlines a frame of the same site. Another site's is in another process.
func (o *outline) iframe(ctx context.Context, n *axNode) {
	described, err := chromedp.Call(ctx, dom.DescribeNode, dom.DescribeNodeParams{BackendNodeID: n.Element})
	o.frames++
	if err != nil || o.frames > maxFrames || described.Node.FrameID == "" {
		return
	}
	if o.frame(ctx, described.Node.FrameID) == nil {
		return
	}
	if i := slices.Index(described.Node.Attributes, "src"); i >= 0 && i%2 == 0 {
		o.lines = append(o.lines, "(A frame of another site: "+text.Line(described.Node.Attributes[i+1], 200)+")")
	}
}
