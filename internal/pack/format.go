package pack

import (
	"fmt"
	"strings"
	"time"

	"pinza/internal/lang"
	"pinza/internal/text"
)

// Plain returns a stranger's words as one line that Markdown shows as they are,
// and that holds no directive such as MEDIA:.
func Plain(s string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text.Line(text.Printable(s), len(s)), "MEDIA:", "MEDIA :") {
		switch r {
		case '[': // a link's label cannot hold a bracket, even an escaped one
			r = '('
		case ']':
			r = ')'
		case '\\':
			r = '＼'
		case '*', '_', '~', '`':
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// Link returns a Markdown link that neither part can break out of.
func Link(label, address string) string {
	var b strings.Builder
	for _, c := range []byte(address) {
		if c <= ' ' || c >= 0x7f || strings.IndexByte("()[]<>\"`\\", c) >= 0 {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return "[" + Plain(label) + "](" + b.String() + ")"
}

var (
	weekdays = lang.Phrase{EN: "Sunday Monday Tuesday Wednesday Thursday Friday Saturday",
		ES: "domingo lunes martes miércoles jueves viernes sábado", ZH: "周日 周一 周二 周三 周四 周五 周六"}
	months = lang.Phrase{EN: "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
		ES: "ene feb mar abr may jun jul ago sep oct nov dic", ZH: "1月 2月 3月 4月 5月 6月 7月 8月 9月 10月 11月 12月"}
	date = lang.Phrase{EN: "%d %s", ZH: "%[2]s%[1]d日"}
)

// Weekday names a day of the week.
func Weekday(l lang.Code, day time.Weekday) string { return strings.Fields(weekdays.In(l))[day] }

// Date spells a day, as in "25 Dec".
func Date(l lang.Code, t time.Time) string {
	return date.In(l, t.Day(), strings.Fields(months.In(l))[t.Month()-1])
}

// Day spells a day with its weekday, as in "Friday 25 Dec".
func Day(l lang.Code, t time.Time) string { return Weekday(l, t.Weekday()) + " " + Date(l, t) }

// Moment spells a time on the caller's clock, with its year if that is another.
func (c *Call) Moment(t time.Time) string {
	t = t.In(c.Now.Location())
	if t.Year() != c.Now.Year() {
		return t.Format("2006-01-02 15:04")
	}
	return Date(c.Language, t) + t.Format(" 15:04")
}

// Title gives each word a capital, and no other.
func Title(s string) string {
	words := strings.Fields(strings.ToLower(s))
	for i, word := range words {
		first := text.Head(word, 1)
		words[i] = strings.ToUpper(first) + word[len(first):]
	}
	return strings.Join(words, " ")
}
