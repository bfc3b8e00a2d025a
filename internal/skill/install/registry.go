package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pinza/internal/fetch"
	"pinza/internal/text"
)

// A Registry is ClawHub, or a server with its API.
type Registry struct {
	URL, Token string
	Client     *http.Client // for URL, which the owner chose
	Elsewhere  *http.Client // for the addresses that it names
	Codeload   string       // where GitHub serves archives
}

// A statusError is the registry's refusal.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the registry answered %d: %s", e.status, e.message)
}

func isNotFound(err error) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status == http.StatusNotFound
}

func refusalOf(status int, body []byte) error {
	var refusal struct {
		Message, Reason string
		Matches         []struct{ Ref, OwnerHandle, Slug string }
	}
	_ = json.Unmarshal(body, &refusal) // most are plain text
	message := text.Line(cmp.Or(refusal.Message, refusal.Reason, string(body)), 300)
	if len(refusal.Matches) > 0 {
		message = "several skills have that name; choose one of"
		for _, m := range refusal.Matches {
			message += " @" + m.OwnerHandle + "/" + m.Slug
		}
	} else if status == http.StatusLocked {
		message += " (its scan is pending; --force-install goes on without it)"
	}
	return &statusError{status, message}
}

// do makes a request, and tries again if the server is busy. The token goes
// only to the registry's own origin.
func (r Registry) do(ctx context.Context, address string, body []byte) ([]byte, error) {
	for attempt := 0; ; attempt++ {
		method, client := http.MethodGet, r.Elsewhere
		if body != nil {
			method = http.MethodPost
		}
		req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header.Set("User-Agent", fetch.UserAgent)
		req.Header.Set("Content-Type", "application/json")
		if strings.HasPrefix(address, r.URL+"/") {
			client = r.Client
			if r.Token != "" {
				req.Header.Set("Authorization", "Bearer "+r.Token)
			}
		}
		resp, err := client.Do(req)
		if err != nil {
			return nil, err
		}
		data, err := readLimited(resp.Body)
		_ = resp.Body.Close()
		wait, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		if resp.StatusCode == http.StatusOK || err != nil {
			return data, err
		}
		if attempt == 2 || wait > 30 || resp.StatusCode < 500 && resp.StatusCode != http.StatusTooManyRequests {
			return nil, refusalOf(resp.StatusCode, data)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(time.Duration(cmp.Or(wait, 2*attempt+1)) * time.Second):
		}
	}
}

// address spells a route; query is name, value, name, value, and empty values are left out.
func (r Registry) address(route string, query ...string) string {
	values := url.Values{}
	for i := 0; i < len(query); i += 2 {
		if query[i+1] != "" {
			values.Set(query[i], query[i+1])
		}
	}
	return strings.TrimSuffix(r.URL+"/api/v1"+route+"?"+values.Encode(), "?")
}

func (r Registry) get(ctx context.Context, address string, v any) error {
	data, err := r.do(ctx, address, nil)
	if err == nil && json.Unmarshal(data, v) != nil {
		err = fmt.Errorf("%s did not answer as a skill registry does", r.URL)
	}
	return err
}

// A Listing is a skill in the registry.
type Listing struct {
	Ref     string `json:"ref"` // to install it by
	Slug    string `json:"slug"`
	Owner   string `json:"ownerHandle"`
	Name    string `json:"displayName"`
	Summary string `json:"summary"`
	Version string `json:"version"`
}

// Search returns the skills that match a query, or with none those that are trending.
func (r Registry) Search(ctx context.Context, query string, limit int) ([]Listing, error) {
	type row struct {
		Listing
		Source    string
		Publisher struct{ Handle string }
		Install   struct{ Reference string }
	}
	var found struct{ Results, Items []row }
	address := r.address("/search", "q", query, "limit", strconv.Itoa(limit))
	if query == "" {
		address = r.address("/trending", "kind", "skills")
	}
	listings := []Listing{}
	err := r.get(ctx, address, &found)
	for _, each := range append(found.Results, found.Items...) {
		each.Owner = cmp.Or(each.Owner, each.Publisher.Handle)
		each.Ref = each.Slug
		if each.Source == "skills-sh" {
			each.Ref = each.Install.Reference
		} else if each.Owner != "" {
			each.Ref = "@" + each.Owner + "/" + each.Slug
		}
		if len(listings) < limit {
			listings = append(listings, each.Listing)
		}
	}
	return listings, err
}

// An Envelope is what the registry attests of one version.
type Envelope struct {
	OK       bool
	Decision string
	Reasons  []string
	Artifact struct {
		Files []struct{ Path, SHA256 string }
	}
}

func (r Registry) verify(ctx context.Context, s source, version, tag string) (raw json.RawMessage, e Envelope, err error) {
	if err = r.get(ctx, r.address("/skills/"+s.slug+"/verify", "ownerHandle", s.owner, "version", version, "tag", tag), &raw); err == nil {
		err = json.Unmarshal(raw, &e)
	}
	return raw, e, err
}

func (r Registry) card(ctx context.Context, s source, version string) (string, error) {
	data, err := r.do(ctx, r.address("/skills/"+s.slug+"/card", "ownerHandle", s.owner, "version", version), nil)
	if isNotFound(err) {
		return "", errors.New("the registry has no card for it")
	}
	return string(data), err
}
