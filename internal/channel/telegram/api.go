package telegram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pinza/internal/channel"
)

const (
	callTimeout = 45 * time.Second // longer than a poll
	fileTimeout = 5 * time.Minute
	// maxAnswerBytes holds a full batch of the longest messages.
	maxAnswerBytes = 32 << 20
)

// An apiError is a refusal by the Bot API.
type apiError struct {
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MovedTo    int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (e *apiError) Error() string {
	return fmt.Sprintf("Telegram answered %d: %s", e.Code, e.Description)
}

// refusal returns the API's refusal in err, which is zero if it holds none.
func refusal(err error) *apiError {
	e, _ := errors.AsType[*apiError](err)
	return cmp.Or(e, &apiError{})
}

// says reports whether this is a 400 with one of the given phrases. The API
// tells its many 400s apart by nothing else.
func (e *apiError) says(phrases ...string) bool {
	for _, phrase := range phrases {
		if e.Code == http.StatusBadRequest && strings.Contains(strings.ToLower(e.Description), phrase) {
			return true
		}
	}
	return false
}

func (b *Bot) call(ctx context.Context, method string, request, result any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return channel.Permanent(err)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return b.post(ctx, method, "application/json", bytes.NewReader(body), result)
}

func (b *Bot) post(ctx context.Context, method, contentType string, body io.Reader, result any) error {
	resp, err := b.do(ctx, http.MethodPost, "/bot"+b.token+"/"+method, contentType, body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	if err != nil {
		return fmt.Errorf("read Telegram's answer: %w", err)
	}
	answer := struct {
		OK     bool `json:"ok"`
		Result any  `json:"result"`
		apiError
	}{Result: result}
	// A field of an unexpected type is skipped, and must not hold up the rest.
	if err := json.Unmarshal(data, &answer); answer.OK && (err == nil || errors.As(err, new(*json.UnmarshalTypeError))) {
		return nil
	}
	return classify(&answer.apiError, resp)
}

func classify(e *apiError, resp *http.Response) error {
	e.Code = cmp.Or(e.Code, resp.StatusCode)
	e.Description = cmp.Or(e.Description, "not an answer of the Bot API")
	header, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	return &channel.Error{
		Err: e, RetryAfter: time.Duration(min(cmp.Or(e.Parameters.RetryAfter, header), 24*3600)) * time.Second,
		// A wrong token is not the message's fault, so that waits for a right one.
		Permanent: e.Code == http.StatusBadRequest || e.Code == http.StatusForbidden || e.Code == http.StatusRequestEntityTooLarge,
	}
}

func (b *Bot) do(ctx context.Context, verb, path, contentType string, body io.Reader) (resp *http.Response, err error) {
	req, err := http.NewRequestWithContext(ctx, verb, b.root+path, body)
	if err == nil {
		if contentType != "" {
			req.Header.Set("Content-Type", contentType)
		}
		resp, err = b.client.Do(req)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("reach Telegram: %w", e.Err) // without the address, which holds the token
	}
	return resp, err
}
