package scout

import (
	"strings"
	"testing"
)

func TestAnAnswerIsReadHoweverAModelDressesIt(t *testing.T) {
	leads := []Lead{
		{Title: "Bins", URL: "https://a.example/bins?utm_source=rss", Summary: "On bin day"},
		{Title: "Plants", URL: "https://b.example/plants", Summary: "Waters plants"},
		{Title: "An agent that files receipts", URL: "https://c.example/", Summary: "From photos"},
	}
	for answer, want := range map[string]string{
		"2: Water them\n1: Remind me":                                       "Plants=Water them Bins=Remind me",
		"Here you are:\n- **Item 2:** Water them":                           "Plants=Water them",
		"1. Water them (https://b.example/plants)":                          "Plants=Water them",
		"Remind me. https://www.a.example/bins/.":                           "Bins=Remind me.",
		"2\n2: again\n0: none\n4: invented":                                 "Plants=Waters plants",
		"1: Remind me, see https://invented.example/me":                     "Bins=Remind me, see",
		"1: An agent that files receipts.\n2: An agent that files receipts": "An agent that files receipts=From photos",
		"2: An agent can water them":                                        "Plants=An agent can water them",
		"2: **Plants** — Water them":                                        "Plants=Water them",
		"NONE":                                                              "",
		"2 agents are not enough":                                           "",
	} {
		var got []string
		for _, idea := range chosen(answer, leads) {
			got = append(got, idea.Title+"="+idea.Idea)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %q, want %q", answer, got, want)
		}
	}
}
