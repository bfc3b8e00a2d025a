package agent

import (
	"crypto/sha256"
	"encoding/json"
	"slices"

	"pinza/internal/chat"
)

const (
	// maxRepeats ends a turn: a fifth round would teach the model nothing.
	maxRepeats = 4
	// maxCycle is the longest sequence of calls that is noticed repeating.
	maxCycle = 8
)

// A fingerprint stands for a call together with its result. The same call with
// a new result is progress.
type fingerprint [sha256.Size]byte

func fingerprintOf(call chat.Call, result string) fingerprint {
	var args any // decoded, so that spacing and the order of keys do not count
	_ = json.Unmarshal([]byte(call.Args), &args)
	data, _ := json.Marshal([]any{call.Name, args, result})
	return sha256.Sum256(data)
}

// repetitions returns how many times in a row the end of trace has happened:
// 3 for A A A, and 2 for A B A B.
func repetitions(trace []fingerprint) int {
	most := min(len(trace), 1)
	for cycle := 1; cycle <= min(maxCycle, len(trace)/2); cycle++ {
		last, n := trace[len(trace)-cycle:], 1
		for end := len(trace) - cycle; end >= cycle && slices.Equal(trace[end-cycle:end], last); end -= cycle {
			n++
		}
		most = max(most, n)
	}
	return most
}
