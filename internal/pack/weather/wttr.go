package weather

import (
	"context"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pinza/internal/pack"
)

// A wttrAnswer is wttr.in's format j1, in which every value is a string.
type wttrAnswer struct {
	Data    *wttrAnswer // for some months, all came inside this
	Current []struct {
		Temperature                                                        string `json:"temp_C"`
		FeelsLikeC, Humidity, WindspeedKmph, WeatherCode, LocalObsDateTime string
	} `json:"current_condition"`
	Area    []struct{ AreaName, Country []struct{ Value string } } `json:"nearest_area"`
	Weather []struct {
		Date, MaxTempC, MinTempC string
		Hourly                   []struct{ ChanceOfRain, Humidity, WindspeedKmph, WeatherCode string }
	}
}

func (s Station) wttr(ctx context.Context, place string) (Report, error) {
	a := new(wttrAnswer)
	if err := s.get(ctx, s.Wttr.Base("https://wttr.in")+"/"+url.PathEscape(place)+"?format=j1", a); err != nil {
		return Report{}, err
	}
	if a.Data != nil {
		a = a.Data
	}
	if len(a.Current) == 0 || len(a.Weather) == 0 || number(a.Current[0].Temperature) == nil {
		return Report{}, pack.ErrGarbled
	}
	now := a.Current[0]
	r := Report{Place: place, Source: "wttr.in", Current: Current{
		wttrSky(now.WeatherCode), number(now.Temperature), number(now.FeelsLikeC), number(now.Humidity), number(now.WindspeedKmph)}}
	if len(a.Area) > 0 && len(a.Area[0].AreaName) > 0 && len(a.Area[0].Country) > 0 {
		// Its nearest area is often a suburb, but shows which Mérida was understood.
		area := a.Area[0].AreaName[0].Value
		r.Place = area + ", " + a.Area[0].Country[0].Value
		if !strings.EqualFold(area, place) {
			r.Place = place + " (" + r.Place + ")"
		}
	}
	if at, err := time.Parse("2006-01-02 03:04 PM", now.LocalObsDateTime); err == nil {
		r.Observed = at.Format(localMinute)
	}
	for _, w := range a.Weather {
		day, humidity := Day{Date: w.Date, Min: number(w.MinTempC), Max: number(w.MaxTempC)}, 0.0
		for _, hour := range w.Hourly {
			day.Rain = larger(day.Rain, number(hour.ChanceOfRain))
			day.Wind = larger(day.Wind, number(hour.WindspeedKmph))
			if h := number(hour.Humidity); h != nil {
				humidity += *h / float64(len(w.Hourly))
				day.Humidity = new(math.Round(humidity))
			}
		}
		if len(w.Hourly) > 0 {
			day.Sky = wttrSky(w.Hourly[len(w.Hourly)/2].WeatherCode) // at noon
		}
		r.Days = append(r.Days, day)
	}
	return r, nil
}

func number(s string) *float64 {
	n, err := strconv.ParseFloat(s, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return nil
	}
	return &n
}

func larger(a, b *float64) *float64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}
