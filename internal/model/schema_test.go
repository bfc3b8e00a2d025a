package model

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestPlainSchema(t *testing.T) {
	for property, want := range map[string]string{
		`{"$ref":"#/$defs/a~1b","description":"d"}`:                  `{"type":"object","description":"d","properties":{"$ref":{"type":"string"},"next":{"type":"object"}},"required":["$ref"]}`,
		`{"anyOf":[{"type":"integer","minimum":1},{"type":"null"}]}`: `{"type":"integer","nullable":true,"minimum":1}`,
		`{"oneOf":[{"const":"a"},{"const":"b"}]}`:                    `{"type":"string","enum":["a","b"]}`,
		`{"type":["null","array"],"default":[]}`:                     `{"type":"array","nullable":true,"items":{"type":"string"}}`,
		`{"items":[{"enum":[1,2]}]}`:                                 `{"type":"array","items":{"type":"number"}}`,
		`{"anyOf":[{"properties":{"a":true,"b":{}},"required":["a","b"]},{"properties":{"a":{}},"required":["a"]}]}`: `{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"string"}},"required":["a"]}`,
		`{"allOf":[{"properties":{"type":{}}},{"required":["type","gone"]}]}`:                                        `{"type":"object","properties":{"type":{"type":"string"}},"required":["type"]}`,
	} {
		s := PlainSchema([]byte(`{"properties":{"anyOf":` + property + `},"required":["anyOf"],"additionalProperties":false,
			"$defs":{"a/b":{"properties":{"$ref":{"type":"string"},"next":{"$ref":"#/$defs/a~1b"}},"required":["$ref"]}}}`))
		if got, _ := json.Marshal(s); string(got) != `{"type":"object","properties":{"anyOf":`+want+`},"required":["anyOf"]}` {
			t.Errorf("%s:\n got %s\nwant %s", property, got, want)
		}
	}
}

func TestReferencesCannotExplode(t *testing.T) {
	var defs []byte
	for i := range 60 {
		defs = fmt.Appendf(defs, `"%d":{"properties":{"a":{"$ref":"#/d/%d"},"b":{"$ref":"#/d/%[2]d"}}},`, i, i+1)
	}
	if got, _ := json.Marshal(PlainSchema([]byte(`{"$ref":"#/d/0","d":{` + string(defs) + `"60":{}}}`))); len(got) > 100_000 {
		t.Errorf("the schema has %d bytes", len(got))
	}
}
