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
	return s.Endpoint, nil
}
