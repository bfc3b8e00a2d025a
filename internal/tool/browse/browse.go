// Package browse is the browser tool.
package browse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/browser"
	"pinza/internal/chat"
	"pinza/internal/fetch"
	"pinza/internal/media"
	"pinza/internal/tool"
)

const actions = "navigate, snapshot, click, type, select, press, wait, back, screenshot, tabs, open, focus, close"

type args struct {
	Action, URL, Ref, Text, Profile string
	Tab                             int
	Seconds                         float64
	Submit, FullPage, Send          bool
	// OpenClaw's form is {action: "act", request: {kind: "click", …}}.
	Kind, Key string
	Values    []string
	Request   json.RawMessage
}

// Tool returns the tool. Unless a call names another, it uses the given profile.
func Tool(profile browser.Profile, made media.Folder) *tool.Tool {
	return &tool.Tool{
		Name: "browser", Group: "ui", Rare: true,
		Description: "Use a real web browser: log in, click, fill in a form, take a screenshot. Each action returns the page, with refs such as e3 to act on.",
		Schema: `{"type":"object","properties":{"action":{"type":"string","enum":["` + strings.ReplaceAll(actions, ", ", `","`) + `"]},
			"url":{"type":"string"},"ref":{"type":"string"},"text":{"type":"string","description":"to type, select, press or wait for"},
			"submit":{"type":"boolean"},"seconds":{"type":"number"},"tab":{"type":"integer"},"fullPage":{"type":"boolean"},
			"send":{"type":"boolean","description":"the screenshot is the reply"},"profile":{"type":"string"}},"required":["action"]}`,
		Aliases: map[string]string{"targetUrl": "url", "targetId": "tab", "value": "text", "option": "text", "element": "ref"},
		Run: tool.Typed(func(ctx context.Context, scope *tool.Scope, a args) (result tool.Result) {
			if err := a.flatten(); err != nil {
				return tool.Errorf("%v.", err)
			}
			p := profile
			p.Name = cmp.Or(strings.ToLower(a.Profile), p.Name)
			if !scope.Caller.Owner {
				// Someone who was granted the tool never gets the owner's logins.
				p.Name = fmt.Sprintf("guest-%.8x", sha256.Sum256([]byte(scope.Session+" "+scope.Caller.ID)))
			}
			err := p.At(ctx, scope.Session, func(desk browser.Desk) (err error) {
				result, err = step{a, desk, made}.take(ctx)
				return err
			})
			if err != nil {
				return tool.Errorf("%s failed: %v.", a.Action, err)
			}
			return result
		}),
	}
}

func (a *args) flatten() error {
	if a.Request != nil {
		if err := tool.Decode(slices.Clone(a.Request), a); err != nil {
			return err
		}
	}
	if a.Action == "act" {
		a.Action = a.Kind
	}
	a.Text = cmp.Or(a.Text, a.Key, strings.Join(a.Values, ""))
	a.URL = fetch.WithScheme(a.URL)
	if !slices.Contains(strings.Split(actions, ", "), a.Action) {
		return fmt.Errorf("the action is one of: %s", actions)
	}
	return nil
}

type step struct {
	args
	desk browser.Desk
	made media.Folder
}

func (s step) take(ctx context.Context) (tool.Result, error) {
	if s.Action == "tabs" {
		return s.list(ctx)
	}
	tab, err := s.tab(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	switch s.Action {
	case "screenshot":
		return s.screenshot(ctx, tab)
	case "close":
		tab.Close()
		return s.list(ctx)
	}
	if err := s.act(ctx, tab); err != nil {
		return tool.Result{}, err
	}
	if err := s.desk.Adopt(ctx, tab); err != nil {
		return tool.Result{}, err
	}
	return s.show(ctx)
}

// tab returns the tab to act on, and makes it the current one.
func (s step) tab(ctx context.Context) (*browser.Tab, error) {
	tabs := s.desk.Tabs()
	if s.Action == "open" || s.Action == "navigate" && len(tabs) == 0 {
		return s.desk.Open(ctx)
	}
	tab, err := s.desk.Current()
	if i := slices.IndexFunc(tabs, func(t *browser.Tab) bool { return t.ID == s.Tab }); i >= 0 {
		tab = tabs[i]
	} else if s.Tab != 0 {
		err = fmt.Errorf("there is no tab %d; the action tabs lists them", s.Tab)
	}
	if err == nil {
		s.desk.Focus(tab)
	}
	return tab, err
}

func (s step) act(ctx context.Context, tab *browser.Tab) error {
	switch s.Action {
	case "navigate", "open":
		return tab.Navigate(ctx, s.URL)
	case "click":
		return tab.Click(ctx, s.Ref)
	case "type":
		if err := tab.Type(ctx, s.Ref, s.Text); err != nil || !s.Submit {
			return err
		}
		return tab.Press(ctx, "Enter")
	case "select":
		return tab.Select(ctx, s.Ref, s.Text)
	case "press":
		return tab.Press(ctx, s.Text)
	case "back":
		return tab.Back(ctx)
	case "wait":
		if s.Text == "" && s.Seconds <= 0 {
			return errors.New("give the text to wait for, or seconds")
		}
		return tab.Wait(ctx, s.Text, time.Duration(min(cmp.Or(s.Seconds, 600), 600)*float64(time.Second)))
	}
	return nil
}

func (s step) show(ctx context.Context) (tool.Result, error) {
	tab, err := s.desk.Current()
	if err != nil {
		return tool.Result{}, err
	}
	snapshot, err := tab.Snapshot(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	title, address, err := tab.Label(ctx)
	result := tool.Result{Text: tool.Outside(fmt.Sprintf("Tab %d: %s (%s)\n%s", tab.ID, title, address, snapshot))}
	if page, err := tab.Page(ctx); err == nil && page.Walled() {
		result.Text += "\nThis is a bot wall or a CAPTCHA. Do not try to get past it: tell the user."
	}
	return result, err
}

func (s step) list(ctx context.Context) (tool.Result, error) {
	current, err := s.desk.Current()
	if errors.Is(err, browser.ErrNoTab) {
		return tool.Textf("No tab is open."), nil
	}
	var list strings.Builder
	for _, tab := range s.desk.Tabs() {
		title, address, err := tab.Label(ctx)
		if err != nil {
			return tool.Result{}, err
		}
		fmt.Fprintf(&list, "Tab %d: %s (%s)\n", tab.ID, title, address)
	}
	return tool.Textf("%s\nTab %d is the current one.", tool.Outside(list.String()), current.ID), nil
}

func (s step) screenshot(ctx context.Context, tab *browser.Tab) (tool.Result, error) {
	png, err := tab.Screenshot(ctx, s.FullPage)
	if err != nil {
		return tool.Result{}, err
	}
	file, err := s.made.SaveFile("screenshot.png", png)
	if s.Send {
		return tool.Result{Text: "MEDIA:" + file.Path, Reply: true}, err
	}
	return tool.Result{Text: "To send it, put this line in your reply:\nMEDIA:" + file.Path, Images: []chat.Attachment{file}}, err
}
