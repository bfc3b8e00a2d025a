// Package weather tells the weather from wttr.in or, failing that, Open-Meteo.
package weather

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"pinza/internal/export"
	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/store"
	"pinza/internal/text"
)

const (
	freshFor = 15 * time.Minute
	keptFor  = 30 * 24 * time.Hour
	patience = 7 * time.Second // for each service
)

// Config is the `weather` block.
type Config struct {
	Home  string `key:"home"`
	Units string `key:"units" enum:"metric,imperial"`
}

// Services are its entries of `services`.
type Services struct {
	Wttr      pack.Service `key:"wttr"`
	OpenMeteo pack.Service `key:"openMeteo"`
	Geocoding pack.Service `key:"geocoding"`
}

// A Station answers questions about the weather.
type Station struct {
	Config
	Services
	DB     *store.DB
	Client *http.Client
}

// A Report is the weather of a place, in °C and km/h. What a service left out is nil.
type Report struct {
	Place    string    `json:"place"`
	Source   string    `json:"source"`
	Observed string    `json:"observed,omitempty"` // on the place's clock
	Current  Current   `json:"current"`
	Days     []Day     `json:"days"` // from the day of the observation
	Fetched  time.Time `json:"fetched"`
	Stale    bool      `json:"stale"` // no service answered, so this is an earlier report
}

// Current is the weather now.
type Current struct {
	Sky         Sky      `json:"sky,omitempty"`
	Temperature *float64 `json:"temperature"`
	FeelsLike   *float64 `json:"feelsLike"`
	Humidity    *float64 `json:"humidity"`
	Wind        *float64 `json:"wind"`
}

// A Day is a forecast.
type Day struct {
	Date     string   `json:"date"`
	Sky      Sky      `json:"sky,omitempty"`
	Min      *float64 `json:"min"`
	Max      *float64 `json:"max"`
	Humidity *float64 `json:"humidity"`
	Wind     *float64 `json:"wind"`
	Rain     *float64 `json:"chanceOfRain"`
}

// Commands returns `pinza weather`.
func (s Station) Commands() pack.Set {
	return pack.Set{{Name: "weather", Args: "[PLACE...]", Help: "Tell the weather of a place, or of weather.home", Access: pack.Anyone,
		Flags: []pack.Flag{{Name: "day", Help: "only today, tomorrow or a weekday"}}, Run: s.run}}
}

var (
	noPlace = lang.Phrase{EN: "Where? Ask for “weather in Lima”, or set a home with `pinza config set weather.home Lima`.",
		ES: "¿Dónde? Pide «clima en Lima», o fija tu ciudad con `pinza config set weather.home Lima`.",
		ZH: "请问是哪里？可以问“北京天气怎么样”，或用 `pinza config set weather.home 北京` 设置常用地点。"}
	unknownPlace = lang.Phrase{EN: "I found no place called “%s”.", ES: "No encontré ningún lugar llamado «%s».", ZH: "没有找到名为“%s”的地点。"}
	noWeather    = lang.Phrase{EN: "No weather service answered (%s), and I have no earlier report for %s.",
		ES: "Ningún servicio del clima respondió (%s), y no tengo un reporte anterior de %s.", ZH: "天气服务均无响应（%s），也没有%s的历史数据。"}

	wrongDay = lang.Phrase{EN: "“%s” is not a day such as today, tomorrow or Saturday.", ES: "«%s» no es un día como hoy, mañana o sábado.", ZH: "“%s”不是今天、明天或周六这样的日期。"}

	errUnknown = errors.New("no such place")
)

func (s Station) run(ctx context.Context, call *pack.Call) (pack.Result, error) {
	asked, ok := whenOf(call.Flags["day"])
	if !ok {
		return pack.Result{}, wrongDay.Err(pack.Plain(text.Line(call.Flags["day"], 40)))
	}
	place, asked := splitWhen(text.Line(call.Arg(0), 100), asked)
	// wttr.in reads these marks as orders, and would locate no place by our address.
	place = strings.Trim(cmp.Or(place, text.Line(s.Home, 100)), " :~@/.")
	if place == "" {
		return pack.Result{}, noPlace.Err()
	}
	key := string(text.NewPhrase(place))
	var r Report
	known, err := store.Get(ctx, s.DB, []any{store.JSON{V: &r}}, `SELECT report FROM weather_reports WHERE place = ?`, key)
	if err == nil && call.Now.Sub(r.Fetched) > freshFor {
		switch fresh, failure := s.fetch(ctx, place, call.Language); {
		case failure == nil:
			r = fresh
			r.Fetched = call.Now
			err = s.keep(key, r)
		case known:
			r.Stale = true
		case errors.Is(failure, errUnknown):
			err = unknownPlace.Err(pack.Plain(place))
		default:
			err = noWeather.Err(pack.FaultOf(failure).In(call.Language), pack.Plain(place))
		}
	}
	return pack.Result{Text: writer{call, s.Units == "imperial"}.report(r, asked), Data: r}, err
}

func (s Station) fetch(ctx context.Context, place string, l lang.Code) (r Report, err error) {
	err = pack.ErrOff
	if s.Wttr.On() {
		if r, err = s.wttr(ctx, place); err == nil {
			return r, nil
		}
	}
	if s.OpenMeteo.On() && s.Geocoding.On() {
		return s.openMeteo(ctx, place, l)
	}
	return r, err
}

func (s Station) get(ctx context.Context, address string, v any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return pack.GetJSON(ctx, s.Client, address, v)
}

func (s Station) keep(key string, r Report) error {
	return s.DB.Write(func(tx *store.Tx) error {
		return cmp.Or(tx.Exec(`DELETE FROM weather_reports WHERE fetched_at < ?`, r.Fetched.Add(-keptFor).UnixMilli()),
			tx.Exec(`INSERT OR REPLACE INTO weather_reports VALUES (?, ?, ?)`, key, store.JSON{V: r}, r.Fetched.UnixMilli()))
	})
}

// Exported returns the latest report of each place, as it goes to Postgres.
func Exported() []export.Table {
	return []export.Table{{Name: "weather_reports", Columns: []export.Column{
		{Name: "place", Type: export.Text, Key: true},
		{Name: "fetched_at", Type: export.Time},
		{Name: "temperature", Type: export.Real, From: "report ->> '$.current.temperature'"},
		{Name: "report", Type: export.JSON},
	}}}
}
