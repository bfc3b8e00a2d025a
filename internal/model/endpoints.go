package model

// Endpoint returns a provider's server, for calls other than chat, or why it cannot be used.
func (p *Pool) Endpoint(provider string) (Endpoint, error) {
	s := p.servers[provider]
	switch {
	case s == nil:
		return Endpoint{}, &Error{Kind: Unusable, Detail: "models.providers has no " + provider}
	case s.provider == nil:
		return Endpoint{}, &Error{Kind: Unusable, Detail: s.unusable}
	}
	e := s.Endpoint
	if e.Config.API == "google-generative-ai" { // those are made in OpenAI's protocol
		e.Config.BaseURL += "/openai"
	}
	return e, nil
}
