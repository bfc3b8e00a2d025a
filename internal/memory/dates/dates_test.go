package dates

import (
	"testing"
	"time"
)

func TestFind(t *testing.T) {
	friday := time.Date(2026, 3, 13, 15, 0, 0, 0, time.FixedZone("", -6*3600))
	for want, questions := range map[string][]string{
		"2026-03-10 2026-03-11": {"what happened last Tuesday?", "¿qué pasó el martes?", "周二发生了什么", "3 days ago", "hace tres días", "三天前", "on 10 March", "March 10th, 2026", "el 10 de marzo", "3月10日", "2026-03-10", "Mar 10th", "10 mar. 2026"},
		"2026-03-03 2026-03-11": {"the week before March 10, 2026", "on the Friday before 10 March", "la semana anterior al 10 de marzo", "between March 3 and March 10", "between Mar 3 and 10, 2026", "del 3 al 10 de marzo"},
		"2025-12-28 2026-01-04": {"between December 28 and January 3"},
		"2026-02-08 2026-02-15": {"the second week of February", "la segunda semana de febrero de 2026"},
		"2026-02-22 2026-03-01": {"in the last week of February 2026"},
		"2026-03-03 2026-03-04": {"上周二", "Tuesday of last week"},
		"2026-03-06 2026-03-07": {"last Friday"},
		"2026-03-12 2026-03-13": {"yesterday", "anoche", "昨天"},
		"2026-03-11 2026-03-12": {"the day before yesterday", "antier", "前天"},
		"2026-03-02 2026-03-09": {"last week", "la semana pasada", "上周", "a week ago"},
		"2026-03-07 2026-03-09": {"last weekend", "el fin de semana pasado"},
		"2026-02-01 2026-03-01": {"last month", "上个月", "in February", "febrero de 2026", "Feb. 2026", "mid-February"},
		"2025-01-01 2026-01-01": {"last year", "el año pasado", "去年", "in 2025"},
		"":                      {"you may march", "room 12", "13月40日", "en mar abierto", "3 marks"},
	} {
		for _, question := range questions {
			got := ""
			if spans, _ := Find(question, friday); spans != nil {
				got = spans[0].From.Format(time.DateOnly) + " " + spans[0].To.Format(time.DateOnly)
			}
			if got != want {
				t.Errorf("%s: got %q, want %q", question, got, want)
			}
		}
	}
}
