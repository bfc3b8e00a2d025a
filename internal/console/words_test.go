package console

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

func TestEveryTextHasItsSpanish(t *testing.T) {
	spanish, _ := assets.ReadFile("assets/es.js")
	frame, _ := fs.Glob(assets, "assets/*.js")
	pages, _ := fs.Glob(assets, "assets/pages/*.js")
	seen := 0
	for _, name := range append(frame, pages...) {
		source, _ := assets.ReadFile(name)
		for _, match := range regexp.MustCompile(`\bt\(("[^"]*")`).FindAllStringSubmatch(string(source), -1) {
			_, rest, found := strings.Cut(string(spanish), "\n  "+match[1]+": ")
			if translation, _, _ := strings.Cut(rest, "\n"); !found || strings.Count(translation, "{}") != strings.Count(match[1], "{}") {
				t.Errorf("%s: %s has no translation with its blanks", name, match[1])
			}
			seen++
		}
	}
	if seen == 0 {
		t.Error("no text was found")
	}
}
