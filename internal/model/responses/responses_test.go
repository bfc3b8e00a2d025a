package responses

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pinza/internal/model/modeltest"
)

func TestConformance(t *testing.T) { modeltest.Conform(t, New, "/v1") }

func TestRecordedSearchesOfX(t *testing.T) {
	for month, input := range map[string]int{"10": 8397, "12": 27236} {
		whole, err := os.ReadFile("../../../../shared/data/services/xai/x-search-response-2025-" + month + ".json")
		if err != nil {
			t.Skip("the recorded replies in ../shared are absent")
		}
		var line bytes.Buffer
		_ = json.Compact(&line, whole)
		for _, body := range []string{string(whole), `data: {"type":"response.completed","response":` + line.String() + "}\n\n"} {
			a := &assembler{onText: func(string) {}}
			err := a.read(strings.NewReader(body))
			if resp := a.response(); err != nil || resp.Calls != nil || resp.Usage.Input != input || !strings.HasPrefix(resp.Text, "###") ||
				!strings.Contains(resp.Text, "https://x.com/i/status/1000000000000000002") {
				t.Errorf("%s: got %+v, %v", month, resp, err)
			}
		}
	}
}
