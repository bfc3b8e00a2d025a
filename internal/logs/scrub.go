package logs

import (
	"regexp"
	"sync"
)

// lookalikes match credentials by their shape. What is in groups stays.
var lookalikes = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(://[^/:@\s]*:)[^/@\s]+(@)`),
		regexp.MustCompile(`(?i)(\b(?:bearer|basic) )[\w.~+/=-]{12,}`),
		regexp.MustCompile(`(?i)((?:key|token|secret|password|passwd)\\?["']?[=:] ?\\?["']?)[^\s&"'\\]{6,}`),
		regexp.MustCompile(`()(?:\b(?:sk|xai|gsk|ghp|gho|hf|github_pat|xox[abp])[-_][\w-]{16,}|\bAIza[\w-]{30,}|\bAKIA[A-Z\d]{16}|\d{6,}:[\w-]{30,})`),
	}
})

// Scrub is Redact for text that leaves the machine: it also removes whatever
// looks like a credential, though the configuration does not hold it.
func Scrub(s string, secrets func() []string) string {
	if s = Redact(s, secrets); len(s) < minSecretLen {
		return s
	}
	for _, pattern := range lookalikes() {
		s = pattern.ReplaceAllString(s, "${1}[secret]${2}")
	}
	return s
}
