package events

import (
	"strings"
	"testing"
	"time"
)

func TestDaysAsPeopleWriteThem(t *testing.T) {
	today := time.Date(2026, 12, 30, 0, 0, 0, 0, time.UTC) // a Wednesday
	for want, spellings := range map[string]string{
		"2026-12-30": "hoy;miércoles;30/12",
		"2027-01-01": "pasado mañana;Friday",
		"2027-01-02": "2027-01-02;2027/1/2;2/1/27;2.1.2027;02-01;2/01;el sábado;this Saturday;2 de enero;2 ene 2027;January 2, 2027;jan 2",
		"2027-12-29": "29/12",
		"":           "31/2;1/31;enero;2;el;martes 2;2027-01",
	} {
		for typed := range strings.SplitSeq(spellings, ";") {
			day, ok := dayOf(typed, today)
			if ok != (want != "") || ok && day.Format(time.DateOnly) != want {
				t.Errorf("%s: got %v, %v; want %q", typed, day, ok, want)
			}
		}
	}
}
