package model

import (
	"bytes"
	"strings"
)

// answerFilter separates a model's answer from the reasoning that it writes in
// tags, however the text is split into chunks. Tags inside `code` are text.
type answerFilter struct {
	answer   []byte
	pending  string // may be the start of a tag, or of a run of backticks
	thinking bool
	fence    int // backticks that opened the code we are in; 0 outside

	discards int  // how often what seemed to be the answer turned out not to be
	unopened bool // reasoning was closed that no tag had opened
}

var reasoningTags = [...]string{"<think>", "<thinking>", "<thought>", "</think>", "</thinking>", "</thought>", "<final>", "</final>"}

func (f *answerFilter) write(chunk string) {
	s := f.pending + chunk
	f.pending = ""
	for s != "" {
		plain := strings.IndexAny(s, "<`\n")
		if plain < 0 {
			plain = len(s)
		}
		f.keep(s[:plain])
		if s = s[plain:]; s == "" {
			return
		}
		used := f.special(s)
		if used == 0 {
			f.pending = s
			return
		}
		s = s[used:]
	}
}

// special handles the markup that starts s. It returns the bytes used, or 0
// if it takes more text to tell.
func (f *answerFilter) special(s string) int {
	switch {
	case s[0] == '`' && !f.thinking:
		const longest = 16
		run := min(len(s), longest) - len(strings.TrimLeft(s[:min(len(s), longest)], "`"))
		if run == len(s) && run < longest {
			return 0
		}
		switch f.fence {
		case 0:
			f.fence = run
		case run:
			f.fence = 0
		}
		f.keep(s[:run])
		return run
	case s[0] == '\n' && f.fence < 3:
		f.fence = 0 // a stray backtick opens no code beyond its line
	case s[0] == '<' && f.fence == 0:
		for _, tag := range reasoningTags {
			if strings.HasPrefix(s, tag) {
				f.enter(tag)
				return len(tag)
			}
			if strings.HasPrefix(tag, s) {
				return 0
			}
		}
	}
	f.keep(s[:1])
	return 1
}

func (f *answerFilter) enter(tag string) {
	closing := tag[1] == '/'
	switch {
	case tag == "</final>":
	case tag == "<final>", closing && !f.thinking:
		f.unopened = f.unopened || closing
		f.answer, f.thinking = f.answer[:0], false
		f.discards++
	default:
		f.thinking = !closing
	}
}

func (f *answerFilter) keep(s string) {
	if !f.thinking {
		f.answer = append(f.answer, s...)
	}
}

// close takes what was held back as plain text after all.
func (f *answerFilter) close() {
	f.keep(f.pending)
	f.pending = ""
}

func (f *answerFilter) text() []byte { return bytes.TrimSpace(f.answer) }
