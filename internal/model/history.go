package model

import (
	"slices"

	"pinza/internal/chat"
)

// Interrupted is the result of a call whose real one was never stored.
const Interrupted = "Interrupted: Pinza stopped before this call's result was stored. " +
	"It may have run in whole, in part or not at all. Check its effects before you repeat it."

// wellFormed returns entries as every provider insists on them, so that no one
// bad turn can ruin a session: each call is followed by exactly one result,
// nothing is empty, and the user does not speak twice in a row. It also leaves
// out what this model cannot take.
func wellFormed(entries []chat.Entry, info Info) []chat.Entry {
	out := make([]chat.Entry, 0, len(entries))
	say := func(e chat.Entry) {
		if len(e.Images) > 0 && info.NoImages {
			e.Text, e.Images = e.Text+"\n[An image was attached, which this model cannot see.]", nil
		}
		switch last := len(out) - 1; {
		case e.Text == "" && len(e.Calls) == 0 && len(e.Images) == 0:
		case last >= 0 && out[last].Role == e.Role:
			e.Text = out[last].Text + "\n\n" + e.Text
			e.Images = slices.Concat(out[last].Images, e.Images)
			out[last] = e
		default:
			out = append(out, e)
		}
	}
	for i, e := range entries {
		if e.Role == chat.Tool {
			continue // placed with its call, or dropped if it has none
		}
		if e.Reasoning != nil && e.Reasoning.Provider != info.Provider {
			e.Reasoning = nil
		}
		e.Calls = slices.Clone(e.Calls)
		for i, call := range e.Calls {
			if call.Signer != info.Provider {
				e.Calls[i] = call.Signed("", "")
			}
		}
		say(e)
		var images []chat.Attachment
		for _, call := range e.Calls {
			result := resultOf(call, entries[i+1:])
			images = append(images, result.Images...)
			result.Images = nil
			out = append(out, result)
		}
		if len(images) > 0 { // few providers take images in a result
			say(chat.Entry{Role: chat.User, Text: "[The images that the tools returned.]", Images: images})
		}
	}
	return out
}

func resultOf(call chat.Call, following []chat.Entry) chat.Entry {
	for _, e := range following {
		if e.Role != chat.Tool {
			break
		}
		if e.CallID == call.ID {
			return e
		}
	}
	return chat.Entry{Role: chat.Tool, CallID: call.ID, ToolName: call.Name, Text: Interrupted, IsError: true}
}

// withoutTools tells past calls as plain text, to a model that knows no tools.
func withoutTools(entries []chat.Entry) []chat.Entry {
	entries = slices.Clone(entries)
	for i, e := range entries {
		entries[i].Calls, entries[i].Reasoning = nil, nil
		if e.Role == chat.Tool {
			entries[i] = chat.Entry{Role: chat.User, Text: "[Result of " + e.ToolName + "]\n" + e.Text, Images: e.Images}
		}
	}
	return entries
}
