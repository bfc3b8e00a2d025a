package gemini

import (
	"encoding/json"

	"pinza/internal/chat"
	"pinza/internal/model"
)

type request struct {
	System   content   `json:"systemInstruction,omitzero"`
	Tools    []tools   `json:"tools,omitempty"`
	Contents []content `json:"contents"`
	Config   struct {
		MaxTokens   int      `json:"maxOutputTokens,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
		TopP        *float64 `json:"topP,omitempty"`
		Thinking    struct {
			Budget *int `json:"thinkingBudget"`
		} `json:"thinkingConfig,omitzero"`
	} `json:"generationConfig,omitzero"`
}

type tools struct {
	Functions []declaration `json:"functionDeclarations"`
}

type declaration struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Parameters  *model.Schema `json:"parameters,omitempty"`
}

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

// A part is any kind of content, in a request or a response.
type part struct {
	Text      string    `json:"text,omitempty"`
	Thought   bool      `json:"thought,omitempty"`
	Image     *blob     `json:"inlineData,omitempty"`
	Call      *function `json:"functionCall,omitempty"`
	Result    *function `json:"functionResponse,omitempty"`
	Signature string    `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MIME string `json:"mimeType"`
	Data string `json:"data"`
}

type function struct {
	ID       string            `json:"id,omitempty"`
	Name     string            `json:"name"`
	Args     json.RawMessage   `json:"args,omitempty"`
	Response map[string]string `json:"response,omitempty"`
}

func newRequest(req model.Request, thinking bool) (r request) {
	info := req.Model
	r.Config.MaxTokens = info.MaxTokens
	r.Config.Temperature = info.Params.Temperature
	r.Config.TopP = info.Params.TopP
	if thinking && req.Think != "" && !info.NoThinking {
		budget := req.Think.Tokens()
		if info.MaxTokens > 0 { // which thinking counts against
			budget = min(budget, info.MaxTokens/2)
		}
		r.Config.Thinking.Budget = &budget
	}
	if req.System != "" {
		r.System.Parts = []part{{Text: req.System}}
	}
	var declared []declaration
	for _, spec := range req.Tools {
		d := declaration{spec.Name, spec.Description, model.PlainSchema(spec.Parameters)}
		if len(d.Parameters.Properties) == 0 {
			d.Parameters = nil
		}
		declared = append(declared, d)
	}
	if declared != nil {
		r.Tools = []tools{{declared}}
	}
	for i, e := range req.Entries {
		if c := encode(e, thinking); i > 0 && e.Role == chat.Tool && req.Entries[i-1].Role == chat.Tool {
			last := &r.Contents[len(r.Contents)-1] // a step's results go together, and alone
			last.Parts = append(last.Parts, c.Parts...)
		} else {
			r.Contents = append(r.Contents, c)
		}
	}
	return r
}

func encode(e chat.Entry, signed bool) content {
	c := content{Role: "user"}
	text, images := model.Content(e)
	switch e.Role {
	case chat.Tool:
		key := "output"
		if e.IsError {
			key = "error"
		}
		c.Parts = []part{{Result: &function{ID: e.CallID, Name: e.ToolName, Response: map[string]string{key: text}}}}
		return c
	case chat.Assistant:
		c.Role = "model"
	}
	if text != "" {
		c.Parts = []part{{Text: text}}
	}
	for _, image := range images {
		c.Parts = append(c.Parts, part{Image: &blob{image.MIME, image.Base64}})
	}
	for i, call := range e.Calls {
		p := part{Call: &function{ID: call.ID, Name: call.Name, Args: json.RawMessage(call.Args)}}
		if signed {
			p.Signature = call.Signature
		}
		if i == 0 && p.Signature == "" {
			p.Signature = model.Unsigned
		}
		c.Parts = append(c.Parts, p)
	}
	return c
}
