package pack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"pinza/internal/browser"
	"pinza/internal/fetch"
	"pinza/internal/lang"
)

// MaxBytes is the most that is read from a service.
const MaxBytes = 16 << 20

// Failures of a service that did answer.
var (
	ErrTooLarge = fmt.Errorf("the answer is over %d MB", MaxBytes>>20)
	ErrGarbled  = errors.New("the answer is not the data that was asked for")
)

// ErrOff means that the owner has switched a service off.
var ErrOff = errors.New("it is switched off under services")

// A Response is what a service sent.
type Response struct {
	URL    *url.URL // after redirects
	Header http.Header
	Body   []byte
}

// Get asks a service. With a *fetch.StatusError, the response still has its header.
func Get(ctx context.Context, client *http.Client, address string, header http.Header) (r Response, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return r, err
	}
	maps.Copy(req.Header, header)
	req.Header.Set("User-Agent", fetch.UserAgent)
	resp, err := client.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return r, wrapped.Err // the address may hold a key
	}
	if err != nil {
		return r, err
	}
	defer resp.Body.Close()
	r.URL, r.Header = resp.Request.URL, resp.Header
	if resp.StatusCode != http.StatusOK {
		return r, &fetch.StatusError{Status: resp.StatusCode}
	}
	r.Body, err = ReadAll(resp.Body)
	return r, err
}

// ReadAll refuses more than MaxBytes.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	return data, err
}

// GetJSON decodes a service's answer into v. An error page is ErrGarbled, whatever its status says.
func GetJSON(ctx context.Context, client *http.Client, address string, v any) error {
	r, err := Get(ctx, client, address, nil)
	if err == nil && json.Unmarshal(r.Body, v) != nil {
		return ErrGarbled
	}
	return err
}

// Status returns the HTTP status that an error stands for, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*fetch.StatusError](err); ok {
		return e.Status
	}
	return 0
}

// A Fault is why a source failed, in few words that anyone may read. It can be stored.
type Fault string

// FaultOf sums an error up. No error is no fault.
func FaultOf(err error) Fault {
	switch {
	case err == nil:
		return ""
	case Status(err) != 0:
		return Fault(fmt.Sprint("HTTP ", Status(err)))
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	case errors.Is(err, ErrOff):
		return "off"
	case errors.Is(err, ErrGarbled):
		return "garbled"
	case errors.Is(err, ErrTooLarge):
		return "large"
	case errors.Is(err, fetch.ErrWall):
		return "wall"
	case errors.Is(err, browser.ErrAbsent):
		return "browser"
	}
	return "unreachable"
}

var faults = map[Fault]lang.Phrase{
	"timeout":     {EN: "no answer in time", ES: "no respondió a tiempo", ZH: "响应超时"},
	"off":         {EN: "switched off", ES: "desactivado", ZH: "已关闭"},
	"garbled":     {EN: "unreadable answer", ES: "respuesta ilegible", ZH: "响应无法解析"},
	"large":       {EN: "answer too large", ES: "respuesta demasiado grande", ZH: "响应过大"},
	"wall":        {EN: "blocks bots", ES: "bloquea a los bots", ZH: "拦截了自动访问"},
	"browser":     {EN: "needs Chromium", ES: "necesita Chromium", ZH: "需要 Chromium"},
	"unreachable": {EN: "unreachable", ES: "sin conexión", ZH: "无法连接"},
}

// Passing reports whether the same request may well work a little later.
func (f Fault) Passing() bool {
	return f == "timeout" || f == "unreachable" || f == "garbled" || strings.HasPrefix(string(f), "HTTP 5")
}

// In words the fault.
func (f Fault) In(l lang.Code) string {
	if phrase, ok := faults[f]; ok {
		return phrase.In(l)
	}
	return string(f)
}
