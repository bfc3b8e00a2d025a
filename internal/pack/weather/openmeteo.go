package weather

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/text"
)

const fields = "&timezone=auto&forecast_days=3&current=temperature_2m,apparent_temperature,relative_humidity_2m,wind_speed_10m,weather_code" +
	"&daily=weather_code,temperature_2m_max,temperature_2m_min,precipitation_probability_max,wind_speed_10m_max,relative_humidity_2m_mean"

type meteoAnswer struct {
	Units   map[string]string `json:"current_units"`
	Current struct {
		Time        string
		Temperature *float64 `json:"temperature_2m"`
		FeelsLike   *float64 `json:"apparent_temperature"`
		Humidity    *float64 `json:"relative_humidity_2m"`
		Wind        *float64 `json:"wind_speed_10m"`
		Code        *float64 `json:"weather_code"`
	}
	Daily struct {
		Time     []string
		Code     []*float64 `json:"weather_code"`
		Max      []*float64 `json:"temperature_2m_max"`
		Min      []*float64 `json:"temperature_2m_min"`
		Rain     []*float64 `json:"precipitation_probability_max"`
		Wind     []*float64 `json:"wind_speed_10m_max"`
		Humidity []*float64 `json:"relative_humidity_2m_mean"`
	}
}

func (s Station) openMeteo(ctx context.Context, place string, l lang.Code) (Report, error) {
	at, err := s.locate(ctx, place, l)
	if err != nil {
		return Report{}, err
	}
	var a meteoAnswer
	base := s.OpenMeteo.Base("https://api.open-meteo.com/v1")
	err = s.get(ctx, fmt.Sprintf("%s/forecast?latitude=%g&longitude=%g%s", base, at.Latitude, at.Longitude, fields), &a)
	if err != nil || len(a.Daily.Time) == 0 {
		return Report{}, cmp.Or(err, pack.ErrGarbled)
	}
	celsius := converter(a.Units["temperature_2m"] == "°F", func(f float64) float64 { return (f - 32) / 1.8 })
	kmh := converter(a.Units["wind_speed_10m"] == "mp/h", func(mph float64) float64 { return mph * kmPerMile })
	now, d := a.Current, a.Daily
	r := Report{Place: strings.TrimSuffix(at.Name+", "+cmp.Or(at.Country, at.Code), ", "), Source: "Open-Meteo.com (CC BY 4.0)", Observed: now.Time,
		Current: Current{wmoSky(now.Code), celsius(now.Temperature), celsius(now.FeelsLike), now.Humidity, kmh(now.Wind)}}
	for i, date := range d.Time {
		if date >= text.Head(now.Time, len(date)) && len(r.Days) < 3 {
			r.Days = append(r.Days, Day{
				Date: date, Sky: wmoSky(nth(d.Code, i)),
				Min: celsius(nth(d.Min, i)), Max: celsius(nth(d.Max, i)),
				Humidity: nth(d.Humidity, i), Wind: kmh(nth(d.Wind, i)), Rain: nth(d.Rain, i),
			})
		}
	}
	return r, nil
}

func converter(needed bool, convert func(float64) float64) func(*float64) *float64 {
	return func(v *float64) *float64 {
		if v == nil || !needed {
			return v
		}
		return new(math.Round(convert(*v)*10) / 10)
	}
}

func nth(values []*float64, i int) *float64 {
	if i >= len(values) {
		return nil
	}
	return values[i]
}

type location struct {
	Name, Admin1, Country string
	Code                  string `json:"country_code"`
	Latitude, Longitude   float64
}

// locate takes the first place of that name or, after a comma, the first in that state or country.
func (s Station) locate(ctx context.Context, place string, l lang.Code) (location, error) {
	name, region, _ := strings.Cut(place, ",")
	if strings.ContainsFunc(name, text.IsCJK) {
		l = lang.Chinese // names are searched in the language of the answer
	}
	var a struct{ Results []location }
	query := url.Values{"name": {name}, "count": {"10"}, "language": {string(cmp.Or(l, lang.English))}}
	if err := s.get(ctx, s.Geocoding.Base("https://geocoding-api.open-meteo.com/v1")+"/search?"+query.Encode(), &a); err != nil || len(a.Results) == 0 {
		return location{}, cmp.Or(err, errUnknown)
	}
	i := slices.IndexFunc(a.Results, func(r location) bool {
		return text.NewPhrase(r.Admin1 + ", " + r.Country + ", " + r.Code).Has(text.NewPhrase(region))
	})
	return a.Results[max(i, 0)], nil
}
