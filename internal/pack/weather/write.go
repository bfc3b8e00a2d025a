package weather

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pinza/internal/lang"
	"pinza/internal/pack"
)

const (
	localMinute = "2006-01-02T15:04"
	kmPerMile   = 1.609344
)

var (
	now      = lang.Phrase{EN: "Now", ES: "Ahora", ZH: "现在"}
	feels    = lang.Phrase{EN: "feels like %s", ES: "sensación de %s", ZH: "体感 %s"}
	humidity = lang.Phrase{EN: "humidity %s", ES: "humedad %s", ZH: "湿度 %s"}
	wind     = lang.Phrase{EN: "wind %s", ES: "viento %s", ZH: "风速 %s"}
	rain     = lang.Phrase{EN: "rain %s", ES: "lluvia %s", ZH: "降雨概率 %s"}
	fromTo   = lang.Phrase{EN: "%s to %s", ES: "%s a %s", ZH: "%s 至 %s"}
	stale    = lang.Phrase{EN: "⚠️ No service answered. This report is from %s.", ES: "⚠️ Ningún servicio respondió. Este reporte es del %s.", ZH: "⚠️ 天气服务无响应，以下为 %s 的数据。"}
	tooFar   = lang.Phrase{EN: "The forecast does not reach that far.", ES: "El pronóstico no llega hasta entonces.", ZH: "暂无那么远的预报。"}
)

type writer struct {
	*pack.Call
	imperial bool
}

func (w writer) report(r Report, asked when) string {
	parts := []string{"**" + pack.Plain(r.Place) + "**"}
	days, withNow := r.Days, true
	switch picked := asked.pick(days); {
	case r.Stale: // its first day is no longer today
		parts = append(parts, w.Say(stale, w.Moment(r.Fetched)))
	case picked != nil:
		days, withNow = picked, picked[0].Date == days[0].Date
	case asked.given():
		parts = append(parts, w.Say(tooFar))
	}
	if withNow {
		parts = append(parts, w.current(r.Current, r.Observed))
	}
	for _, d := range days {
		parts = append(parts, w.day(d))
	}
	return join("\n\n", append(parts, r.Source)...)
}

func (w writer) current(c Current, observed string) string {
	if c.Temperature == nil {
		return ""
	}
	when := w.Say(now)
	if at, err := time.Parse(localMinute, observed); err == nil { // it can be hours old
		when += " (" + pack.Date(w.Language, at) + at.Format(" 15:04)")
	}
	return join("\n", when,
		join(" · ", c.Sky.in(w.Language), w.degrees(c.Temperature), w.label(feels, w.degrees(c.FeelsLike))),
		join(" · ", w.label(humidity, percent(c.Humidity)), w.label(wind, w.speed(c.Wind))))
}

func (w writer) day(d Day) string {
	date, err := time.Parse(time.DateOnly, d.Date)
	if err != nil || d.Min == nil || d.Max == nil {
		return ""
	}
	return join("\n", "**"+pack.Day(w.Language, date)+"**",
		join(" · ", d.Sky.in(w.Language), w.Say(fromTo, w.degrees(d.Min), w.degrees(d.Max))),
		join(" · ", w.label(rain, percent(d.Rain)), w.label(humidity, percent(d.Humidity)), w.label(wind, w.speed(d.Wind))))
}

func join(between string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), between)
}

func (w writer) label(name lang.Phrase, value string) string {
	if value == "" {
		return ""
	}
	return w.Say(name, value)
}

func (w writer) degrees(celsius *float64) string {
	if w.imperial {
		return amount(celsius, 1.8, 32, " °F")
	}
	return amount(celsius, 1, 0, " °C")
}

func (w writer) speed(kmh *float64) string {
	if w.imperial {
		return amount(kmh, 1/kmPerMile, 0, " mph")
	}
	return amount(kmh, 1, 0, " km/h")
}

func percent(v *float64) string { return amount(v, 1, 0, "%") }

func amount(v *float64, times, plus float64, unit string) string {
	if v == nil {
		return ""
	}
	return fmt.Sprint(int(math.Round(*v*times+plus)), unit)
}
