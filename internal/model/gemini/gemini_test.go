package gemini

import (
	"errors"
	"strings"
	"testing"

	"pinza/internal/model"
	"pinza/internal/model/modeltest"
)

func TestConformance(t *testing.T) {
	modeltest.Conform(t, New, "")
	modeltest.Conform(t, New, "/v1beta")
}

func TestAWithheldAnswerIsNotRetried(t *testing.T) {
	for _, event := range []string{`{"promptFeedback":{"blockReason":"SAFETY"}}`, `{"candidates":[{"finishReason":"RECITATION"}]}`} {
		err := (&assembler{}).read(strings.NewReader("data: " + event + "\n\n"))
		if e, ok := errors.AsType[*model.Error](err); !ok || e.Kind != model.BadRequest {
			t.Errorf("%s: got %v", event, err)
		}
	}
}
