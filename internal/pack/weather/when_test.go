package weather

import (
	"strings"
	"testing"

	"pinza/skills"
)

func TestATimeIsNoPartOfAPlace(t *testing.T) {
	days := []Day{{Date: "2026-04-03"}, {Date: "2026-04-04"}, {Date: "2026-04-05"}} // from a Friday
	for typed, want := range map[string]string{
		"Lima mañana":                   "Lima 04",
		"Lima para mañana por la tarde": "Lima 04",
		"Lima pasado mañana, por favor": "Lima 05",
		"Lima por la mañana":            "Lima",
		"Santo Domingo":                 "Santo Domingo",
		"Santo Domingo el domingo":      "Santo Domingo 05",
		"Thursday Island on Saturday":   "Thursday Island 04",
		"London, ON tomorrow":           "London, ON 04",
		"Paris for the weekend please":  "Paris 04 05",
		"Paris the day after tomorrow":  "Paris 05",
		"Paris on Tuesday":              "Paris none",
		"Paris next week":               "Paris none",
		"-12.05,-77.04 today":           "-12.05,-77.04 03",
		"请问明天下午北京":                      "北京 04",
		"周口星期六的":                        "周口 04",
		"下周六北京":                         "北京 none",
		"aquí hoy":                      " 03",
	} {
		got, asked := splitWhen(typed, when{})
		picked := asked.pick(days)
		for _, d := range picked {
			got += " " + d.Date[8:]
		}
		if asked.given() && picked == nil {
			got += " none"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

func TestEveryDayOfTheSkillIsKnown(t *testing.T) {
	for day := range strings.Lines(skills.Read("weather/days.txt")) {
		if _, known := whenOf(strings.TrimSpace(day)); !known {
			t.Errorf("%q is no day", day)
		}
	}
}
