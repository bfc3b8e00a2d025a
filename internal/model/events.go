package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// ErrCutShort is the failure of a stream that ended before its answer did.
var ErrCutShort = errors.New("the stream ended before the answer did")

// EachEvent calls visit with the data of each server-sent event, until it
// reports the end. From a server that ignores the request to stream, the whole
// body is the one event, and whole is true.
func EachEvent(r io.Reader, visit func(data []byte) (end bool, err error)) (whole bool, err error) {
	var event []byte
	var ended, started bool
	dispatch := func() (err error) {
		data := bytes.TrimSpace(event)
		event = event[:0]
		if len(data) > 0 {
			ended, err = visit(data)
		}
		return err
	}
	err = EachLine(r, func(line []byte) (bool, error) {
		if !started && len(bytes.TrimSpace(line)) > 0 {
			started, whole = true, bytes.TrimSpace(line)[0] == '{'
		}
		var err error
		switch data, isData := bytes.CutPrefix(line, []byte("data:")); {
		case whole, isData:
			event = append(append(event, data...), '\n')
		case len(line) == 0:
			err = dispatch()
		}
		return ended, err
	})
	if err == nil && !ended {
		err = dispatch()
	}
	return whole, err
}

// StreamError returns the failure that an event's error field holds, if any.
func StreamError(field json.RawMessage) error {
	if len(field) == 0 || string(field) == "null" {
		return nil
	}
	var detail struct{ Code int }
	_ = json.Unmarshal(field, &detail) // some give an HTTP status here, others a word
	return Classify(detail.Code, nil, string(field))
}

// Rejected reports whether a server refused a request with any of these words.
func Rejected(err error, words ...string) bool {
	e, ok := errors.AsType[*Error](err)
	for _, word := range words {
		if ok && e.Kind == BadRequest && strings.Contains(strings.ToLower(e.Detail), word) {
			return true
		}
	}
	return false
}
