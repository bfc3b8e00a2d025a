package events

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/text"
)

// aroundDays are the words that people put around a day, and that do not change it.
var aroundDays = []string{"el", "del", "de", "este", "proximo", "this", "on", "the", "of"}

var daysAhead = map[string]int{"today": 0, "hoy": 0, "tomorrow": 1, "manana": 1, "pasado manana": 2}

var spanishMonths = strings.Fields("enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre")

// dayOf reads a date, in which the day goes before the month unless the year
// is first. A weekday, or a date with no year, is the next such day, today included.
func dayOf(typed string, today time.Time) (_ time.Time, ok bool) {
	var words []string
	for _, token := range text.Tokenize(typed) {
		if !slices.Contains(aroundDays, token.Folded) {
			words = append(words, token.Folded)
		}
	}
	s := strings.Join(words, " ")
	if ahead, known := daysAhead[s]; known {
		return today.AddDate(0, 0, ahead), true
	}
	for ahead := range 7 {
		day := today.AddDate(0, 0, ahead)
		if s == text.Fold(pack.Weekday(lang.English, day.Weekday())) || s == text.Fold(pack.Weekday(lang.Spanish, day.Weekday())) {
			return day, true
		}
	}
	s = inNumbers(words)
	for _, layout := range []string{"2006 1 2", "2 1 2006", "2 1 06"} {
		if day, err := time.ParseInLocation(layout, s, today.Location()); err == nil {
			return day, true
		}
	}
	for year := today.Year(); year <= today.Year()+1; year++ {
		day, err := time.ParseInLocation("2 1 2006", s+" "+strconv.Itoa(year), today.Location())
		if err == nil && !day.Before(today) {
			return day, true
		}
	}
	return time.Time{}, false
}

// inNumbers spells a month's name as its number, after the day: "January 31" is "31 1".
func inNumbers(words []string) string {
	for i, word := range words[:min(len(words), 2)] {
		for m, spanish := range spanishMonths {
			english := strings.ToLower(time.Month(m + 1).String())
			if len(words) < 2 || len(word) < 3 || !strings.HasPrefix(spanish, word) && !strings.HasPrefix(english, word) {
				continue
			}
			return strings.Join(append([]string{words[1-i], strconv.Itoa(m + 1)}, words[2:]...), " ")
		}
	}
	return strings.Join(words, " ")
}
