package weather

import (
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/text"
)

// A when is the time that a question is about. The zero value is all the days there are.
type when struct {
	ahead    *int // days from today
	weekdays []time.Weekday
	later    bool // than any forecast reaches
}

func (w when) given() bool { return w.ahead != nil || w.weekdays != nil || w.later }

// A saying is words that stand beside a place's name and are no part of it.
type saying struct {
	tokens []text.Token
	when   when
	leads  bool // it may stand before the name too, as in Chinese
}

// whens gives the times by their words. A word of no time is a courtesy or a vague span.
var whens = sync.OnceValue(func() map[string]when {
	all := map[string]when{}
	add := func(w when, phrases string) {
		for phrase := range strings.SplitSeq(phrases, ",") {
			all[text.Fold(phrase)] = w
		}
	}
	add(when{ahead: new(0)}, "today,tonight,this morning,this afternoon,this evening,hoy,esta mañana,esta tarde,esta noche,今天,今日,今晚")
	add(when{ahead: new(1)}, "tomorrow,tomorrow morning,tomorrow afternoon,tomorrow evening,tomorrow night,mañana,明天,明日,明晚")
	add(when{ahead: new(2)}, "day after tomorrow,the day after tomorrow,pasado mañana,后天")
	add(when{weekdays: []time.Weekday{time.Saturday, time.Sunday}}, "this weekend,the weekend,el fin de semana,este fin de semana,周末,这周末,这个周末")
	add(when{later: true}, "next week,next weekend,next month,la próxima semana,la semana que viene,el próximo mes,下周,下星期,下周末,下个月,大后天")
	add(when{}, "now,right now,this week,please,ahora,ahorita,esta semana,por favor,porfa,por la mañana,en la mañana,por la tarde,en la tarde,por la noche,en la noche,"+
		"现在,这周,本周,最近,这几天,早上,上午,中午,下午,晚上,请问")
	for day := range time.Weekday(7) {
		w := when{weekdays: []time.Weekday{day}}
		english, spanish, chinese := pack.Weekday(lang.English, day), pack.Weekday(lang.Spanish, day), pack.Weekday(lang.Chinese, day)
		add(w, english+",this "+english)
		add(w, "el "+spanish+",este "+spanish) // never alone, for Santo Domingo
		add(w, chinese+",这"+chinese+","+strings.Replace(chinese, "周", "星期", 1))
		add(when{later: true}, "下"+chinese)
	}
	return all
})

// sayings has the longest first, so that "pasado mañana" is not read as "mañana".
var sayings = sync.OnceValue(func() (all []saying) {
	for phrase, w := range whens() {
		all = append(all, saying{text.Tokenize(phrase), w, strings.ContainsFunc(phrase, text.IsCJK)})
	}
	slices.SortFunc(all, func(a, b saying) int { return len(b.tokens) - len(a.tokens) })
	return all
})

// links join a place to a time: "Lima for tomorrow".
var links = []string{"for", "on", "at", "over", "para", "de", "的"}

// here are the names of the place where one is.
var here = []string{"here", "my area", "my city", "aqui", "aca", "casa", "mi ciudad", "这里", "这边", "外面"}

// whenOf reads the value of --day.
func whenOf(day string) (w when, known bool) {
	day = text.Fold(day)
	if w, known = whens()[day]; known || day == "" {
		return w, true
	}
	w, known = whens()["el "+day]
	return w, known
}

// splitWhen takes the time and the courtesies off a place's name. A trigger's
// {place} gets all the words that are left, and wttr.in finds somewhere for any.
func splitWhen(typed string, asked when) (place string, _ when) {
	typed = strings.TrimSuffix(typed, "的")
	tokens, timed := text.Tokenize(typed), asked.given()
	from, to := 0, len(tokens)
	for from < to {
		rest := tokens[from:to]
		i := slices.IndexFunc(sayings(), func(s saying) bool { return s.ends(rest) || s.starts(rest) })
		if i < 0 {
			// A link is in small letters, unlike Ontario in "London, ON".
			last := tokens[to-1]
			if !timed || len(rest) == 1 || !slices.Contains(links, typed[last.Start:last.End]) {
				break
			}
			to--
			continue
		}
		s := sayings()[i]
		if s.ends(rest) {
			to -= len(s.tokens)
		} else {
			from += len(s.tokens)
		}
		if !asked.given() {
			asked = s.when
		}
		timed = true
	}
	switch {
	case from == 0 && to == len(tokens):
		place = typed // coordinates keep their signs
	case from == to:
	case from == 0:
		place = typed[:tokens[to-1].End]
	default:
		place = typed[tokens[from].Start:tokens[to-1].End]
	}
	if slices.Contains(here, text.Fold(place)) {
		place = ""
	}
	return place, asked
}

func (s saying) ends(tokens []text.Token) bool {
	return slices.EqualFunc(tokens[max(len(tokens)-len(s.tokens), 0):], s.tokens, text.Token.Same)
}

func (s saying) starts(tokens []text.Token) bool {
	return s.leads && slices.EqualFunc(tokens[:min(len(s.tokens), len(tokens))], s.tokens, text.Token.Same)
}

// pick returns the days that were asked for, of those that begin with today.
func (w when) pick(days []Day) (picked []Day) {
	for i, d := range days {
		date, err := time.Parse(time.DateOnly, d.Date)
		if w.ahead != nil && *w.ahead == i || err == nil && slices.Contains(w.weekdays, date.Weekday()) {
			picked = append(picked, d)
		}
	}
	return picked
}
