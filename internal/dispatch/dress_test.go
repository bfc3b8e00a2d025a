package dispatch

import "testing"

func TestOnlyARepeatIsDropped(t *testing.T) {
	sent := []string{"📊 Ventas: 12\nStock: 3\nPedidos: 7"}
	for answer, want := range map[string]string{
		"📊 VENTAS: 12 · stock: 3 · pedidos: 7":                 "",
		"Aquí va:\n*Ventas:* 12\nStock: 3\nPedidos: 7\nRepón.": "Repón.",
		"Ojo con esto:\nStock: 3":                              "Ojo con esto:\nStock: 3",
		"Ya lo envié.":                                         "Ya lo envié.",
		"👍":                                                    "👍",
	} {
		if got := withoutRepeats(answer, sent); got != want {
			t.Errorf("%q: got %q, want %q", answer, got, want)
		}
	}
}

func TestDirectivesAreWholeLinesOutsideCode(t *testing.T) {
	for answer, want := range map[string]string{
		"**no_reply**.":                        "",
		"Say NO_REPLY or MEDIA:x for it":       "Say NO_REPLY or MEDIA:x for it",
		"```\nNO_REPLY\n```":                   "```\nNO_REPLY\n```",
		"[[reply_to:5]] a[[0]]\r\nMEDIA:x\r\n": "a[[0]]",
	} {
		if got := readDirectives(answer).text; got != want {
			t.Errorf("%q: got %q, want %q", answer, got, want)
		}
	}
}
