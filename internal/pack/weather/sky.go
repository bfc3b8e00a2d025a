package weather

import (
	"fmt"
	"slices"
	"strings"

	"pinza/internal/lang"
)

// A Sky is a kind of weather, by its English name.
type Sky string

type kind struct {
	icon      string
	name      lang.Phrase
	wttr, wmo string // each service's codes
}

var kinds = []kind{
	{"☀️", lang.Phrase{EN: "clear", ES: "despejado", ZH: "晴"}, "113", "0 1"},
	{"⛅", lang.Phrase{EN: "partly cloudy", ES: "parcialmente nublado", ZH: "多云"}, "116", "2"},
	{"☁️", lang.Phrase{EN: "overcast", ES: "nublado", ZH: "阴"}, "119 122", "3"},
	{"🌫", lang.Phrase{EN: "fog", ES: "niebla", ZH: "雾"}, "143 248 260", "45 48"},
	{"🌦", lang.Phrase{EN: "drizzle", ES: "llovizna", ZH: "毛毛雨"}, "263 266", "51 53 55"},
	{"🌦", lang.Phrase{EN: "showers", ES: "chubascos", ZH: "阵雨"}, "176 293 353 356", "80 81"},
	{"🌧", lang.Phrase{EN: "rain", ES: "lluvia", ZH: "雨"}, "296 299 302", "61 63"},
	{"🌧", lang.Phrase{EN: "heavy rain", ES: "lluvia fuerte", ZH: "大雨"}, "305 308 359", "65 82"},
	{"🌧", lang.Phrase{EN: "freezing rain", ES: "lluvia helada", ZH: "冻雨"}, "185 281 284 311 314", "56 57 66 67"},
	{"🌨", lang.Phrase{EN: "sleet", ES: "aguanieve", ZH: "雨夹雪"}, "182 317 320 350 362 365 374 377", ""},
	{"🌨", lang.Phrase{EN: "snow", ES: "nieve", ZH: "雪"}, "179 227 323 326 329 332 368", "71 73 77 85"},
	{"❄️", lang.Phrase{EN: "heavy snow", ES: "nevada fuerte", ZH: "大雪"}, "230 335 338 371", "75 86"},
	{"⛈", lang.Phrase{EN: "thunderstorm", ES: "tormenta", ZH: "雷雨"}, "200 386 389 392 395", "95 96 99"},
}

func kindWhere(is func(kind) bool) kind {
	if i := slices.IndexFunc(kinds, is); i >= 0 {
		return kinds[i]
	}
	return kind{}
}

func wttrSky(code string) Sky {
	return Sky(kindWhere(func(k kind) bool { return slices.Contains(strings.Fields(k.wttr), code) }).name.EN)
}

func wmoSky(code *float64) Sky {
	return Sky(kindWhere(func(k kind) bool { return code != nil && slices.Contains(strings.Fields(k.wmo), fmt.Sprint(*code)) }).name.EN)
}

func (s Sky) in(l lang.Code) string {
	k := kindWhere(func(k kind) bool { return k.name.EN == string(s) })
	return strings.TrimSpace(k.icon + " " + k.name.In(l))
}
