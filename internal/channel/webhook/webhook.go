// Package webhook is a channel that only sends: its chats are URLs, and each
// message is a JSON body to post.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/config"
)

// Name is the channel's, in an address.
const Name = "webhook"

const timeout = 30 * time.Second

// A Channel posts to the URLs that the owner gave, which may be private ones.
type Channel struct {
	Transport http.RoundTripper // so that no redirect carries the token elsewhere
	Token     func() config.Secret
}

// Traits implements channel.Channel.
func (Channel) Traits() channel.Traits { return channel.Traits{Raw: true} }

// Send implements channel.Channel.
func (c Channel) Send(ctx context.Context, out channel.Outgoing) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, out.To.Chat, strings.NewReader(out.Text))
	if err != nil {
		return "", channel.Permanent(errors.New("the webhook's URL is not valid"))
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", out.Key)
	if err := c.authorize(req); err != nil {
		return "", err
	}
	resp, err := c.Transport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	_ = resp.Body.Close()
	return out.Key, refusal(req.URL, resp)
}

func (c Channel) authorize(req *http.Request) error {
	token, err := c.Token().Reveal()
	if user := req.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	} else if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return err
}

func refusal(to *url.URL, resp *http.Response) error {
	status := resp.StatusCode
	if status/100 == 2 {
		return nil
	}
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	return &channel.Error{Err: fmt.Errorf("%s answered %d", to.Host, status), RetryAfter: time.Duration(min(max(seconds, 0), 3600)) * time.Second,
		Permanent: status < 500 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests}
}

// Run implements channel.Channel. Nothing ever arrives.
func (Channel) Run(ctx context.Context, _ channel.Sink) error {
	<-ctx.Done()
	return nil
}

// Target implements channel.Channel.
func (Channel) Target(typed string) (chat, thread string, err error) { return typed, "", nil }

// IsGroup implements channel.Channel.
func (Channel) IsGroup(string) bool { return false }

// Typing implements channel.Channel.
func (Channel) Typing(context.Context, chat.Address) error { return nil }

// Download implements channel.Channel.
func (Channel) Download(context.Context, chat.RemoteFile, int64) ([]byte, error) {
	return nil, errors.ErrUnsupported
}
